/*
 * latest_plan.h
 *	  Recognising a query that needs only the latest sample of each series.
 */
#ifndef FDW_LATEST_PLAN_H
#define FDW_LATEST_PLAN_H

#include "nodes/pathnodes.h"

/* Whether a scan of this relation may leave out every earlier sample. */
extern bool latest_suffices(PlannerInfo *root, RelOptInfo *rel);

#endif
