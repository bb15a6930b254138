/*
 * grid.h
 *	  One counter's figures for each of a row of buckets, in constant space.
 */
#ifndef CORE_COUNTER_GRID_H
#define CORE_COUNTER_GRID_H

#include "core/codec/cursor.h"
#include "core/counter/summary.h"

typedef enum CrMethod
{
	CR_INTERPOLATE,
	CR_CARRY,
	CR_PROMETHEUS
} CrMethod;

/* These equal the server's -infinity and infinity. */
#define CR_NO_SINCE INT64_MIN
#define CR_NO_UNTIL INT64_MAX

typedef struct CrGridSpec
{
	CrKind kind;	/* the cursor's */
	bool is_signed; /* its whole numbers are CR_SIGNED */
	CrOptions options;
	double
		max_birth; /* a first value up to this is growth from 0; 0 for none */
	CrMethod method;
	CrTime since; /* CR_NO_SINCE: from the bucket of the first sample */
	CrTime until; /* exclusive; CR_NO_UNTIL: to the bucket of the last */

	/* Jump over the buckets that have no sample and no time alive. */
	bool skip_empty;

	/*
	 * Spare the check for mixed counters the loading of omissions.  It may then
	 * find a return in downsampled time that the raw samples would not show.
	 */
	bool rough_check;

	/* The start of the bucket that holds a time, and of the one after it. */
	CrTime (*bucket_start)(void *arg, CrTime time);
	CrTime (*bucket_end)(void *arg, CrTime time);

	/*
	 * Optional.  Before it returns a bucket, cr_grid_next tells the spans
	 * [from, to) that its rate is over: in order, and apart, so usually one.
	 * Under CR_CARRY the first may begin before the bucket.
	 */
	void (*covers)(void *arg, CrTime bucket, CrTime from, CrTime to);

	/*
	 * Optional.  By the end of cr_grid_finish it has been told the time alive
	 * of all buckets, likewise, in spans that run on across their edges.
	 */
	void (*lives)(void *arg, CrTime from, CrTime to);
	void *arg;
} CrGridSpec;

typedef struct CrBucket
{
	CrTime start;	  /* as the calendar has it, not clipped */
	uint64_t covered; /* microseconds; if 0, there is no rate */
	double increase;  /* floats can overflow */
	uint64_t samples;
	uint64_t resets;
	uint64_t discarded;
	bool born; /* it has a first value that counts: an increase without cover */

	/*
	 * For sums of series: the microseconds of the bucket that lie in counted
	 * steps, wherever those end, and what the counter's own rate gives in that
	 * time.  Without a rate of its own, it has that of those steps.
	 */
	uint64_t alive;
	double weighted;
} CrBucket;

/* A bucket that ordinary steps cover wholly; see step.h. */
typedef struct CrOrdinaryBucket
{
	CrTime start;
	double increase; /* which is also its "weighted" */
	uint64_t samples;
} CrOrdinaryBucket;

/* Where a grid stands among its cursor's samples. */
typedef struct CrGridEnds
{
	bool has_samples;  /* even if they are zeros that are skipped */
	CrTime first_time; /* CR_NO_UNTIL if there is no reading */
	CrTime last_time;  /* of the last one passed, or CR_NO_SINCE */
	CrTime next_time;  /* of the one after that, or CR_NO_UNTIL */

	/*
	 * If there is none after it: the step that led to it, or 0 microseconds
	 * unless that was counted and no stale mark follows, and the latest speed,
	 * a second.
	 */
	uint64_t last_step;
	double last_speed;
	bool ended_early; /* before the range, so that the step is unknown */

	/* The end of a reset among samples that were dropped, or CR_NO_SINCE. */
	CrTime hidden_fall;
} CrGridEnds;

typedef struct CrGrid CrGrid;

extern CrGrid *cr_grid_create(void);

/*
 * The inclusive range to give cr_cursor_reset, with neighbours.  Samples
 * beyond what the grid needs change neither its figures nor its verdict.
 */
extern void cr_grid_range(const CrGridSpec *spec, CrTime *since, CrTime *until);

/* Begin on a cursor that has its inputs.  The spec is copied. */
extern void cr_grid_start(CrGrid *grid, const CrGridSpec *spec,
						  CrCursor *cursor);

/* Fill in the next bucket, or return false after the last. */
extern bool cr_grid_next(CrGrid *grid, CrBucket *bucket);

/*
 * A faster way to the next buckets, while they are ordinary: fill in up to
 * "room" of them, and return how many.  It may return 0 at any time, and leave
 * the next bucket to cr_grid_next.
 */
extern size_t cr_grid_next_ordinary(CrGrid *grid, CrOrdinaryBucket *buckets,
									size_t room);

/*
 * The verdict on the samples in range and their neighbours.  It ends the
 * grid.  Called straight after cr_grid_start, it reads the series by statistics
 * without visiting buckets, for those who must know before the first row.
 */
extern void cr_grid_finish(CrGrid *grid, CrVerdict *verdict);

/* It may be asked at any time after cr_grid_start. */
extern CrGridEnds cr_grid_ends(const CrGrid *grid);

#endif
