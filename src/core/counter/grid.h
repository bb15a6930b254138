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
	CrKind kind; /* the cursor's */
	CrOptions options;
	CrMethod method;
	CrTime since; /* CR_NO_SINCE: from the bucket of the first sample */
	CrTime until; /* exclusive; CR_NO_UNTIL: to the bucket of the last */

	/* Jump over the buckets that have no sample and no figure. */
	bool skip_empty;

	/* The start of the bucket that holds a time, and of the one after it. */
	CrTime (*bucket_start)(void *arg, CrTime time);
	CrTime (*bucket_end)(void *arg, CrTime time);

	/*
	 * Optional.  Before it returns a bucket, cr_grid_next tells the stretches
	 * [from, to) that its rate is over: in order, and apart, so usually one.
	 * Under CR_CARRY the first may begin before the bucket.
	 */
	void (*covers)(void *arg, CrTime from, CrTime to);
	void *arg;
} CrGridSpec;

typedef struct CrBucket
{
	CrTime start;	  /* as the calendar has it, not clipped */
	uint64_t covered; /* microseconds; if 0, there is no increase or rate */
	double increase;  /* floats can overflow */
	uint64_t samples;
	uint64_t resets;
	uint64_t discarded;
} CrBucket;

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
 * The verdict on the samples in range and their neighbours.  It ends the
 * grid.  Called straight after cr_grid_start, it reads the series by statistics
 * without visiting buckets, for those who must know before the first row.
 */
extern void cr_grid_finish(CrGrid *grid, CrVerdict *verdict);

#endif
