/*
 * step.h
 *	  What happened between two neighbouring samples.
 *
 * Every figure is a sum of steps.  Nearly all are "ordinary": they do not
 * fall and break no limit.  A run of those adds up to its last value less its
 * first, so loops need only find where the run ends.
 */
#ifndef CORE_COUNTER_STEP_H
#define CORE_COUNTER_STEP_H

#include <math.h>

#include "core/codec/block.h"
#include "core/counter/options.h"
#include "core/counter/sum.h"

#define CR_SECOND 1000000

/* A step's amount and its microseconds, which are 0 if there is no step. */
typedef struct CrPace
{
	double amount;
	uint64_t duration;
} CrPace;

typedef struct CrStep
{
	CrSum amount;
	CrPace pace;
	bool change;
	bool reset;
	bool discarded;
} CrStep;

/* The options as bounds that can be compared with, set or not. */
typedef struct CrLimits
{
	CrValue max_value;
	uint64_t max_duration;
	double max_speed;
} CrLimits;

/* "from" is the earlier sample.  Under reset=error a reset is discarded. */
extern CrStep cr_step(CrKind kind, const CrOptions *options, CrSample from,
					  CrSample to);

/* The same for a step that stands for shorter ones, and so is no gap. */
static inline CrStep
cr_step_bridged(CrKind kind, const CrOptions *options, CrSample from,
				CrSample to)
{
	CrOptions without_gaps = *options;

	without_gaps.max_gap = 0;
	return cr_step(kind, &without_gaps, from, to);
}

static inline CrPace
cr_pace(CrKind kind, CrSample from, CrSample to)
{
	return (CrPace){cr_value_difference(kind, from.value, to.value),
					cr_elapsed(from.time, to.time)};
}

/* Steps are compared by this, as in block.h.  No step is slower than any. */
static inline double
cr_speed(CrPace pace)
{
	return pace.duration ? pace.amount / (double) pace.duration : -INFINITY;
}

/*
 * Every rate is worked out here.  Both times are positive microseconds.  The
 * order is chosen so that round figures stay round.
 */
static inline double
cr_rate(double amount, uint64_t duration, uint64_t per)
{
	if (duration % per == 0 || fabs(amount) > 0x1p53)
		return amount / ((double) duration / (double) per);
	return amount * (double) per / (double) duration;
}

static inline CrLimits
cr_limits(CrKind kind, const CrOptions *options)
{
	CrLimits limits = {{UINT64_MAX}, UINT64_MAX, INFINITY};

	if (cr_options_wrap(options) && kind == CR_WHOLE)
		limits.max_value.whole = options->max_value;
	else if (cr_options_wrap(options))
	{
		/* The greatest float below the modulus */
		limits.max_value.real = (double) options->max_value + 1;
		limits.max_value.whole--;
	}
	if (options->max_gap > 0)
		limits.max_duration = options->max_gap;
	/* Rounding must not discard a step of exactly max_rate. */
	if (options->max_rate > 0)
		limits.max_speed = options->max_rate / CR_SECOND * (1 + 0x1p-51);
	return limits;
}

static inline bool
cr_step_is_ordinary(CrKind kind, const CrLimits *limits, CrSample from,
					CrSample to)
{
	return to.value.whole >= from.value.whole &&
		   to.value.whole <= limits->max_value.whole &&
		   cr_elapsed(from.time, to.time) <= limits->max_duration &&
		   (limits->max_speed == INFINITY ||
			cr_speed(cr_pace(kind, from, to)) <= limits->max_speed);
}

/* The fastest step of a monotonic block of two or more samples. */
static inline CrPace
cr_block_fastest(CrKind kind, const CrBlock *block)
{
	return (CrPace){cr_value_as_double(kind, block->fastest_amount),
					(uint64_t) block->fastest_duration};
}

/* Whether a block has steps, and its statistics show that all are ordinary. */
static inline bool
cr_block_is_ordinary(CrKind kind, const CrLimits *limits, const CrBlock *block)
{
	return block->monotonic && block->count >= 2 &&
		   block->last.value.whole <= limits->max_value.whole &&
		   (uint64_t) block->longest <= limits->max_duration &&
		   (limits->max_speed == INFINITY ||
			cr_speed(cr_block_fastest(kind, block)) <= limits->max_speed);
}

#endif
