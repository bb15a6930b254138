/*
 * latest_plan.h
 *	  Recognising a query that needs only the latest sample of each series.
 */
#ifndef FDW_LATEST_PLAN_H
#define FDW_LATEST_PLAN_H

#include "nodes/pathnodes.h"

#include "fdw/columns.h"

/*
 * Whether a scan that applies all conditions may leave out every earlier one.
 */
extern bool latest_suffices(PlannerInfo *root, RelOptInfo *rel,
							const Columns *columns);

#endif
