/*
 * level_walk.h
 *	  One gauge's figures for each of a row of buckets, in constant space.
 *
 * In a bucket without a sample, a gauge stands at its latest reading if the
 * bucket begins at most one and a half of the step before that reading after
 * it, and before any stale mark that follows it.
 *
 * Samples that downsampling dropped count as they did.  A bucket that holds
 * only a part of an omission gets that share of its samples, and all of its
 * extremes.
 */
#ifndef CORE_GAUGE_LEVEL_WALK_H
#define CORE_GAUGE_LEVEL_WALK_H

#include "core/downsample/omission.h"

#define CR_NEVER INT64_MAX

typedef struct CrLevel
{
	double mean;
	double least;
	double greatest;
	double last;
	uint64_t samples; /* NaN aside; 0 if the gauge stands at an earlier one */
	bool overflowed;  /* the mean is unknown, as their sum is out of range */
	bool lacks_mean;  /* or as downsampling took the series for a counter */
} CrLevel;

/* Whether a reading that came after "step" still stands after "silence". */
static inline bool
cr_level_lasts(uint64_t step, uint64_t silence)
{
	return silence <= step || silence - step <= step / 2;
}

typedef struct CrLevelSpec
{
	CrValueType type;

	/*
	 * The time of the last sample before "time" that is no stale mark, or
	 * INT64_MIN.  It is asked only about a cursor's first such sample.
	 */
	CrTime (*time_before)(void *arg, CrTime time);
	void *arg;

	/*
	 * If not NULL: the step before the sample at "time" counts as no shorter.
	 */
	uint64_t (*least_step)(void *arg, CrTime time);
} CrLevelSpec;

/* The members are private. */
typedef struct CrLevelWalk
{
	CrLevelSpec spec;
	CrCursor *cursor;
	CrOmissions omissions; /* that are not yet passed */
	const CrBlock *block;  /* NULL at the end */
	const CrSample *next;  /* NULL until the block is decoded */
	size_t left;		   /* of its samples */

	/* Times are INT64_MIN until there is such a sample. */
	CrSample latest; /* that is no stale mark */
	CrTime before_latest;
	bool knows_step;
	CrTime
		stale_time; /* of the first mark from "latest" on, if not before it */
	CrTime last_mark;
	CrValue last_reading; /* that is not NaN */
} CrLevelWalk;

/* Begin on a cursor that has its inputs, and shows stale marks. */
extern void cr_level_walk_start(CrLevelWalk *walk, const CrLevelSpec *spec,
								CrCursor *cursor);

/*
 * Go on to a time.  Return it if the gauge stands there, or else the time of
 * its next sample that is no stale mark, or CR_NEVER.  Times never go back.
 */
extern CrTime cr_level_walk_seek(CrLevelWalk *walk, CrTime time);

/* Go through the bucket [from, to); return false if it has no figures. */
extern bool cr_level_walk_take(CrLevelWalk *walk, CrTime from, CrTime to,
							   CrLevel *level);

/* The time of the next sample, or CR_NEVER. */
static inline CrTime
cr_level_walk_next_time(const CrLevelWalk *walk)
{
	if (walk->block == NULL)
		return CR_NEVER;
	return walk->next ? walk->next->time : walk->block->first.time;
}

#endif
