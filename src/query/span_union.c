/*
 * span_union.c
 *	  The union of spans of time, for each bucket, in bounded memory.
 *
 * Series mostly cover the same time, so each bucket holds one span that takes
 * in all that touch it.  Only if some do not is the server's sort needed.
 */
#include "postgres.h"

#include "catalog/pg_operator_d.h"
#include "catalog/pg_type_d.h"
#include "executor/tuptable.h"
#include "utils/tuplesort.h"

#include "query/bucket_sums.h"
#include "query/memory.h"
#include "query/span_union.h"

struct SpanUnion
{
	MemoryContext context;
	BucketSums *held; /* of Span */
	bool one_bucket;  /* all spans so far have been of "last_bucket" */
	bool empty;
	CrTime last_bucket;

	Tuplesortstate *sort; /* or NULL */
	TupleTableSlot *input;
	TupleTableSlot *output;

	bool reading;
	bool has_first;
	bool has_second; /* which may yet touch the one after it */
	Span first;
	Span second;
};

static void
sort_span(SpanUnion *spans, const Span *span)
{
	TupleTableSlot *slot = ExecClearTuple(spans->input);

	if (spans->sort == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(spans->context);

		spans->sort = tuplesort_begin_heap(
			slot->tts_tupleDescriptor, 2, (AttrNumber[]){1, 2},
			(Oid[]){Int8LessOperator, Int8LessOperator},
			(Oid[]){InvalidOid, InvalidOid}, (bool[]){false, false},
			query_sort_kilobytes(), NULL, TUPLESORT_NONE);
		MemoryContextSwitchTo(caller);
	}
	slot->tts_values[0] = Int64GetDatum(span->bucket);
	slot->tts_values[1] = Int64GetDatum(span->from);
	slot->tts_values[2] = Int64GetDatum(span->to);
	memset(slot->tts_isnull, false, 3);
	tuplesort_puttupleslot(spans->sort, ExecStoreVirtualTuple(slot));
}

/* Widen a span to take in another, or return false if they are apart. */
static inline bool
absorb(Span *into, const Span *span)
{
	if (into->bucket != span->bucket || span->from > into->to ||
		span->to < into->from)
		return false;
	into->from = Min(into->from, span->from);
	into->to = Max(into->to, span->to);
	return true;
}

static void
combine_spans(void *spans, void *into, const void *span)
{
	if (!absorb(into, span))
		sort_span(spans, span);
}

SpanUnion *
span_union_create(void)
{
	SpanUnion *spans = palloc0(sizeof(SpanUnion));
	TupleDesc desc = CreateTemplateTupleDesc(3);

	for (int i = 1; i <= desc->natts; i++)
		TupleDescInitEntry(desc, i, NULL, INT8OID, -1, 0);
	spans->context = CurrentMemoryContext;
	spans->held = bucket_sums_create(sizeof(Span), combine_spans, spans);
	spans->input = MakeSingleTupleTableSlot(desc, &TTSOpsVirtual);
	spans->output = MakeSingleTupleTableSlot(desc, &TTSOpsMinimalTuple);
	span_union_clear(spans);
	return spans;
}

void
span_union_add(SpanUnion *spans, Span span)
{
	Span *held = bucket_sums_entry(spans->held, span.bucket);

	spans->one_bucket &= spans->empty || span.bucket == spans->last_bucket;
	spans->last_bucket = span.bucket;
	spans->empty = false;
	if (held->from == held->to)
		*held = span;
	else
		combine_spans(spans, held, &span);
}

static bool
read_sorted(SpanUnion *spans, Span *span)
{
	TupleTableSlot *slot = spans->output;

	CHECK_FOR_INTERRUPTS();
	if (!tuplesort_gettupleslot(spans->sort, true, false, slot, NULL))
		return false;
	slot_getallattrs(slot);
	*span = (Span){DatumGetInt64(slot->tts_values[0]),
				   DatumGetInt64(slot->tts_values[1]),
				   DatumGetInt64(slot->tts_values[2])};
	return true;
}

void
span_union_pop(SpanUnion *spans)
{
	spans->has_first = spans->has_second;
	spans->first = spans->second;
	while (spans->has_second)
	{
		spans->has_second = read_sorted(spans, &spans->second);
		if (!spans->has_second || !absorb(&spans->first, &spans->second))
			break;
	}
}

static void
begin_reading(SpanUnion *spans)
{
	const Span *held;

	spans->reading = true;
	if (spans->empty)
		return;
	if (spans->one_bucket && spans->sort == NULL)
	{
		spans->first = *(const Span *) bucket_sums_next(spans->held);
		spans->has_first = true;
		return;
	}
	while ((held = bucket_sums_next(spans->held)) != NULL)
		sort_span(spans, held);
	tuplesort_performsort(spans->sort);
	spans->has_second = read_sorted(spans, &spans->second);
	span_union_pop(spans);
}

const Span *
span_union_first(SpanUnion *spans)
{
	if (!spans->reading)
		begin_reading(spans);
	return spans->has_first ? &spans->first : NULL;
}

void
span_union_clear(SpanUnion *spans)
{
	if (spans->sort != NULL)
		tuplesort_end(spans->sort);
	bucket_sums_clear(spans->held);
	spans->sort = NULL;
	spans->empty = spans->one_bucket = true;
	spans->reading = spans->has_first = spans->has_second = false;
}
