/*
 * selection.c
 *	  The series and the range of time that a plan's pushed conditions select.
 *
 * Bounds on time are exact, and so is the index's search for equal values.
 * Any other condition on a series is evaluated as the query wrote it, once:
 * for each value, if it reads just one label, or else for each series.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "fdw/bucket.h"
#include "fdw/selection.h"
#include "fdw/value_test.h"

typedef struct Operand
{
	const Condition *condition;
	ExprState *value;
	List *bucket; /* from bucket_init, or NIL */
} Operand;

/* What the operands say. */
typedef struct Search
{
	SeriesFilter filter;
	TimeRange range;
} Search;

static Operand *
init_operand(const Condition *condition, PlanState *node)
{
	Operand *operand = palloc(sizeof(Operand));

	*operand = (Operand){
		condition, ExecInitExpr(condition->operand, node),
		condition->bucket ? bucket_init(condition->bucket, node) : NIL};
	return operand;
}

/* A search takes any number of labels, but only the last metrics and ids. */
static bool
is_settled_by_search(const Condition *condition, List *clauses, ListCell *own,
					 const Columns *columns)
{
	ListCell *cell;

	if (condition->kind != CONDITION_METRIC && condition->kind != CONDITION_ID)
		return condition->kind == CONDITION_TIME ||
			   condition->kind == CONDITION_LABEL;
	for_each_from (cell, clauses, list_cell_number(clauses, own) + 1)
		if (condition_classify(lfirst(cell), columns, ANY_VARNO)->kind ==
			condition->kind)
			return false;
	return true;
}

static bool
add_value_test(Selection *selection, Expr *clause)
{
	LabelTest *test =
		value_test_create(clause, selection->columns, selection->node);

	if (test != NULL)
		selection->value_tests = lappend(selection->value_tests, test);
	return test != NULL;
}

void
selection_init(Selection *selection, PlanState *node, Oid relid, List *clauses)
{
	List *safe = NIL;
	List *other = NIL;
	ListCell *cell;

	*selection = (Selection){.node = node};
	selection->columns = columns_open(relid, AccessShareLock);
	foreach (cell, clauses)
	{
		Expr *clause = lfirst(cell);
		Condition *condition =
			condition_classify(clause, selection->columns, ANY_VARNO);
		bool can_fail = expression_can_fail((Node *) clause);

		if (condition->kind == CONDITION_ROW)
			elog(ERROR, "a pushed condition depends on the row");
		selection->conditions = lappend(selection->conditions, condition);
		if (condition->operand != NULL)
			selection->operands =
				lappend(selection->operands, init_operand(condition, node));

		/* What is not evaluated needs the same rights as if it were. */
		if (is_settled_by_search(condition, clauses, cell,
								 selection->columns) ||
			(!can_fail && add_value_test(selection, clause)))
			ExecInitExpr(clause, node);
		else if (can_fail)
			other = lappend(other, clause);
		else
			safe = lappend(safe, clause);
	}
	selection->safe_qual = ExecInitQual(safe, node);
	selection->other_qual = ExecInitQual(other, node);
	selection->econtext = CreateExprContext(node->state);
	selection->econtext->ecxt_scantuple = ExecInitExtraTupleSlot(
		node->state, selection->columns->desc, &TTSOpsVirtual);
	selection->context = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate scan", ALLOCSET_DEFAULT_SIZES);
}

/* Only an object's strings can be labels; the recheck refuses the rest. */
static void
require_contained(SeriesFilter *filter, Jsonb *object)
{
	JsonbIterator *iterator = JsonbIteratorInit(&object->root);
	JsonbIteratorToken token;
	JsonbValue item;
	char *name = NULL;

	while ((token = JsonbIteratorNext(&iterator, &item, true)) != WJB_DONE)
	{
		if (token == WJB_KEY)
			name = pnstrdup(item.val.string.val, item.val.string.len);
		else if (token == WJB_VALUE && item.type == jbvString)
			series_filter_require_label(
				filter, name,
				list_make1(pnstrdup(item.val.string.val, item.val.string.len)));
	}
}

static int64
integer_of(Datum datum, Oid type)
{
	if (type == INT8OID)
		return DatumGetInt64(datum);
	return type == INT4OID ? DatumGetInt32(datum) : DatumGetInt16(datum);
}

/* Apply "= operand" or "= ANY (operand)"; false if nothing can be equal. */
static bool
require_equal(SeriesFilter *filter, const Condition *condition, Datum operand)
{
	ArrayType *array;
	ArrayIterator iterator;
	Oid type = exprType((Node *) condition->operand);
	List *texts = NIL;
	int64 *ids;
	int count = 0;
	bool isnull = false;

	array = condition->any ? DatumGetArrayTypeP(operand) : NULL;
	iterator = array ? array_create_iterator(array, 0, NULL) : NULL;
	type = array ? ARR_ELEMTYPE(array) : type;
	ids =
		palloc(sizeof(int64) *
			   (array ? ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)) : 1));
	while (iterator ? array_iterate(iterator, &operand, &isnull) : count == 0)
	{
		if (isnull)
			continue;
		if (condition->kind == CONDITION_ID)
			ids[count] = integer_of(operand, type);
		else
			texts = lappend(texts, TextDatumGetCString(operand));
		count++;
	}

	if (condition->kind == CONDITION_LABEL)
		series_filter_require_label(filter, condition->label, texts);
	else if (condition->kind == CONDITION_METRIC)
		filter->metrics = texts;
	else
	{
		filter->ids = ids;
		filter->id_count = count;
	}
	return count > 0;
}

/* Narrow a range to the buckets whose starts pass a condition. */
static bool
bound_buckets(const Condition *condition, Datum value, Calendar *calendar,
			  TimeRange *range)
{
	TimeRange starts = ALL_TIME;

	if (calendar == NULL || !condition_bound_time(condition, value, &starts) ||
		starts.until < MIN_TIMESTAMP)
		return false;
	if (starts.since > MIN_TIMESTAMP)
		range->since =
			Max(range->since, calendar_next(calendar, starts.since - 1));
	if (starts.until < END_TIMESTAMP)
		range->until =
			Min(range->until, calendar_next(calendar, starts.until) - 1);
	return range->since <= range->until;
}

/* Return false if the operand's value rules out every row. */
static bool
apply_operand(const Operand *operand, ExprContext *econtext, Search *search)
{
	const Condition *condition = operand->condition;
	bool isnull;
	Datum value = ExecEvalExprSwitchContext(operand->value, econtext, &isnull);

	if (isnull)
		return false;
	if (operand->bucket != NIL)
		return bound_buckets(condition, value,
							 bucket_calendar(operand->bucket, econtext),
							 &search->range);
	if (condition->kind == CONDITION_TIME)
		return condition_bound_time(condition, value, &search->range);
	if (condition->kind != CONDITION_CONTAINS)
		return require_equal(&search->filter, condition, value);
	require_contained(&search->filter, DatumGetJsonbP(value));
	return true;
}

static bool
prepare_search(Selection *selection, Search *search)
{
	ListCell *cell;

	*search =
		(Search){.filter.tests = selection->value_tests, .range = ALL_TIME};
	ResetExprContext(selection->econtext);
	foreach (cell, selection->operands)
		if (!apply_operand(lfirst(cell), selection->econtext, search))
			return false;
	return true;
}

/* A reader that lasts from pass to pass, if that is worth it by now. */
static Reader *
shared_reader(Selection *selection)
{
	if (selection->rescans == NULL)
	{
		MemoryContext caller =
			MemoryContextSwitchTo(selection->node->state->es_query_cxt);
		Search fixed = {.range = ALL_TIME};
		ListCell *cell;

		foreach (cell, selection->operands)
		{
			const Operand *operand = lfirst(cell);

			if (condition_is_indexed(operand->condition) &&
				IsA(operand->condition->operand, Const))
				apply_operand(operand, selection->econtext, &fixed);
		}
		selection->rescans = rescan_reader_create(&fixed.filter);
		MemoryContextSwitchTo(caller);
	}
	return rescan_reader_get(selection->rescans, &selection->query);
}

ExprContext *
selection_focus(Selection *selection, const Series *series)
{
	ExprContext *econtext = selection->econtext;
	MemoryContext caller;

	ResetExprContext(econtext);
	caller = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
	columns_store_series(selection->columns, series, econtext->ecxt_scantuple);
	MemoryContextSwitchTo(caller);
	return econtext;
}

static bool
passes_safe_qual(void *selection, const Series *series)
{
	return ExecQual(((Selection *) selection)->safe_qual,
					selection_focus(selection, series));
}

static bool
passes_other_qual(void *selection, const Series *series)
{
	return ExecQual(((Selection *) selection)->other_qual,
					selection_focus(selection, series));
}

void
selection_find(Selection *selection)
{
	MemoryContext caller = MemoryContextSwitchTo(selection->context);
	Search search;

	selection->begun = true;
	if (prepare_search(selection, &search))
	{
		selection->query = (SeriesQuery){
			.stream = selection->columns->stream,
			.snapshot = selection->node->state->es_snapshot,
			.since = search.range.since,
			.until = search.range.until,
			.filter = search.filter,
			.test = selection->safe_qual ? passes_safe_qual : NULL,
			.omit_empty = selection->other_qual || selection->omit_empty,
			.late_test = selection->other_qual ? passes_other_qual : NULL,
			.arg = selection};
		if (selection->is_rescan)
			selection->query.reader = shared_reader(selection);
		selection->series = series_select(&selection->query);
	}
	MemoryContextSwitchTo(caller);
}

static void
add_blocks(CrCursorStats *sum, const Reader *reader, int sign)
{
	CrCursorStats blocks = reader_stats(reader);

	sum->skipped += sign * blocks.skipped;
	sum->summarised += sign * blocks.summarised;
	sum->decoded += sign * blocks.decoded;
}

void
selection_read(Selection *selection)
{
	MemoryContext caller = MemoryContextSwitchTo(selection->context);
	SeriesQuery query = selection->query;

	/* The latest sample of all history is a neighbour of its end. */
	if (selection->latest && query.since == DT_NOBEGIN)
	{
		query.since = query.until = Min(query.until, CR_TIME_MAX);
		query.neighbours = true;
	}
	selection->reader = query.reader;
	if (selection->reader == NULL)
		selection->reader = series_read(&query, selection->series);
	else
		add_blocks(&selection->past_blocks, selection->reader, -1);
	MemoryContextSwitchTo(caller);
}

void
selection_begin(Selection *selection)
{
	selection_find(selection);
	selection_read(selection);
}

int64
selection_stats(const Selection *selection, CrCursorStats *blocks)
{
	*blocks = selection->past_blocks;
	if (selection->reader != NULL)
		add_blocks(blocks, selection->reader, 1);
	return selection->past_series + list_length(selection->series);
}

void
selection_end(Selection *selection)
{
	selection->past_series =
		selection_stats(selection, &selection->past_blocks);
	if (selection->reader != selection->query.reader)
		reader_end(selection->reader);
	selection->reader = selection->query.reader = NULL;
	selection->is_rescan |= selection->begun;
	selection->series = NIL;
	selection->begun = false;
	MemoryContextReset(selection->context);
}

void
selection_close(Selection *selection)
{
	if (selection->rescans != NULL)
		rescan_reader_end(selection->rescans);
}
