/*
 * merge_plan.h
 *	  Choosing the runs to merge.
 */
#ifndef STORE_MAINTENANCE_MERGE_PLAN_H
#define STORE_MAINTENANCE_MERGE_PLAN_H

#include "store/maintenance/step.h"

extern bool merges_are_due(const Stream *stream, Expiry expiry);

/* Merge runs, and move their samples on to chunks. */
extern void merge_runs(Maintenance *maintenance);

#endif
