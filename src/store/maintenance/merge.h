/*
 * merge.h
 *	  Merging runs of one day into one.
 */
#ifndef STORE_MAINTENANCE_MERGE_H
#define STORE_MAINTENANCE_MERGE_H

#include "store/maintenance/step.h"
#include "store/samples/runs.h"

/* Each input takes an index scan and a page of memory. */
#define MERGE_MAX_RUNS 64

/*
 * Merge runs without a target, or all those of one target.  Expired samples are
 * left out.  With a width, which is a multiple of the runs' own, the result is
 * downsampled.  An unfinished merge goes on with the width that it began with.
 */
extern void merge_run(Maintenance *maintenance, const SortedRun *runs,
					  int count, int64 width);

#endif
