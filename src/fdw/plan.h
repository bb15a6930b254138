/*
 * plan.h
 *	  Planning a scan of a stream's rows.
 */
#ifndef FDW_PLAN_H
#define FDW_PLAN_H

#include "foreign/fdwapi.h"

#include "fdw/condition.h"

/* counter_rate.enable_pushdown */
extern bool enable_pushdown;

/* For estimates: the commonest interval between a series' samples. */
#define TYPICAL_STEP_SECS 15

/* What one pass of a scan is expected to take and give. */
typedef struct Estimate
{
	double series;	/* that are read */
	double samples; /* that are read */
	double rows;	/* that pass all conditions */
	Cost startup;	/* of finding the series */
} Estimate;

/* The fdw_private of a stream's RelOptInfo. */
typedef struct StreamRel
{
	Columns *columns;
	double series; /* in the whole stream */
	double staged_pages;
	Estimate estimate;
	bool latest; /* see latest_plan.h */
} StreamRel;

/* Whether a restriction may be applied before rows are made, and how. */
extern Condition *plan_push(RelOptInfo *rel, RestrictInfo *restriction);

extern void plan_rel_size(PlannerInfo *root, RelOptInfo *rel, Oid relid);
extern void plan_paths(PlannerInfo *root, RelOptInfo *rel, Oid relid);

/*
 * The plan's fdw_exprs are the pushed conditions, and its fdw_private is two
 * Booleans: whether anything reads the column "value", and StreamRel's
 * "latest".
 */
extern ForeignScan *plan_row_scan(RelOptInfo *rel, List *tlist,
								  List *restrictions);

#endif
