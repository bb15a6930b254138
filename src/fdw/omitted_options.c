/*
 * omitted_options.c
 *	  The warning for an aggregate that leaves out its stream's options.
 *
 * An aggregate sees only times and values, so it cannot apply the stream's
 * setting.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "catalog/pg_type_d.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "fdw/group_plan.h"
#include "fdw/omitted_options.h"
#include "fdw/selection.h"
#include "fdw/value_calls.h"
#include "glue/aggregate_call.h"
#include "glue/options.h"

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
omits_options(const ValueCall *call)
{
	CounterAggregate aggregate;

	/* The second half of a partial aggregate has the state alone. */
	if (call->position != 1)
		return false;
	aggregate = aggregate_identify(call->function);
	return aggregate != COUNTER_AGGREGATE_NONE &&
		   aggregate != COUNTER_AGGREGATE_SERIES &&
		   aggregate != COUNTER_AGGREGATE_GAUGE_SERIES &&
		   !gives_options(aggregate, call->arguments);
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
	const Columns *columns = ((Selection *) node->fdw_state)->columns;
	const Stream *stream = columns->stream;
	Oid aggregate;
	List *metrics;

	if (IsParallelWorker() || !has_options(stream, &metrics) ||
		!OidIsValid(aggregate = find_value_call(node, omits_options)) ||
		(metrics != NIL && !can_read_any(node, metrics)))
		return;

	ereport(
		WARNING,
		(errmsg("%s does not use the options of stream \"%s\"",
				get_func_name(aggregate), stream->name),
		 errdetail(
			 "The stream has the setting \"options\", but an aggregate follows only its own arguments."),
		 errhint(
			 "Pass counter_rate.options_of(%s, metric) as the last argument, or '' to use the defaults.",
			 quote_literal_cstr(DatumGetCString(DirectFunctionCall1(
				 regclassout, ObjectIdGetDatum(stream->relid)))))));
}
