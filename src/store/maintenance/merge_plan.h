/*
 * merge_plan.h
 *	  Choosing the runs to merge.
 */
#ifndef STORE_MAINTENANCE_MERGE_PLAN_H
#define STORE_MAINTENANCE_MERGE_PLAN_H

#include "store/maintenance/step.h"

extern bool merges_are_due(const Stream *stream, Expiry expiry);
extern void merge_runs(Maintenance *maintenance);

/* Only keep the runs few, in days that will get many more. */
extern void merge_like_runs(Maintenance *maintenance);

#endif
