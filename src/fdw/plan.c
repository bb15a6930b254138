/*
 * plan.c
 *	  Planning a scan of a stream's rows.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "access/xact.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/planmain.h"
#include "optimizer/restrictinfo.h"
#include "utils/selfuncs.h"

#include "fdw/latest_plan.h"
#include "fdw/plan.h"
#include "glue/compat.h"
#include "store/samples/estimate.h"

/* The pages of indexes that a pass visits whatever it selects. */
#define PAGES_PER_PASS 6

/* It also looks at each page of staging, at the cost of so many rows. */
#define ROWS_PER_STAGED_PAGE 10

/* Without statistics, as a stream's own list of counters may be empty. */
#define DEFAULT_METRICS 10

bool enable_pushdown = true;

Condition *
plan_push(RelOptInfo *rel, RestrictInfo *restriction)
{
	StreamRel *stream = rel->fdw_private;
	Condition *condition;

	/* Nothing that could leak a row runs before the quals that hide it. */
	if (!enable_pushdown ||
		!restriction_is_securely_promotable(restriction, rel))
		return NULL;
	condition =
		condition_classify(restriction->clause, stream->columns, rel->relid);
	return condition->kind == CONDITION_ROW ? NULL : condition;
}

/* The share of a stream's series that an indexed condition keeps. */
static Selectivity
lookup_selectivity(PlannerInfo *root, const StreamRel *stream,
				   const Condition *condition)
{
	List *counters = stream->columns->stream->counters;
	double distinct = stream->series;
	double wanted = 1;

	if (condition->kind == CONDITION_METRIC)
		distinct = counters ? list_length(counters) : DEFAULT_METRICS;
	else if (condition->kind != CONDITION_ID)
		distinct = DEFAULT_NUM_DISTINCT;
	if (condition->any)
		wanted =
			compat_estimate_array_length(root, (Node *) condition->operand);
	return Min(wanted / Min(distinct, stream->series), 1);
}

/*
 * The samples of one series that bounds on time keep.  Without statistics the
 * planner takes "ts > now() - interval '1 minute'" for a third of all history,
 * and would spend far longer on JIT compilation than the query takes.
 */
static double
samples_in_range(PlannerInfo *root, RelOptInfo *rel, List *bounds)
{
	double all = rel->tuples / ((StreamRel *) rel->fdw_private)->series;
	double guess = all * clauselist_selectivity(root, bounds, rel->relid,
												JOIN_INNER, NULL);
	TimeRange range = ALL_TIME;
	ListCell *cell;

	foreach (cell, bounds)
	{
		Condition *condition = plan_push(rel, lfirst(cell));
		Const *operand = (Const *) estimate_expression_value(
			root, (Node *) condition->operand);

		if (IsA(operand, Const) &&
			(operand->constisnull ||
			 !condition_bound_time(condition, operand->constvalue, &range)))
			return 0;
	}
	if (range.since == DT_NOBEGIN)
		return guess;
	if (range.until == DT_NOEND)
	{
		range.until = GetCurrentStatementStartTimestamp();
		all = guess;
	}
	return Min(all, 1 + ((double) range.until - (double) range.since) /
							USECS_PER_SEC / TYPICAL_STEP_SECS);
}

static Estimate
estimate_pass(PlannerInfo *root, RelOptInfo *rel, List *restrictions)
{
	StreamRel *stream = rel->fdw_private;
	List *by_kind[CONDITION_TIME + 1] = {NIL};
	double found = stream->series;
	Estimate estimate;
	ListCell *cell;

	foreach (cell, restrictions)
	{
		Condition *condition = plan_push(rel, lfirst(cell));
		ConditionKind kind = condition ? condition->kind : CONDITION_ROW;

		if (condition != NULL && condition_is_indexed(condition))
			found *= lookup_selectivity(root, stream, condition);
		else
			by_kind[kind] = lappend(by_kind[kind], lfirst(cell));
	}

	estimate.series = clamp_row_est(
		found * clauselist_selectivity(root, by_kind[CONDITION_SERIES],
									   rel->relid, JOIN_INNER, NULL));
	estimate.samples = estimate.series;
	if (!stream->latest)
		estimate.samples =
			clamp_row_est(estimate.series *
						  samples_in_range(root, rel, by_kind[CONDITION_TIME]));
	estimate.rows =
		clamp_row_est(estimate.samples *
					  clauselist_selectivity(root, by_kind[CONDITION_ROW],
											 rel->relid, JOIN_INNER, NULL));
	estimate.startup =
		PAGES_PER_PASS * random_page_cost +
		stream->staged_pages * ROWS_PER_STAGED_PAGE * cpu_tuple_cost +
		found * (cpu_index_tuple_cost + cpu_tuple_cost);
	return estimate;
}

static bool
pushes_all(RelOptInfo *rel)
{
	ListCell *cell;

	foreach (cell, rel->baserestrictinfo)
		if (plan_push(rel, lfirst(cell)) == NULL)
			return false;
	return enable_pushdown;
}

void
plan_rel_size(PlannerInfo *root, RelOptInfo *rel, Oid relid)
{
	StreamRel *stream = palloc(sizeof(StreamRel));

	stream->columns = columns_open(relid, AccessShareLock);
	samples_estimate(stream->columns->stream, &stream->series, &rel->tuples);
	stream->series = clamp_row_est(stream->series);
	rel->tuples = clamp_row_est(rel->tuples);
	stream->staged_pages = samples_staged_pages(stream->columns->stream);
	rel->fdw_private = stream;
	stream->latest =
		pushes_all(rel) && latest_suffices(root, rel, stream->columns);
	stream->estimate = estimate_pass(root, rel, rel->baserestrictinfo);
	rel->rows = stream->estimate.rows;
}

/* Add a path that takes parameters from the relations "outer", if any. */
static void
add_row_path(PlannerInfo *root, RelOptInfo *rel, Relids outer)
{
	Estimate estimate = ((StreamRel *) rel->fdw_private)->estimate;
	List *restrictions = rel->baserestrictinfo;
	Cost per_sample = cpu_tuple_cost;
	Cost total;
	ListCell *cell;

	if (!bms_is_empty(outer))
	{
		restrictions = list_concat_copy(
			restrictions,
			get_baserel_parampathinfo(root, rel, outer)->ppi_clauses);
		estimate = estimate_pass(root, rel, restrictions);
		estimate.rows = Min(estimate.rows, rel->rows);
	}
	foreach (cell, restrictions)
	{
		QualCost cost;

		if (plan_push(rel, lfirst(cell)) != NULL)
			continue;
		cost_qual_eval_node(&cost, lfirst(cell), root);
		estimate.startup += cost.startup;
		per_sample += cost.per_tuple;
	}
	total = estimate.startup + estimate.series * cpu_tuple_cost +
			estimate.samples * per_sample +
			estimate.rows * rel->reltarget->cost.per_tuple;
	add_path(rel,
			 (Path *) compat_foreignscan_path(root, rel, estimate.rows,
											  estimate.startup, total, outer));
}

static bool
member_is_column(PlannerInfo *root, RelOptInfo *rel, EquivalenceClass *class,
				 EquivalenceMember *member, void *number)
{
	Var *var = (Var *) member->em_expr;

	return IsA(var, Var) && var->varno == (int) rel->relid &&
		   var->varattno == *(AttrNumber *) number;
}

/* The join clauses that could be applied at this relation. */
static List *
join_restrictions(PlannerInfo *root, RelOptInfo *rel)
{
	List *restrictions = list_copy(rel->joininfo);

	if (!rel->has_eclass_joins)
		return restrictions;
	for (AttrNumber number = 1; number <= rel->max_attr; number++)
		restrictions =
			list_concat(restrictions, generate_implied_equalities_for_column(
										  root, rel, member_is_column, &number,
										  rel->lateral_referencers));
	return restrictions;
}

/* Besides the plain path, one for each join that could narrow the search. */
void
plan_paths(PlannerInfo *root, RelOptInfo *rel, Oid relid)
{
	List *restrictions = join_restrictions(root, rel);
	ListCell *cell;

	add_row_path(root, rel, rel->lateral_relids);
	foreach (cell, restrictions)
	{
		RestrictInfo *restriction = lfirst(cell);
		Condition *condition;
		Relids outer;

		if (!join_clause_is_movable_to(restriction, rel))
			continue;
		condition = plan_push(rel, restriction);
		if (condition == NULL || condition->operand == NULL)
			continue;
		outer = bms_union(restriction->clause_relids, rel->lateral_relids);
		outer = bms_del_member(outer, rel->relid);
		if (!bms_is_empty(outer) && find_param_path_info(rel, outer) == NULL)
			add_row_path(root, rel, outer);
	}
}

static bool
reads_value(RelOptInfo *rel, List *row_clauses)
{
	Columns *columns = ((StreamRel *) rel->fdw_private)->columns;
	int whole_row = InvalidAttrNumber - FirstLowInvalidHeapAttributeNumber;
	Bitmapset *used = NULL;

	pull_varattnos((Node *) rel->reltarget->exprs, rel->relid, &used);
	pull_varattnos((Node *) row_clauses, rel->relid, &used);
	return bms_is_member(whole_row, used) ||
		   bms_is_member(whole_row + 1 + columns->index[COLUMN_VALUE], used);
}

ForeignScan *
plan_row_scan(RelOptInfo *rel, List *tlist, List *restrictions)
{
	List *pushed = NIL;
	List *kept = NIL;
	ListCell *cell;

	foreach (cell, restrictions)
	{
		RestrictInfo *restriction = lfirst(cell);

		/* A gating node above the scan tests these. */
		if (restriction->pseudoconstant)
			continue;
		if (plan_push(rel, restriction) != NULL)
			pushed = lappend(pushed, restriction->clause);
		else
			kept = lappend(kept, restriction->clause);
	}

	/* EvalPlanQual tests a row again with the second copy of "pushed". */
	return make_foreignscan(
		tlist, kept, rel->relid, pushed,
		list_make2(makeBoolean(reads_value(rel, kept)),
				   makeBoolean(((StreamRel *) rel->fdw_private)->latest)),
		NIL, copyObject(pushed), NULL);
}
