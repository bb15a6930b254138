/*
 * rollup.c
 *	  The aggregate that merges summaries, which come in any order.
 *
 * A later row can fall in the gap between any two others, so the state keeps
 * all the summaries, and they are sorted and merged at the end.  As with
 * samples, one float makes floats of them all.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "functions/aggregates/call_site.h"
#include "functions/aggregates/frame.h"
#include "functions/aggregates/merger.h"
#include "glue/compat.h"
#include "glue/summary.h"

typedef struct Record
{
	CrSample key; /* orders as the first time and then the last do */
	CrSummary summary;
} Record;

/* The state, but for a window.  Its size is the aggregate's SSPACE. */
typedef struct Rollup
{
	SpillBuffer records;
	bool floats;
} Rollup;

/* The merge of some records in order. */
typedef struct Fold
{
	CrKind kind;
	CrSample last_key;
	Reduction result;
} Fold;

/* Over a growing frame, the fold answers while the rows come in order. */
typedef struct RunningRollup
{
	Rollup rollup;
	bool folded; /* the fold has all the records */
	Fold fold;
} RunningRollup;

PG_FUNCTION_INFO_V1(counter_rate_rollup_add);
PG_FUNCTION_INFO_V1(counter_rate_rollup_serialize);
PG_FUNCTION_INFO_V1(counter_rate_rollup_combine);
PG_FUNCTION_INFO_V1(counter_rate_rollup_summary);
PG_FUNCTION_INFO_V1(counter_rate_rollup_sliding_add);
PG_FUNCTION_INFO_V1(counter_rate_rollup_sliding_remove);
PG_FUNCTION_INFO_V1(counter_rate_rollup_sliding_summary);

static void
record_from_datum(Datum datum, Record *record)
{
	memset(record, 0, sizeof(Record));
	summary_from_datum(datum, &record->summary);
	record->key.time = record->summary.first.time;
	record->key.value.whole =
		(uint64) record->summary.last.time - (uint64) record->key.time;
}

static int
compare_records(const void *a, const void *b)
{
	CrSample left = ((const Record *) a)->key;
	CrSample right = ((const Record *) b)->key;

	return (int) cr_sample_before(right, left) -
		   (int) cr_sample_before(left, right);
}

static void
fold_records(void *arg, void *records, size_t count)
{
	Fold *fold = arg;

	CHECK_FOR_INTERRUPTS();
	for (Record *record = records; count > 0; record++, count--)
	{
		if (record->summary.kind != fold->kind)
			cr_summary_to_float(&record->summary);
		if (fold->result.summary.samples == 0)
			fold->result.summary = record->summary;
		else
			summary_merge(&fold->result.summary, &record->summary,
						  &fold->result.verdict);
		fold->last_key = record->key;
	}
}

static CrKind
rollup_kind(const Rollup *rollup)
{
	return rollup->floats ? CR_FLOAT : CR_WHOLE;
}

static void
fold_rollup(SpillPool *pool, const Rollup *rollup, Fold *fold)
{
	SpillBufferReader *reader = spill_buffer_open(pool, &rollup->records);
	size_t size = Min(spill_buffer_remaining(reader),
					  merger_run_length(sizeof(Record)) * sizeof(Record));
	Merger *merger = size < spill_buffer_remaining(reader)
						 ? merger_create(sizeof(Record))
						 : NULL;
	Record *records = palloc(size);
	size_t count;

	*fold = (Fold){.kind = rollup_kind(rollup)};
	while ((count = spill_buffer_read(reader, records, size) / sizeof(Record)) >
		   0)
	{
		qsort(records, count, sizeof(Record), compare_records);
		if (merger)
			merger_add_run(merger, records, count);
		else
			fold_records(fold, records, count);
	}
	pfree(records);
	if (merger)
		merger_finish(merger, fold_records, fold);
}

static Datum
return_reduction(FunctionCallInfo fcinfo, const Reduction *result)
{
	return call_return(fcinfo,
					   aggregate_result(COUNTER_AGGREGATE_AGG, &result->summary,
										&result->verdict, CR_SECOND));
}

/* The state that the first argument holds, or else a new one. */
static Rollup *
rollup_of_call(const CallSite *site, FunctionCallInfo fcinfo)
{
	if (!PG_ARGISNULL(0))
		return (Rollup *) PG_GETARG_POINTER(0);
	return spill_pool_allocate_state(
		site->pool, call_state_context(site, fcinfo),
		site->mode == CALL_WINDOW ? sizeof(RunningRollup) : sizeof(Rollup));
}

Datum
counter_rate_rollup_add(PG_FUNCTION_ARGS)
{
	CallSite *site = call_site(fcinfo);
	Record record;

	if (PG_ARGISNULL(1))
		return call_return(fcinfo, fcinfo->args[0]);

	Rollup *rollup = rollup_of_call(site, fcinfo);

	record_from_datum(PG_GETARG_DATUM(1), &record);
	rollup->floats |= record.summary.kind == CR_FLOAT;
	spill_buffer_append(site->pool, call_state_context(site, fcinfo),
						&rollup->records, &record, sizeof(record));

	if (site->mode == CALL_WINDOW)
	{
		RunningRollup *state = (RunningRollup *) rollup;

		if (state->fold.kind != rollup_kind(rollup) ||
			cr_sample_before(record.key, state->fold.last_key))
			state->folded = false;
		if (state->folded)
			fold_records(&state->fold, &record, 1);
	}
	PG_RETURN_POINTER(rollup);
}

/* A partial state is the flag for floats, and the records. */
Datum
counter_rate_rollup_serialize(PG_FUNCTION_ARGS)
{
	const Rollup *rollup = (Rollup *) PG_GETARG_POINTER(0);

	PG_RETURN_BYTEA_P(spill_buffer_serialize(
		call_site(fcinfo)->pool, &rollup->records, &rollup->floats, 1));
}

/* The second argument is still serialized: see counter_rate_deserialize. */
Datum
counter_rate_rollup_combine(PG_FUNCTION_ARGS)
{
	CallSite *site = call_site(fcinfo);

	if (PG_ARGISNULL(1))
		return call_return(fcinfo, fcinfo->args[0]);

	Rollup *rollup = rollup_of_call(site, fcinfo);
	const bytea *partial = (bytea *) PG_GETARG_POINTER(1);
	const char *bytes = VARDATA_ANY(partial);

	rollup->floats |= bytes[0] != 0;
	spill_buffer_append(site->pool, call_state_context(site, fcinfo),
						&rollup->records, bytes + 1,
						VARSIZE_ANY_EXHDR(partial) - 1);
	PG_RETURN_POINTER(rollup);
}

Datum
counter_rate_rollup_summary(PG_FUNCTION_ARGS)
{
	CallSite *site = call_site(fcinfo);
	Rollup *rollup = (Rollup *) PG_GETARG_POINTER(0);

	if (site->mode == CALL_WINDOW)
	{
		RunningRollup *state = (RunningRollup *) rollup;

		if (!state->folded)
			fold_rollup(site->pool, rollup, &state->fold);
		state->folded = true;
		return return_reduction(fcinfo, &state->fold.result);
	}

	Fold fold;

	fold_rollup(site->pool, rollup, &fold);
	return return_reduction(fcinfo, &fold.result);
}

static void
reduce_records(const void *arg, const void *items, size_t count, CrKind kind,
			   Reduction *result)
{
	Record *records = palloc_extended(count * sizeof(Record), MCXT_ALLOC_HUGE);
	Fold fold = {.kind = kind};

	memcpy(records, items, count * sizeof(Record));
	qsort(records, count, sizeof(Record), compare_records);
	fold_records(&fold, records, count);
	pfree(records);
	*result = fold.result;
}

static const FrameMethods record_methods = {sizeof(Record), 2, reduce_records};

/* Over a frame whose start moves, the state is a Frame of records. */
Datum
counter_rate_rollup_sliding_add(PG_FUNCTION_ARGS)
{
	Frame *frame = (Frame *) PG_GETARG_POINTER(0);

	if (PG_ARGISNULL(0))
	{
		MemoryContext context = call_state_context(call_site(fcinfo), fcinfo);

		frame = MemoryContextAlloc(context, sizeof(Frame));
		frame_init(frame, context, &record_methods, NULL);
	}
	if (!PG_ARGISNULL(1))
	{
		Record record;

		record_from_datum(PG_GETARG_DATUM(1), &record);
		frame_push(frame, &record, record.summary.kind);
	}
	PG_RETURN_POINTER(frame);
}

Datum
counter_rate_rollup_sliding_remove(PG_FUNCTION_ARGS)
{
	Frame *frame = (Frame *) PG_GETARG_POINTER(0);

	if (!PG_ARGISNULL(1) && !frame_pop(frame))
		PG_RETURN_NULL();
	PG_RETURN_POINTER(frame);
}

Datum
counter_rate_rollup_sliding_summary(PG_FUNCTION_ARGS)
{
	Frame *frame = (Frame *) PG_GETARG_POINTER(0);
	Reduction result;

	if (frame->head == frame->tail)
		PG_RETURN_NULL();
	if (!frame_reduce(frame, &result))
		reduce_records(NULL, frame_items(frame, frame->head),
					   frame->tail - frame->head, frame_kind(frame), &result);
	return return_reduction(fcinfo, &result);
}
