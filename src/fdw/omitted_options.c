/*
 * omitted_options.c
 *	  The warning for an aggregate that leaves out its stream's options.
 *
 * An aggregate sees only times and values, so it cannot apply the stream's
 * setting.  The finished plan is searched, and not the query, so that a value
 * is followed through views, subqueries, joins and partitions in one way, and a
 * prepared statement warns each time that it runs.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "catalog/pg_type_d.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "fdw/group_plan.h"
#include "fdw/omitted_options.h"
#include "fdw/selection.h"
#include "glue/aggregate_call.h"
#include "glue/options.h"

typedef struct Search
{
	const Columns *columns;
	const Plan *scan;
	List *subplans;	  /* of the statement */
	const Plan *plan; /* whose expressions are being read */
	Oid aggregate;	  /* the one that was found */
} Search;

/* The nodes that give a node its rows, but for the inner side of a join. */
static List *
outer_inputs(const Plan *plan)
{
	if (IsA(plan, Append))
		return ((const Append *) plan)->appendplans;
	if (IsA(plan, MergeAppend))
		return ((const MergeAppend *) plan)->mergeplans;
	if (IsA(plan, SubqueryScan))
		return list_make1(((const SubqueryScan *) plan)->subplan);
	return plan->lefttree ? list_make1(plan->lefttree) : NIL;
}

/* Whether an expression is made from the scan's column "value". */
static bool
uses_value(Node *node, void *arg)
{
	Search below = *(Search *) arg;
	const Plan *plan = below.plan;
	const Var *var = (Var *) node;
	List *inputs;
	ListCell *cell;

	if (node == NULL)
		return false;
	if (!IsA(node, Var))
		return expression_tree_walker(node, uses_value, arg);
	if (plan == below.scan)
		return var->varno != INDEX_VAR &&
			   columns_role(below.columns, var->varattno) == COLUMN_VALUE;

	check_stack_depth();
	if (IsA(plan, CteScan))
		inputs = list_make1(
			list_nth(below.subplans, ((const CteScan *) plan)->ctePlanId - 1));
	else if (var->varno == INNER_VAR)
		inputs = list_make1(plan->righttree);
	else if (var->varno == OUTER_VAR || IsA(plan, SubqueryScan))
		inputs = outer_inputs(plan);
	else
		return false;
	foreach (cell, inputs)
	{
		TargetEntry *column;

		below.plan = lfirst(cell);
		column = get_tle_by_resno(below.plan->targetlist, var->varattno);
		if (column != NULL && uses_value((Node *) column->expr, &below))
			return true;
	}
	return false;
}

/* Any text counts as options, even an empty one, unless it is clearly "per". */
static bool
gives_options(CounterAggregate aggregate, List *arguments)
{
	const Const *last = llast(arguments);

	if (list_length(arguments) == 2 || exprType((Node *) last) == INTERVALOID)
		return false;
	return aggregate != COUNTER_AGGREGATE_RATE || list_length(arguments) > 3 ||
		   !IsA(last, Const) || last->constisnull ||
		   !text_is_per(TextDatumGetCString(last->constvalue));
}

static bool
call_omits_options(Search *search, Oid function, List *arguments)
{
	CounterAggregate aggregate;

	/* The second half of a partial aggregate has the state alone. */
	if (arguments == NIL || list_length(arguments) == 1)
		return false;
	aggregate = aggregate_identify(function);
	search->aggregate = function;
	return aggregate != COUNTER_AGGREGATE_NONE &&
		   aggregate != COUNTER_AGGREGATE_SERIES &&
		   aggregate != COUNTER_AGGREGATE_GAUGE_SERIES &&
		   !gives_options(aggregate, arguments) &&
		   uses_value(lsecond(arguments), search);
}

static bool
expression_omits_options(Node *node, void *search)
{
	List *arguments = NIL;
	ListCell *cell;

	if (node == NULL)
		return false;
	if (IsA(node, WindowFunc))
		return call_omits_options(search, ((WindowFunc *) node)->winfnoid,
								  ((WindowFunc *) node)->args);
	if (!IsA(node, Aggref))
		return expression_tree_walker(node, expression_omits_options, search);
	foreach (cell, ((Aggref *) node)->args)
		if (!lfirst_node(TargetEntry, cell)->resjunk)
			arguments =
				lappend(arguments, lfirst_node(TargetEntry, cell)->expr);
	return call_omits_options(search, ((Aggref *) node)->aggfnoid, arguments);
}

/* Search these nodes, of which some may be NULL, and all below them. */
static bool
plans_omit_options(Search *search, List *plans)
{
	ListCell *cell;

	check_stack_depth();
	foreach (cell, plans)
	{
		const Plan *plan = lfirst(cell);
		List *expressions;

		if (plan == NULL)
			continue;
		expressions = plan == search->scan
						  ? ((const ForeignScan *) plan)->fdw_scan_tlist
						  : list_make2(plan->targetlist, plan->qual);
		search->plan = plan;
		if (expression_omits_options((Node *) expressions, search) ||
			plans_omit_options(search, outer_inputs(plan)) ||
			plans_omit_options(search, list_make1(plan->righttree)))
			return true;
	}
	return false;
}

static bool
needs_more_than_metric(Node *node, void *columns)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var))
		return expression_role((Expr *) node, columns, ANY_VARNO) !=
			   COLUMN_METRIC;
	if (IsA(node, Param))
		return ((Param *) node)->paramkind != PARAM_EXTERN;
	return expression_tree_walker(node, needs_more_than_metric, columns);
}

/* Whether the conditions on the metric alone, pushed or not, let one pass. */
static bool
can_read_any(ForeignScanState *node, List *metrics)
{
	const Selection *selection = node->fdw_state;
	Columns *columns = selection->columns;
	const ForeignScan *plan = (ForeignScan *) node->ss.ps.plan;
	List *clauses = group_plan_is(plan) ? NIL : list_copy(plan->scan.plan.qual);
	ExprContext *econtext = CreateExprContext(node->ss.ps.state);
	TupleTableSlot *slot = ExecInitExtraTupleSlot(
		node->ss.ps.state, columns->desc, &TTSOpsVirtual);
	ExprState *qual;
	ListCell *cell;

	foreach (cell, selection->conditions)
		clauses = lappend(clauses, ((Condition *) lfirst(cell))->clause);
	foreach (cell, clauses)
		if (expression_dependence(lfirst(cell), columns, ANY_VARNO) !=
				DEPENDS_ON_SERIES ||
			needs_more_than_metric(lfirst(cell), columns) ||
			expression_can_fail(lfirst(cell)))
			clauses = foreach_delete_current(clauses, cell);
	qual = ExecInitQual(clauses, NULL);

	econtext->ecxt_scantuple = ExecStoreAllNullTuple(slot);
	slot->tts_isnull[columns->index[COLUMN_METRIC]] = false;
	foreach (cell, metrics)
	{
		slot->tts_values[columns->index[COLUMN_METRIC]] =
			CStringGetTextDatum(lfirst(cell));
		if (ExecQual(qual, econtext))
			return true;
	}
	return false;
}

static bool
changes_defaults(const Stream *stream, const char *metric)
{
	CrGridSpec spec = {0};

	options_apply_to_grid(&spec, settings_options(&stream->settings, metric));
	return !cr_options_equal(&spec.options, &(CrOptions){0});
}

/* "metrics" gets those that have options, or NIL if one text is for all. */
static bool
has_options(const Stream *stream, List **metrics)
{
	List *named = settings_options_metrics(&stream->settings);
	ListCell *cell;

	*metrics = NIL;
	foreach (cell, named)
		if (changes_defaults(stream, lfirst(cell)))
			*metrics = lappend(*metrics, lfirst(cell));
	return named != NIL ? *metrics != NIL : changes_defaults(stream, "");
}

void
warn_of_omitted_options(ForeignScanState *node)
{
	const PlannedStmt *statement = node->ss.ps.state->es_plannedstmt;
	const Columns *columns = ((Selection *) node->fdw_state)->columns;
	const Stream *stream = columns->stream;
	Search search = {columns, node->ss.ps.plan, statement->subplans};
	List *metrics;

	if (IsParallelWorker() || !has_options(stream, &metrics) ||
		!plans_omit_options(&search,
							list_concat(list_make1(statement->planTree),
										statement->subplans)) ||
		(metrics != NIL && !can_read_any(node, metrics)))
		return;

	ereport(
		WARNING,
		(errmsg("%s does not use the options of stream \"%s\"",
				get_func_name(search.aggregate), stream->name),
		 errdetail(
			 "The stream has the setting \"options\", but an aggregate follows only its own arguments."),
		 errhint(
			 "Pass counter_rate.options_of(%s, metric) as the last argument, or '' to use the defaults.",
			 quote_literal_cstr(DatumGetCString(DirectFunctionCall1(
				 regclassout, ObjectIdGetDatum(stream->relid)))))));
}
