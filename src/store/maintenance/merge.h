/*
 * merge.h
 *	  Merging runs into one, and moving long stretches on to chunks.
 */
#ifndef STORE_MAINTENANCE_MERGE_H
#define STORE_MAINTENANCE_MERGE_H

#include "store/maintenance/maintenance.h"
#include "store/samples/runs.h"

/* Each input takes an index scan and a page of memory. */
#define MERGE_MAX_RUNS 64

/*
 * Merge runs without a target, or all those of one target.  With "flush",
 * every sample that is still in the inputs goes to chunks.
 */
extern void merge_run(Maintenance *maintenance, const SortedRun *runs,
					  int count, bool flush);

/*
 * compact.c: put samples of one week into chunks, joined with those that they
 * overlap and with short ones beside them.  Unless forced, return false if they
 * are too few to be worth that.  Lookups must see the week's latest chunks.
 */
extern bool compact_into_chunks(Chunks *chunks, int64 series,
								const CrSample *samples, size_t count,
								bool force);

/* Cuts the samples of a cursor where chunks end. */
typedef struct Cutter
{
	CrCursor *cursor;
	const CrSample *next; /* what is left of the cursor's block */
	size_t left;
	CrBuffer *samples; /* the caller's */
} Cutter;

/* Set the next chunk's samples, and return how many; 0 at the end. */
extern size_t cutter_next(Cutter *cutter, const CrSample **samples);

#endif
