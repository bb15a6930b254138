/*
 * group_plan.h
 *	  Planning a scan that groups and aggregates a stream's samples itself.
 */
#ifndef FDW_GROUP_PLAN_H
#define FDW_GROUP_PLAN_H

#include "foreign/fdwapi.h"

#include "fdw/columns.h"

/*
 * The plan's fdw_scan_tlist has the series keys in the order that they are
 * sorted by, then any time_bucket key, and then the other outputs.  These are
 * the items of its fdw_private.
 */
typedef enum GroupPlanItem
{
	GROUP_PLAN_RELID,	   /* a list of one OID */
	GROUP_PLAN_CONDITIONS, /* the pushed clauses */
	GROUP_PLAN_SORT,	   /* a SortGroupClause for each series key */
	GROUP_PLAN_BUCKETED	   /* a Boolean */
} GroupPlanItem;

typedef enum OutputKind
{
	OUTPUT_UNSUPPORTED,
	OUTPUT_SERIES, /* an expression over the series columns */
	OUTPUT_BUCKET,
	OUTPUT_COUNT,
	OUTPUT_FIRST_TIME,
	OUTPUT_LAST_TIME,
	OUTPUT_READINGS, /* avg, min, max or sum of value */
	OUTPUT_COUNTER	 /* one of our aggregates, over ts and value */
} OutputKind;

extern OutputKind output_kind(Expr *output, const Columns *columns);

extern void group_plan_paths(PlannerInfo *root, UpperRelationKind stage,
							 RelOptInfo *input, RelOptInfo *grouped,
							 void *extra);
extern ForeignScan *group_plan_scan(PlannerInfo *root, ForeignPath *path,
									List *tlist);

static inline bool
group_plan_is(const ForeignScan *plan)
{
	return plan->scan.scanrelid == 0;
}

static inline int
group_plan_key_count(const ForeignScan *plan)
{
	return list_length(list_nth(plan->fdw_private, GROUP_PLAN_SORT)) +
		   boolVal(list_nth(plan->fdw_private, GROUP_PLAN_BUCKETED));
}

#endif
