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

#include "fdw/latest_plan.h"
#include "fdw/plan.h"

/* Whether nothing but DISTINCT ON stands between the scan and the result. */
static bool
is_plain_distinct_on(PlannerInfo *root, RelOptInfo *rel)
{
	const Query *query = root->parse;
	ListCell *cell;

	if (!query->hasDistinctOn || query->hasAggs || query->hasWindowFuncs ||
		query->hasTargetSRFs || query->groupClause != NIL ||
		query->groupingSets != NIL || root->hasHavingQual ||
		rel->reloptkind != RELOPT_BASEREL ||
		!bms_equal(root->all_baserels, rel->relids) ||
		contain_volatile_functions((Node *) query->targetList))
		return false;
	foreach (cell, rel->baserestrictinfo)
		if (plan_push(rel, lfirst(cell)) == NULL)
			return false;
	return true;
}

static bool
is_of_series(const Query *query, RelOptInfo *rel, SortGroupClause *clause)
{
	return expression_dependence(
			   (Expr *) get_sortgroupclause_expr(clause, query->targetList),
			   ((StreamRel *) rel->fdw_private)->columns,
			   (int) rel->relid) != DEPENDS_ON_ROW;
}

bool
latest_suffices(PlannerInfo *root, RelOptInfo *rel)
{
	const Query *query = root->parse;
	ListCell *cell;

	if (!enable_pushdown || !is_plain_distinct_on(root, rel))
		return false;
	foreach (cell, query->distinctClause)
		if (!is_of_series(query, rel, lfirst(cell)))
			return false;
	foreach (cell, query->sortClause)
	{
		SortGroupClause *clause = lfirst(cell);
		Node *key = get_sortgroupclause_expr(clause, query->targetList);

		if (is_of_series(query, rel, clause))
			continue;
		return expression_role((Expr *) key,
							   ((StreamRel *) rel->fdw_private)->columns,
							   (int) rel->relid) == COLUMN_TS &&
			   clause->sortop ==
				   lookup_type_cache(TIMESTAMPTZOID, TYPECACHE_GT_OPR)->gt_opr;
	}
	return false;
}
