/*
 * latest_plan.c
 *	  Recognising a query that needs only the latest sample of each series.
 *
 * In DISTINCT ON (keys) ... ORDER BY keys, ts DESC, where each series has one
 * value of the keys, no row can come first in its group but those of a series'
 * latest time.  The scan gives just those, and the server chooses among them.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "utils/typcache.h"

#include "fdw/condition.h"
#include "fdw/latest_plan.h"

/* Whether nothing but DISTINCT ON stands between the scan and the result. */
static bool
is_plain_distinct_on(PlannerInfo *root, RelOptInfo *rel)
{
	const Query *query = root->parse;

	return query->hasDistinctOn && !query->hasAggs && !query->hasWindowFuncs &&
		   !query->hasTargetSRFs && query->groupClause == NIL &&
		   query->groupingSets == NIL && !root->hasHavingQual &&
		   rel->reloptkind == RELOPT_BASEREL &&
		   bms_equal(root->all_baserels, rel->relids) &&
		   !contain_volatile_functions((Node *) query->targetList);
}

bool
latest_suffices(PlannerInfo *root, RelOptInfo *rel, const Columns *columns)
{
	const Query *query = root->parse;
	int varno = (int) rel->relid;
	ListCell *cell;

	if (!is_plain_distinct_on(root, rel))
		return false;
	foreach (cell,
			 get_sortgrouplist_exprs(query->distinctClause, query->targetList))
		if (expression_dependence(lfirst(cell), columns, varno) ==
			DEPENDS_ON_ROW)
			return false;
	foreach (cell, query->sortClause)
	{
		SortGroupClause *clause = lfirst(cell);
		Expr *key =
			(Expr *) get_sortgroupclause_expr(clause, query->targetList);

		if (expression_dependence(key, columns, varno) == DEPENDS_ON_ROW)
			return expression_role(key, columns, varno) == COLUMN_TS &&
				   clause->sortop ==
					   lookup_type_cache(TIMESTAMPTZOID, TYPECACHE_GT_OPR)
						   ->gt_opr;
	}
	return false;
}
