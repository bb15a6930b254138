/*
 * merge.h
 *	  Merging runs into one, and moving long stretches on to chunks.
 */
#ifndef STORE_MAINTENANCE_MERGE_H
#define STORE_MAINTENANCE_MERGE_H

#include "store/maintenance/step.h"
#include "store/samples/runs.h"

/* Each input takes an index scan and a page of memory. */
#define MERGE_MAX_RUNS 64

/*
 * Merge runs without a target, or all those of one target.  With "flush",
 * every sample that is still in the inputs goes to chunks.
 */
extern void merge_run(Maintenance *maintenance, const SortedRun *runs,
					  int count, bool flush);

#endif
