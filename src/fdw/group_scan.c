/*
 * group_scan.c
 *	  A plan node that gives a row for each group of the selected samples.
 *
 * It evaluates the plan's expressions, and leaves the samples to query/.
 */
#include "postgres.h"

#include "catalog/objectaccess.h"
#include "catalog/pg_proc.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/acl.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "fdw/bucket.h"
#include "fdw/downsampled_scan.h"
#include "fdw/group_plan.h"
#include "fdw/group_scan.h"
#include "fdw/selection.h"
#include "glue/compat.h"
#include "glue/value.h"
#include "query/aggregation.h"
#include "query/value_aggregates.h"

/* After ts and value: "per" and options. */
#define MAX_ARGUMENTS 2

typedef struct Output
{
	OutputKind kind;
	ExprState *expression; /* of OUTPUT_SERIES */

	List *arguments; /* of ExprState: those other than ts and value */

	CounterAggregate aggregate; /* of OUTPUT_COUNTER */
	ValueAggregate of_values;	/* of OUTPUT_READINGS */

	/* Its place among the outputs of its kind, for those two kinds. */
	int number;

	/* A counter's arguments may depend on the series, and so be a column. */
	bool by_series;
	int column;
} Output;

typedef struct GroupScan
{
	Selection selection;
	Output *outputs;
	int output_count;
	GroupColumn *columns; /* of the outputs that have one; the keys are first */
	int column_count;
	int counter_count;
	bool has_readings;
	bool has_keys;

	/* The current pass. */
	SeriesGroups *groups;
	Aggregation *aggregation; /* NULL between passes */
	bool gave_row;
	Calendar *calendar; /* NULL if there is no bucket, or it is NULL */
} GroupScan;

static void
check_same_arguments(Datum first, Datum other)
{
	AggregateArguments a = aggregate_arguments_from_datum(first);
	AggregateArguments b = aggregate_arguments_from_datum(other);

	aggregate_arguments_check_same(&a, &b);
}

/* Do what the executor does for a function that the scan stands in for. */
static void
check_may_execute(Oid function, ObjectType type)
{
	AclResult result =
		compat_function_aclcheck(function, GetUserId(), ACL_EXECUTE);

	if (result != ACLCHECK_OK)
		aclcheck_error(result, type, get_func_name(function));
	InvokeFunctionExecuteHook(function);
}

static void
init_output(GroupScan *scan, Output *output, Expr *expression, PlanState *node)
{
	ListCell *cell;

	output->kind = output_kind(expression, scan->selection.columns);
	if (IsA(expression, Aggref))
		check_may_execute(((Aggref *) expression)->aggfnoid, OBJECT_AGGREGATE);
	else if (output->kind == OUTPUT_BUCKET)
	{
		check_may_execute(((FuncExpr *) expression)->funcid, OBJECT_FUNCTION);
		check_may_execute(F_TIMESTAMPTZ_EQ, OBJECT_FUNCTION);
	}

	if (output->kind == OUTPUT_UNSUPPORTED)
		elog(ERROR, "a pushed aggregate is not supported");
	else if (output->kind == OUTPUT_SERIES)
	{
		output->expression = ExecInitExpr(expression, node);
		scan->selection.omit_empty |= expression_can_fail((Node *) expression);
		output->number = scan->column_count++;
		scan->columns[output->number] = (GroupColumn){
			exprType((Node *) expression), exprCollation((Node *) expression)};
	}
	else if (output->kind == OUTPUT_BUCKET)
		output->arguments = bucket_init((FuncExpr *) expression, node);
	else if (output->kind == OUTPUT_READINGS)
	{
		output->of_values =
			value_aggregate_identify(((Aggref *) expression)->aggfnoid);
		scan->has_readings = true;
	}
	else if (output->kind == OUTPUT_COUNTER)
	{
		output->aggregate =
			aggregate_identify(((Aggref *) expression)->aggfnoid);
		for_each_from (cell, ((Aggref *) expression)->args, 2)
		{
			Expr *argument = lfirst_node(TargetEntry, cell)->expr;

			output->arguments =
				lappend(output->arguments, ExecInitExpr(argument, node));
			output->by_series |= contain_var_clause((Node *) argument);
		}
		output->number = scan->counter_count++;
	}
	if (output->by_series)
	{
		scan->selection.omit_empty = true;
		output->column = scan->column_count++;
		scan->columns[output->column] =
			(GroupColumn){BYTEAOID, .check_same = check_same_arguments};
	}
}

void
group_scan_begin(ForeignScanState *node)
{
	ForeignScan *plan = (ForeignScan *) node->ss.ps.plan;
	List *sort = list_nth(plan->fdw_private, GROUP_PLAN_SORT);
	GroupScan *scan = palloc0(sizeof(GroupScan));

	selection_init(&scan->selection, &node->ss.ps,
				   linitial_oid(list_nth(plan->fdw_private, GROUP_PLAN_RELID)),
				   list_nth(plan->fdw_private, GROUP_PLAN_CONDITIONS));
	scan->has_keys = group_plan_key_count(plan) > 0;
	scan->output_count = list_length(plan->fdw_scan_tlist);
	scan->outputs = palloc0(scan->output_count * sizeof(Output));
	scan->columns = palloc(scan->output_count * sizeof(GroupColumn));
	for (int i = 0; i < scan->output_count; i++)
	{
		Expr *output =
			list_nth_node(TargetEntry, plan->fdw_scan_tlist, i)->expr;

		init_output(scan, &scan->outputs[i], output, &node->ss.ps);
		if (i < list_length(sort))
		{
			SortGroupClause *clause = list_nth(sort, i);

			check_may_execute(get_opcode(clause->eqop), OBJECT_FUNCTION);
			scan->columns[i].sort_operator = clause->sortop;
			scan->columns[i].nulls_first = clause->nulls_first;
		}
	}
	node->fdw_state = scan;
}

static AggregateArguments
counter_arguments(const Output *output, ExprContext *econtext)
{
	int count = list_length(output->arguments);
	NullableDatum values[MAX_ARGUMENTS];
	Oid types[MAX_ARGUMENTS];

	for (int i = 0; i < count; i++)
	{
		ExprState *argument = list_nth(output->arguments, i);

		types[i] = exprType((Node *) argument->expr);
		values[i].value =
			ExecEvalExprSwitchContext(argument, econtext, &values[i].isnull);
	}
	return aggregate_arguments_read(output->aggregate, count, types, values);
}

static void
evaluate_series(void *arg, const Series *series, Datum *values, bool *nulls)
{
	GroupScan *scan = arg;
	ExprContext *econtext = selection_focus(&scan->selection, series);
	MemoryContext caller =
		MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);

	for (int i = 0; i < scan->output_count; i++)
	{
		Output *output = &scan->outputs[i];

		if (output->kind == OUTPUT_SERIES)
			values[output->number] = ExecEvalExpr(output->expression, econtext,
												  &nulls[output->number]);
		else if (output->by_series)
		{
			values[output->column] = aggregate_arguments_to_datum(
				counter_arguments(output, econtext));
			nulls[output->column] = false;
		}
	}
	MemoryContextSwitchTo(caller);
}

static void
read_arguments(GroupScan *scan, ExprContext *econtext)
{
	CounterCall *calls = palloc0(scan->counter_count * sizeof(CounterCall));

	for (int i = 0; i < scan->output_count; i++)
	{
		Output *output = &scan->outputs[i];

		if (output->kind == OUTPUT_BUCKET)
			scan->calendar = bucket_calendar(output->arguments, econtext);
		else if (output->by_series)
			calls[output->number] = (CounterCall){
				output->aggregate, .by_group = true, .column = output->column};
		else if (output->kind == OUTPUT_COUNTER)
			calls[output->number] = (CounterCall){
				output->aggregate, counter_arguments(output, econtext)};
	}
	aggregation_define(scan->aggregation, scan->calendar, calls);
}

static void
begin_pass(GroupScan *scan, ExprContext *econtext)
{
	Selection *selection = &scan->selection;
	MemoryContext caller = MemoryContextSwitchTo(selection->context);

	selection_find(selection);
	scan->gave_row = false;
	scan->calendar = NULL;
	scan->groups = series_groups_begin(
		selection->series, &(SeriesGrouping){scan->columns, scan->column_count,
											 evaluate_series, scan});
	selection_read(selection);
	scan->aggregation = aggregation_begin(
		selection->reader,
		value_type_of(selection->columns->stream->value_type), scan->groups,
		scan->counter_count, scan->has_readings);

	/* A bad argument is no error without a sample. */
	if (aggregation_has_samples(scan->aggregation))
	{
		read_arguments(scan, econtext);
		warn_of_downsampled_rows(selection, scan->calendar);
	}
	MemoryContextSwitchTo(caller);
}

void
group_scan_stop(ForeignScanState *node)
{
	GroupScan *scan = node->fdw_state;

	if (scan->aggregation == NULL)
		return;
	aggregation_end(scan->aggregation);
	series_groups_end(scan->groups);
	scan->aggregation = NULL;
}

static NullableDatum
output_result(GroupScan *scan, const Output *output, const SeriesGroup *group,
			  const SampleTotals *totals)
{
	if (group == NULL)
		return (NullableDatum){Int64GetDatum(0), output->kind != OUTPUT_COUNT};
	switch (output->kind)
	{
		case OUTPUT_SERIES:
			return (NullableDatum){group->values[output->number],
								   group->nulls[output->number]};
		case OUTPUT_BUCKET:
			return (NullableDatum){TimestampTzGetDatum(totals->bucket),
								   scan->calendar == NULL};
		case OUTPUT_COUNT:
			return (NullableDatum){Int64GetDatum(totals->count)};
		case OUTPUT_FIRST_TIME:
			return (NullableDatum){TimestampTzGetDatum(totals->first_time)};
		case OUTPUT_LAST_TIME:
			return (NullableDatum){TimestampTzGetDatum(totals->last_time)};
		case OUTPUT_READINGS:
			return (NullableDatum){value_aggregate_result(
				output->of_values, scan->selection.columns->stream->value_type,
				&totals->readings, totals->count)};
		default:
			return aggregation_result(scan->aggregation, output->number);
	}
}

TupleTableSlot *
group_scan_next(ForeignScanState *node)
{
	GroupScan *scan = node->fdw_state;
	TupleTableSlot *slot = ExecClearTuple(node->ss.ss_ScanTupleSlot);
	const SeriesGroup *group;
	SampleTotals totals;

	if (!scan->selection.begun)
		begin_pass(scan, node->ss.ps.ps_ExprContext);
	group = aggregation_next(scan->aggregation, &totals);

	/* Without GROUP BY there is one row, even of no samples. */
	if (group == NULL && (scan->has_keys || scan->gave_row))
		return slot;
	scan->gave_row = true;
	for (int i = 0; i < scan->output_count; i++)
	{
		NullableDatum result =
			output_result(scan, &scan->outputs[i], group, &totals);

		slot->tts_values[i] = result.value;
		slot->tts_isnull[i] = result.isnull;
	}
	return ExecStoreVirtualTuple(slot);
}
