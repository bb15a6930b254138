/*
 * group_plan.c
 *	  Planning a scan that groups and aggregates a stream's samples itself.
 *
 * It stands in for an Agg node over a row scan when every condition is pushed,
 * the keys are expressions over a series and at most one time_bucket, and the
 * aggregates can be had from blocks.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/planmain.h"
#include "optimizer/tlist.h"
#include "utils/fmgroids.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"

#include "fdw/group_plan.h"
#include "fdw/plan.h"
#include "glue/aggregate_call.h"
#include "glue/calendar.h"
#include "glue/compat.h"
#include "query/value_aggregates.h"

/* For estimates, when a bucket's width is not known at planning. */
#define DEFAULT_BUCKET_SECS SECS_PER_HOUR

typedef struct Grouping
{
	PlannerInfo *root;
	const Columns *columns;
	List *tlist;			 /* in which the clauses find their expressions */
	List *series_keys;		 /* of SortGroupClause */
	SortGroupClause *bucket; /* or NULL */
	List *outputs;			 /* of Expr */
} Grouping;

static ColumnRole
argument_role(const Aggref *call, int index, const Columns *columns)
{
	if (index >= list_length(call->args))
		return COLUMN_OTHER;
	return expression_role(list_nth_node(TargetEntry, call->args, index)->expr,
						   columns, ANY_VARNO);
}

static bool
calls_options_of(Node *node, void *arg)
{
	if (node == NULL)
		return false;
	if (IsA(node, FuncExpr) &&
		function_is_options_of(((FuncExpr *) node)->funcid))
		return true;
	return expression_tree_walker(node, calls_options_of, arg);
}

/*
 * The scan needs one value for all series with the same keys, which is a little
 * more than the aggregate asks.  So only options_of may depend on the series.
 */
static bool
argument_is_pushable(Expr *argument, const Columns *columns)
{
	Dependence dependence = expression_dependence(argument, columns, ANY_VARNO);

	return dependence == DEPENDS_ON_NOTHING ||
		   (dependence == DEPENDS_ON_SERIES &&
			calls_options_of((Node *) argument, NULL));
}

/* None of these aggregates depends on the order of its rows. */
static OutputKind
aggregate_kind(const Aggref *call, const Columns *columns)
{
	ColumnRole first = argument_role(call, 0, columns);
	ListCell *cell;

	if (call->aggfilter != NULL || call->aggdistinct != NIL ||
		count_nonjunk_tlist_entries(call->args) != list_length(call->args))
		return OUTPUT_UNSUPPORTED;

	/* Only label columns can be NULL. */
	if (call->aggfnoid == F_COUNT_ ||
		(call->aggfnoid == F_COUNT_ANY && first < COLUMN_LABEL))
		return OUTPUT_COUNT;
	if (first == COLUMN_VALUE &&
		value_aggregate_identify(call->aggfnoid) != VALUE_AGGREGATE_NONE)
		return OUTPUT_READINGS;
	if (first != COLUMN_TS)
		return OUTPUT_UNSUPPORTED;
	if (call->aggfnoid == F_MIN_TIMESTAMPTZ)
		return OUTPUT_FIRST_TIME;
	if (call->aggfnoid == F_MAX_TIMESTAMPTZ)
		return OUTPUT_LAST_TIME;

	if (argument_role(call, 1, columns) != COLUMN_VALUE ||
		aggregate_identify(call->aggfnoid) == COUNTER_AGGREGATE_NONE)
		return OUTPUT_UNSUPPORTED;
	for_each_from (cell, call->args, 2)
		if (!argument_is_pushable(lfirst_node(TargetEntry, cell)->expr,
								  columns))
			return OUTPUT_UNSUPPORTED;
	return OUTPUT_COUNTER;
}

OutputKind
output_kind(Expr *output, const Columns *columns)
{
	if (IsA(output, Aggref))
		return aggregate_kind((Aggref *) output, columns);
	if (expression_is_bucket(output, columns, ANY_VARNO))
		return OUTPUT_BUCKET;

	/*
	 * Below a window or a sort, the planner asks for the columns of a key, to
	 * compute the key again.  Those of any row in the group will do.
	 */
	if (expression_role(output, columns, ANY_VARNO) == COLUMN_TS)
		return OUTPUT_FIRST_TIME;
	return expression_dependence(output, columns, ANY_VARNO) == DEPENDS_ON_ROW
			   ? OUTPUT_UNSUPPORTED
			   : OUTPUT_SERIES;
}

static Expr *
key_expression(const Grouping *grouping, SortGroupClause *key)
{
	return (Expr *) get_sortgroupclause_expr(key, grouping->tlist);
}

static bool
collect_keys(Grouping *grouping)
{
	ListCell *cell;

	foreach (cell, grouping->root->parse->groupClause)
	{
		SortGroupClause *key = lfirst(cell);
		Expr *expression = key_expression(grouping, key);
		OutputKind kind = output_kind(expression, grouping->columns);

		/* Such a key makes rows of its own, before they are grouped. */
		if (expression_returns_set((Node *) expression))
			return false;

		/* In fdw_exprs, a Param would be taken for a reference to this key. */
		if (kind == OUTPUT_SERIES && OidIsValid(key->sortop) &&
			!IsA(expression, Param))
			grouping->series_keys = lappend(grouping->series_keys, key);
		else if (kind == OUTPUT_BUCKET && grouping->bucket == NULL)
			grouping->bucket = key;
		else
			return false;
	}
	return true;
}

/* Add what an expression needs to the outputs; true if that cannot be had. */
static bool
lacks_outputs(Node *node, void *arg)
{
	Grouping *grouping = arg;

	if (node == NULL || list_member(grouping->outputs, node))
		return false;
	if (IsA(node, GroupingFunc) || IsA(node, PlaceHolderVar))
		return true;
	if (!IsA(node, Aggref) && !IsA(node, Var))
		return expression_tree_walker(node, lacks_outputs, arg);
	grouping->outputs = lappend(grouping->outputs, node);
	return output_kind((Expr *) node, grouping->columns) == OUTPUT_UNSUPPORTED;
}

/* The order that the next step of the query would like its rows in. */
static List *
wanted_order(const Query *query)
{
	WindowClause *window;

	if (query->windowClause == NIL)
		return query->sortClause;
	window = linitial(query->windowClause);
	return list_concat_copy(window->partitionClause, window->orderClause);
}

static List *
pathkeys_of(const Grouping *grouping, List *clauses)
{
	return make_pathkeys_for_sortclauses(grouping->root, clauses,
										 grouping->tlist);
}

/* Whether the groups of one series come in this clause's order. */
static bool
rises_with_time(const Grouping *grouping, SortGroupClause *clause)
{
	Expr *expression = key_expression(grouping, clause);
	OutputKind kind;

	if (grouping->bucket == NULL ||
		clause->sortop !=
			lookup_type_cache(TIMESTAMPTZOID, TYPECACHE_LT_OPR)->lt_opr)
		return false;
	if (!IsA(expression, Aggref))
		return clause->tleSortGroupRef == grouping->bucket->tleSortGroupRef;
	kind = output_kind(expression, grouping->columns);
	return kind == OUTPUT_FIRST_TIME || kind == OUTPUT_LAST_TIME;
}

/*
 * Series have to be sorted to find their groups, and any order does for that.
 * Arrange the keys in the one that is wanted, and return its pathkeys.
 */
static List *
arrange_keys(Grouping *grouping)
{
	List *others = grouping->series_keys;
	List *leading = NIL;
	List *order = NIL;
	ListCell *cell;

	foreach (cell, wanted_order(grouping->root->parse))
	{
		SortGroupClause *clause = lfirst(cell);
		SortGroupClause *key =
			get_sortgroupref_clause_noerr(clause->tleSortGroupRef, others);

		if (!OidIsValid(clause->sortop))
			break;
		if (key == NULL || key->eqop != clause->eqop)
		{
			/* A key that a condition holds constant has no pathkey. */
			if (rises_with_time(grouping, clause) &&
				pathkeys_of(grouping, others) == NIL)
				order = lappend(order, clause);
			break;
		}
		others = list_delete_ptr(others, key);
		leading = lappend(leading, clause);
		order = lappend(order, clause);
	}
	grouping->series_keys = list_concat(leading, others);
	return pathkeys_of(grouping, order);
}

/* How many of a series' samples are expected in one group. */
static double
samples_per_bucket(const Grouping *grouping)
{
	FuncExpr *call = (FuncExpr *) key_expression(grouping, grouping->bucket);
	Const *width = (Const *) estimate_expression_value(grouping->root,
													   linitial(call->args));
	double seconds = DEFAULT_BUCKET_SECS;

	if (IsA(width, Const) && !width->constisnull)
		seconds = interval_usecs(DatumGetIntervalP(width->constvalue)) /
				  USECS_PER_SEC;
	return Max(seconds / TYPICAL_STEP_SECS, 1);
}

/* The cost follows blocks and groups, so that it does not set off JIT. */
static void
add_group_path(const Grouping *grouping, RelOptInfo *input, RelOptInfo *grouped,
			   List *having, List *pathkeys, List *private)
{
	Estimate estimate = ((StreamRel *) input->fdw_private)->estimate;
	double blocks = estimate.samples * TYPICAL_STEP_SECS / SECS_PER_HOUR;
	double groups = grouping->series_keys != NIL ? estimate.series : 1;
	Cost total;

	if (grouping->bucket != NULL)
		groups *= clamp_row_est(estimate.samples / estimate.series /
								samples_per_bucket(grouping));
	total = estimate.startup + (blocks + groups) * cpu_tuple_cost / 2;
	groups =
		clamp_row_est(groups * clauselist_selectivity(grouping->root, having, 0,
													  JOIN_INNER, NULL));

	/* Making every row is never faster, whatever the estimates say. */
	grouped->pathlist = NIL;
	grouped->partial_pathlist = NIL;
	add_path(grouped, (Path *) compat_foreign_upper_path(
						  grouping->root, grouped, groups, estimate.startup,
						  total, pathkeys, private));
}

void
group_plan_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
				 RelOptInfo *grouped, void *extra)
{
	GroupPathExtraData *details = extra;
	StreamRel *stream = input->fdw_private;
	Grouping grouping = {root};
	List *conditions = NIL;
	List *pathkeys = NIL;
	List *having;
	ListCell *cell;

	/* A join, an inheritance parent or an empty relation has no StreamRel. */
	if (stage != UPPERREL_GROUP_AGG || stream == NULL || !enable_pushdown ||
		IS_DUMMY_REL(input) || root->parse->groupingSets != NIL)
		return;
	foreach (cell, input->baserestrictinfo)
	{
		Condition *condition = plan_push(input, lfirst(cell));

		if (condition == NULL)
			return;
		conditions = lappend(conditions, condition->clause);
	}

	having = (List *) details->havingQual;
	grouping.columns = stream->columns;
	grouping.tlist = details->targetList;
	if (!collect_keys(&grouping))
		return;

	/* The planner could not match a partition's aggregates to pathkeys. */
	if (!IS_OTHER_REL(input))
		pathkeys = arrange_keys(&grouping);
	foreach (cell, grouping.series_keys)
		grouping.outputs =
			lappend(grouping.outputs, key_expression(&grouping, lfirst(cell)));
	if (grouping.bucket != NULL)
		grouping.outputs = lappend(grouping.outputs,
								   key_expression(&grouping, grouping.bucket));
	if (lacks_outputs((Node *) grouped->reltarget->exprs, &grouping) ||
		lacks_outputs((Node *) having, &grouping))
		return;

	add_group_path(
		&grouping, input, grouped, having, pathkeys,
		list_make3(list_make4(list_make1_oid(stream->columns->stream->relid),
							  conditions, grouping.series_keys,
							  makeBoolean(grouping.bucket != NULL)),
				   grouping.outputs, having));
}

static bool
collect_params(Node *node, void *arg)
{
	List **params = arg;

	if (node == NULL)
		return false;
	if (IsA(node, Param))
		*params = lappend(*params, node);
	return expression_tree_walker(node, collect_params, arg);
}

/*
 * The conditions cannot go in fdw_exprs, where the planner would rewrite them
 * in terms of the outputs.  So it is told apart of the functions that the plan
 * depends on, and of the parameters whose change calls for a rescan.
 */
ForeignScan *
group_plan_scan(PlannerInfo *root, ForeignPath *path, List *tlist)
{
	List *private = copyObject((List *) linitial(path->fdw_private));
	List *outputs = lsecond(path->fdw_private);
	List *having = lthird(path->fdw_private);
	Node *conditions = list_nth(private, GROUP_PLAN_CONDITIONS);
	List *scan_tlist = NIL;
	List *params = NIL;
	ListCell *cell;

	extract_query_dependencies_walker(conditions, root);
	collect_params(conditions, &params);
	collect_params((Node *) outputs, &params);
	foreach (cell, outputs)
		scan_tlist =
			lappend(scan_tlist,
					makeTargetEntry(copyObject((Expr *) lfirst(cell)),
									list_length(scan_tlist) + 1, NULL, false));
	return make_foreignscan(tlist, having, 0, params, private, scan_tlist, NIL,
							NULL);
}
