/*
 * group_scan.c
 *	  A plan node that gives a row for each group of the selected samples.
 *
 * The series are sorted by their keys.  Those with equal keys make a family,
 * whose samples are merged and cut into buckets.  The reducer, the arguments
 * and the results are those of the aggregates, so figures and errors are too.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/sortsupport.h"
#include "utils/timestamp.h"

#include "core/counter/reducer.h"
#include "fdw/bucket.h"
#include "fdw/group_plan.h"
#include "fdw/group_scan.h"
#include "fdw/selection.h"
#include "glue/aggregate_call.h"
#include "glue/series.h"
#include "query/series_merge.h"

/* After ts and value: "per" and options. */
#define MAX_ARGUMENTS 2

typedef struct Output
{
	OutputKind kind;
	ExprState *expression; /* of OUTPUT_SERIES */

	List *arguments; /* of ExprState: those other than ts and value */

	/* Of OUTPUT_COUNTER; all but the first are for the current pass. */
	CounterAggregate aggregate;
	AggregateArguments given;
	CrSeriesWriter *writer; /* for counter_series */
	CrReducer *reducer;		/* for the others */
	bool shares_reducer;	/* with an earlier output */
} Output;

/* A series, with its value of each OUTPUT_SERIES. */
typedef struct Member
{
	int64 id;
	NullableDatum *values;
} Member;

typedef struct Totals
{
	TimestampTz bucket;
	int64 count;
	CrTime first_time;
	CrTime last_time;
	CrSample written; /* the last sample that the writers got, if count > 0 */
} Totals;

typedef struct GroupScan
{
	Selection selection;
	Output *outputs;
	int output_count;
	SortSupport sort; /* for the first outputs, which are the series keys */
	int sort_count;
	bool has_keys;
	bool has_bucket;
	bool has_counters;

	/* The current pass. */
	Member *members;
	int64 *ids; /* of the members */
	int member_count;
	int family;		/* the first member of the current family */
	int next;		/* the first member that has not been opened */
	int family_end; /* the first member of the next family */
	SeriesMerge *merge;
	bool gave_row;
	bool has_arguments;
	Calendar *calendar; /* NULL if there is no bucket, or it is NULL */
} GroupScan;

static void
init_output(GroupScan *scan, Output *output, Expr *expression, PlanState *node)
{
	ListCell *cell;

	output->kind = output_kind(expression, scan->selection.columns);
	if (output->kind == OUTPUT_UNSUPPORTED)
		elog(ERROR, "a pushed aggregate is not supported");
	else if (output->kind == OUTPUT_SERIES)
	{
		output->expression = ExecInitExpr(expression, node);
		scan->selection.omit_empty |= expression_can_fail((Node *) expression);
	}
	else if (output->kind == OUTPUT_BUCKET)
	{
		output->arguments = bucket_init((FuncExpr *) expression, node);
		scan->has_bucket = true;
	}
	else if (output->kind == OUTPUT_COUNTER)
	{
		output->aggregate =
			aggregate_identify(((Aggref *) expression)->aggfnoid);
		for_each_from (cell, ((Aggref *) expression)->args, 2)
			output->arguments = lappend(
				output->arguments,
				ExecInitExpr(lfirst_node(TargetEntry, cell)->expr, node));
		scan->has_counters = true;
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
	scan->sort_count = list_length(sort);
	scan->sort = palloc0(scan->sort_count * sizeof(SortSupportData));
	for (int i = 0; i < scan->output_count; i++)
	{
		Expr *output =
			list_nth_node(TargetEntry, plan->fdw_scan_tlist, i)->expr;

		init_output(scan, &scan->outputs[i], output, &node->ss.ps);
		if (i < scan->sort_count)
		{
			SortGroupClause *clause = list_nth(sort, i);

			scan->sort[i].ssup_cxt = CurrentMemoryContext;
			scan->sort[i].ssup_collation = exprCollation((Node *) output);
			scan->sort[i].ssup_nulls_first = clause->nulls_first;
			PrepareSortSupportFromOrderingOp(clause->sortop, &scan->sort[i]);
		}
	}
	node->fdw_state = scan;
}

static int
compare_keys(const GroupScan *scan, const Member *a, const Member *b)
{
	for (int i = 0; i < scan->sort_count; i++)
	{
		int order = ApplySortComparator(a->values[i].value, a->values[i].isnull,
										b->values[i].value, b->values[i].isnull,
										&scan->sort[i]);

		if (order != 0)
			return order;
	}
	return 0;
}

static int
compare_members(const void *left, const void *right, void *scan)
{
	const Member *a = left;
	const Member *b = right;
	int order = compare_keys(scan, a, b);

	return order != 0 ? order : (a->id > b->id) - (a->id < b->id);
}

static Member
make_member(GroupScan *scan, const Series *series, TupleDesc desc)
{
	ExprContext *econtext = selection_focus(&scan->selection, series);
	NullableDatum *values = palloc(scan->output_count * sizeof(NullableDatum));

	for (int i = 0; i < scan->output_count; i++)
	{
		Form_pg_attribute type = TupleDescAttr(desc, i);

		if (scan->outputs[i].kind != OUTPUT_SERIES)
			continue;
		values[i].value = ExecEvalExprSwitchContext(
			scan->outputs[i].expression, econtext, &values[i].isnull);
		if (!values[i].isnull)
			values[i].value =
				datumCopy(values[i].value, type->attbyval, type->attlen);
	}
	return (Member){series->id, values};
}

static void
begin_pass(GroupScan *scan, TupleDesc desc)
{
	int count;

	selection_begin(&scan->selection);
	count = list_length(scan->selection.series);
	scan->members = palloc(count * sizeof(Member));
	scan->ids = palloc(count * sizeof(int64));
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		scan->members[i] =
			make_member(scan, list_nth(scan->selection.series, i), desc);
	}
	qsort_interruptible(scan->members, count, sizeof(Member), compare_members,
						scan);
	for (int i = 0; i < count; i++)
		scan->ids[i] = scan->members[i].id;
	scan->member_count = count;
	scan->family = scan->next = scan->family_end = 0;
	scan->gave_row = scan->has_arguments = false;
	scan->calendar = NULL;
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
prepare_counter(GroupScan *scan, Output *output, ExprContext *econtext)
{
	output->reducer = NULL;
	output->shares_reducer = false;
	if (output->aggregate == COUNTER_AGGREGATE_SERIES)
	{
		output->writer =
			cr_series_writer_create(scan->selection.columns->stream->kind);
		return;
	}
	output->given = counter_arguments(output, econtext);
	for (Output *earlier = scan->outputs; earlier < output; earlier++)
	{
		if (earlier->reducer != NULL &&
			cr_options_equal(&earlier->given.options, &output->given.options))
		{
			output->reducer = earlier->reducer;
			output->shares_reducer = true;
			return;
		}
	}
	output->reducer = palloc(sizeof(CrReducer));
}

/* This waits for the first sample, as a bad argument is no error without one.
 */
static void
read_arguments(GroupScan *scan, ExprContext *econtext)
{
	for (int i = 0; i < scan->output_count; i++)
	{
		Output *output = &scan->outputs[i];

		if (output->kind == OUTPUT_BUCKET)
			scan->calendar = bucket_calendar(output->arguments, econtext);
		else if (output->kind == OUTPUT_COUNTER)
			prepare_counter(scan, output, econtext);
	}
	scan->has_arguments = true;
}

void
group_scan_stop(ForeignScanState *node)
{
	GroupScan *scan = node->fdw_state;

	if (scan->merge != NULL)
		series_merge_end(scan->merge);
	scan->merge = NULL;
}

/*
 * Go on to the family's next sample, and return its time or DT_NOEND.  Mere
 * counts and times of a whole family need no merge, but one series at a time.
 */
static CrTime
peek_family(GroupScan *scan)
{
	for (;;)
	{
		CrTime time = scan->merge ? series_merge_peek(scan->merge) : DT_NOEND;
		int count = scan->family_end - scan->next;

		if (time != DT_NOEND || count == 0)
			return time;
		if (scan->merge != NULL)
			series_merge_end(scan->merge);
		if (!scan->has_bucket && !scan->has_counters)
			count = 1;
		scan->merge = series_merge_begin(scan->selection.reader,
										 scan->ids + scan->next, count);
		scan->next += count;
	}
}

/* Go on to the next sample of this family or a later one. */
static CrTime
peek_sample(GroupScan *scan)
{
	CrTime time;

	while ((time = peek_family(scan)) == DT_NOEND &&
		   scan->family_end < scan->member_count)
	{
		scan->family = scan->family_end++;
		while (scan->family_end < scan->member_count &&
			   compare_keys(scan, &scan->members[scan->family],
							&scan->members[scan->family_end]) == 0)
			scan->family_end++;
	}
	return time;
}

/* Write samples, but not those that repeat the one before, as series can. */
static void
write_distinct(CrSeriesWriter *writer, const CrSample *samples, size_t count,
			   const CrSample *previous)
{
	size_t start = 0;

	for (size_t i = 0; i < count; previous = &samples[i++])
	{
		if (previous == NULL || !cr_sample_equal(*previous, samples[i]))
			continue;
		if (i > start)
			cr_series_writer_add(writer, samples + start, i - start);
		start = i + 1;
	}
	if (count > start)
		cr_series_writer_add(writer, samples + start, count - start);
}

static void
add_stretch(GroupScan *scan, Totals *group, const Stretch *stretch)
{
	const CrSample *written = NULL;

	for (int i = 0; i < scan->output_count; i++)
	{
		Output *output = &scan->outputs[i];

		if (output->kind != OUTPUT_COUNTER || output->shares_reducer)
			continue;
		if (output->reducer == NULL)
		{
			written = stretch_samples(stretch);
			write_distinct(output->writer, written, stretch->count,
						   group->count > 0 ? &group->written : NULL);
		}
		else if (stretch->block != NULL)
			cr_reducer_add_current(output->reducer, stretch->cursor,
								   stretch->block);
		else
			cr_reducer_add(output->reducer, stretch->samples, stretch->count);
	}
	if (written != NULL)
		group->written = written[stretch->count - 1];
	group->count += stretch->count;
	group->first_time = Min(group->first_time, stretch->first_time);
	group->last_time = Max(group->last_time, stretch->last_time);
}

/* Take the group that begins with the family's next sample, at "time". */
static void
reduce_group(GroupScan *scan, Totals *group, CrTime time)
{
	CrKind kind = scan->selection.columns->stream->kind;
	CrTime limit = DT_NOEND;

	if (scan->calendar != NULL)
	{
		group->bucket = calendar_bucket(scan->calendar, time);
		limit = calendar_next(scan->calendar, time);
	}
	for (int i = 0; i < scan->output_count; i++)
	{
		Output *output = &scan->outputs[i];

		if (output->reducer != NULL && !output->shares_reducer)
			cr_reducer_init(output->reducer, kind, &output->given.options);
	}
	do
		add_stretch(scan, group,
					series_merge_take(scan->merge, limit, scan->has_counters));
	while (peek_family(scan) < limit);
}

/* The writer allocates as it finishes, and keeps that for the next group. */
static Datum
finish_series(GroupScan *scan, CrSeriesWriter *writer)
{
	MemoryContext caller = MemoryContextSwitchTo(scan->selection.context);
	Datum lasting = series_datum_finish(writer);
	Datum result;

	MemoryContextSwitchTo(caller);
	result = datumCopy(lasting, false, -1);
	pfree(DatumGetPointer(lasting));
	return result;
}

static NullableDatum
counter_result(GroupScan *scan, Output *output)
{
	CrSummary summary;
	CrVerdict verdict;

	if (output->reducer == NULL)
		return (NullableDatum){finish_series(scan, output->writer)};
	cr_reducer_finish(output->reducer, &summary, &verdict);
	return aggregate_result(output->aggregate, &summary, &verdict,
							output->given.per);
}

static NullableDatum
output_result(GroupScan *scan, const Totals *group, int index)
{
	Output *output = &scan->outputs[index];

	if (group->count == 0)
		return (NullableDatum){Int64GetDatum(0), output->kind != OUTPUT_COUNT};
	switch (output->kind)
	{
		case OUTPUT_SERIES:
			return scan->members[scan->family].values[index];
		case OUTPUT_BUCKET:
			return (NullableDatum){TimestampTzGetDatum(group->bucket),
								   scan->calendar == NULL};
		case OUTPUT_COUNT:
			return (NullableDatum){Int64GetDatum(group->count)};
		case OUTPUT_FIRST_TIME:
			return (NullableDatum){TimestampTzGetDatum(group->first_time)};
		case OUTPUT_LAST_TIME:
			return (NullableDatum){TimestampTzGetDatum(group->last_time)};
		default:
			return counter_result(scan, output);
	}
}

TupleTableSlot *
group_scan_next(ForeignScanState *node)
{
	GroupScan *scan = node->fdw_state;
	TupleTableSlot *slot = ExecClearTuple(node->ss.ss_ScanTupleSlot);
	MemoryContext caller = MemoryContextSwitchTo(scan->selection.context);
	Totals group = {.first_time = DT_NOEND, .last_time = DT_NOBEGIN};
	CrTime time;

	if (!scan->selection.begun)
		begin_pass(scan, slot->tts_tupleDescriptor);
	time = peek_sample(scan);
	if (time != DT_NOEND)
	{
		if (!scan->has_arguments)
			read_arguments(scan, node->ss.ps.ps_ExprContext);
		reduce_group(scan, &group, time);
	}
	MemoryContextSwitchTo(caller);

	/* Without GROUP BY there is one row, even of no samples. */
	if (group.count == 0 && (scan->has_keys || scan->gave_row))
		return slot;
	scan->gave_row = true;
	for (int i = 0; i < scan->output_count; i++)
	{
		NullableDatum result = output_result(scan, &group, i);

		slot->tts_values[i] = result.value;
		slot->tts_isnull[i] = result.isnull;
	}
	return ExecStoreVirtualTuple(slot);
}
