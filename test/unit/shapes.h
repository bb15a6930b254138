/*
 * shapes.h
 *	  Seeded counters of many shapes, and naive checks of them, for the codec.
 */
#ifndef TEST_SHAPES_H
#define TEST_SHAPES_H

#include "core/codec/series.h"

typedef enum ClockShape
{
	CLOCK_REGULAR,
	CLOCK_RARE_JITTER,
	CLOCK_JITTER,
	CLOCK_DRIFTING,
	CLOCK_SKIPPING,
	CLOCK_TIES,
	CLOCK_STUCK, /* thousands of samples at one time */
	CLOCK_ERRATIC,
	CLOCK_SHAPES
} ClockShape;

typedef enum ValueShape
{
	VALUES_IDLE,
	VALUES_STEADY,
	VALUES_UNIFORM,
	VALUES_BURSTY,
	VALUES_PAGES, /* steps with a common factor */
	VALUES_RESTARTING,
	VALUES_WRAPPING,
	VALUES_HUGE,
	VALUES_ANY_BITS,
	WHOLE_SHAPES,

	/* Only floats have these. */
	VALUES_DECIMAL = WHOLE_SHAPES,
	VALUES_MULTIPLIED,
	VALUES_DIVIDED_TWICE,
	VALUES_SUMMED,
	VALUES_IRRATIONAL,
	VALUES_TINY,
	FLOAT_SHAPES
} ValueShape;

typedef struct Shaped
{
	CrKind kind;
	CrSample *samples; /* in order, without exact repeats */
	size_t count;
} Shaped;

/* At most "count" samples, and at least one. */
extern Shaped shape_make(CrKind kind, ClockShape clock, ValueShape values,
						 CrTime start, CrTime period, size_t count);
extern Shaped shape_random(CrKind kind, size_t most);

/* In memory of just its size, so that the sanitizer sees any read past it. */
extern CrBytes shape_encode(Shaped shaped);

/* What cr_samples_sort does, by qsort. */
extern size_t naive_sort(CrSample *samples, size_t count);

/* Check a block's statistics against its samples, by their definitions. */
extern void check_stats(CrKind kind, const CrBlock *block,
						const CrSample *samples);

/* Check that the bytes verify, and hold just these samples. */
extern void check_decodes_to(CrBytes bytes, Shaped shaped);

extern int64_t hour_of(CrTime time);

#endif
