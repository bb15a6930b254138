/*
 * sample.h
 *	  A counter's or a gauge's reading at one time.
 */
#ifndef CORE_SAMPLE_H
#define CORE_SAMPLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Microseconds since 2000-01-01 00:00 UTC, as PostgreSQL counts them. */
typedef int64_t CrTime;

/* The first and last finite timestamps.  Their difference needs uint64_t. */
#define CR_TIME_MIN INT64_C(-211813488000000000)
#define CR_TIME_MAX INT64_C(9223371331199999999)

static inline uint64_t
cr_elapsed(CrTime from, CrTime to)
{
	return (uint64_t) to - (uint64_t) from;
}

/* Which member of CrValue the samples of one series use.  Stored on disk. */
typedef enum CrKind
{
	CR_WHOLE = 0,
	CR_FLOAT = 1
} CrKind;

/*
 * A counter's value is a whole number without a sign, or a float that is finite
 * and not negative, nor -0.  Such doubles order as their bits do, so comparing
 * "whole" orders a counter's values of either kind.
 *
 * A stream also stores gauges, whose values are any of its CrValueType.
 * Storage sorts and compares these by "whole" as well, which is not their order
 * as numbers: see cr_value_rank.
 */
typedef union CrValue
{
	uint64_t whole;
	double real;
} CrValue;

typedef struct CrSample
{
	CrTime time;
	CrValue value;
} CrSample;

/* What the 64 bits of a stream's values mean.  It follows from the SQL type. */
typedef enum CrValueType
{
	CR_UNSIGNED, /* numeric: CR_WHOLE, never negative */
	CR_SIGNED,	 /* bigint: CR_WHOLE, in two's complement */
	CR_DOUBLE	 /* double precision: CR_FLOAT, any double */
} CrValueType;

#define CR_SIGN_BIT (UINT64_C(1) << 63)
#define CR_INFINITY_BITS UINT64_C(0x7FF0000000000000)

/*
 * A sample with these bits, Prometheus' stale mark, is no reading: it says that
 * the series has ended, until a later reading.  Every other NaN is a value.
 * Whole numbers have no bits to spare, so streams of them keep no stale marks.
 */
#define CR_STALE_BITS UINT64_C(0x7FF0000000000002)

static inline CrKind
cr_kind_of(CrValueType type)
{
	return type == CR_DOUBLE ? CR_FLOAT : CR_WHOLE;
}

static inline bool
cr_value_is_stale(CrKind kind, CrValue value)
{
	return kind == CR_FLOAT && value.whole == CR_STALE_BITS;
}

/* A stale mark is one too. */
static inline bool
cr_value_is_nan(CrKind kind, CrValue value)
{
	return kind == CR_FLOAT && (value.whole & ~CR_SIGN_BIT) > CR_INFINITY_BITS;
}

/* The greatest "whole" that a counter can have. */
static inline uint64_t
cr_counter_limit(CrValueType type)
{
	return type == CR_DOUBLE   ? CR_INFINITY_BITS - 1
		   : type == CR_SIGNED ? CR_SIGN_BIT - 1
							   : UINT64_MAX;
}

/* Ranks order values as SQL does: -0 equals 0, and NaN is the greatest. */
static inline uint64_t
cr_value_rank(CrValueType type, CrValue value)
{
	if (type != CR_DOUBLE)
		return type == CR_SIGNED ? value.whole ^ CR_SIGN_BIT : value.whole;
	if (cr_value_is_nan(CR_FLOAT, value))
		return UINT64_MAX;
	return value.whole & CR_SIGN_BIT ? -value.whole : value.whole | CR_SIGN_BIT;
}

static inline double
cr_value_number(CrValueType type, CrValue value)
{
	return type == CR_DOUBLE   ? value.real
		   : type == CR_SIGNED ? (double) (int64_t) value.whole
							   : (double) value.whole;
}

/* Whether a counter of this kind can have the value. */
static inline bool
cr_value_is_valid(CrKind kind, CrValue value)
{
	return kind == CR_WHOLE || value.whole < CR_INFINITY_BITS;
}

/* The difference of two values, of which "to" is not the lower. */
static inline CrValue
cr_value_rise(CrKind kind, CrValue from, CrValue to)
{
	return kind == CR_FLOAT ? (CrValue){.real = to.real - from.real}
							: (CrValue){.whole = to.whole - from.whole};
}

/* Samples are "in order" when sorted by this: by time, then by bits. */
static inline bool
cr_sample_before(CrSample a, CrSample b)
{
	return a.time < b.time ||
		   (a.time == b.time && a.value.whole < b.value.whole);
}

static inline bool
cr_sample_equal(CrSample a, CrSample b)
{
	return a.time == b.time && a.value.whole == b.value.whole;
}

/* How many of these samples, which are in order, are earlier than "time". */
extern size_t cr_samples_earlier(const CrSample *samples, size_t count,
								 CrTime time);

/* Whether any of them is from "since" to "until", both included. */
static inline bool
cr_samples_any_within(const CrSample *samples, size_t count, CrTime since,
					  CrTime until)
{
	size_t at = cr_samples_earlier(samples, count, since);

	return at < count && samples[at].time <= until;
}

/*
 * Put samples in order and drop exact repeats; return how many remain.
 * Samples that are already in order cost one pass.
 */
extern size_t cr_samples_sort(CrSample *samples, size_t count);

#endif
