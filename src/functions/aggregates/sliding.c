/*
 * sliding.c
 *	  counter_increase, counter_rate and counter_agg over a window frame whose
 *	  start moves.
 *
 * The figures come from a Frame.  The inference of several counters does not
 * merge, but it has nothing to go on before the first reset.  So a reducer that
 * began at an earlier row still gives the frame's verdict, and has to begin
 * again only when a reset leaves the frame.
 */
#include "postgres.h"

#include "core/counter/reducer.h"
#include "functions/aggregates/call_site.h"
#include "functions/aggregates/frame.h"

typedef struct TypedSample
{
	CrSample sample;
	CrKind kind;
} TypedSample;

typedef struct Sliding
{
	const AggregateArguments *arguments;
	Frame frame;
	CrTime last_time;  /* of the newest item */
	uint64 last_lapse; /* the newest item that is earlier than the one before */

	/* The inspector has taken the items between these positions. */
	uint64 inspected_start;
	uint64 inspected_end;
	CrKind inspected_kind;
	CrReducer inspector;
} Sliding;

PG_FUNCTION_INFO_V1(counter_rate_sliding_add);
PG_FUNCTION_INFO_V1(counter_rate_sliding_add_per);
PG_FUNCTION_INFO_V1(counter_rate_sliding_remove);
PG_FUNCTION_INFO_V1(counter_rate_sliding_increase);
PG_FUNCTION_INFO_V1(counter_rate_sliding_rate);
PG_FUNCTION_INFO_V1(counter_rate_sliding_summary);

/* The items may be in any order, but none is before what the reducer has. */
static void
feed_reducer(CrReducer *reducer, CrKind kind, const TypedSample *items,
			 size_t count)
{
	CrSample *samples =
		palloc_extended(count * sizeof(CrSample), MCXT_ALLOC_HUGE);

	for (size_t i = 0; i < count; i++)
	{
		samples[i] = items[i].sample;
		if (items[i].kind != kind)
			cr_sample_to_float(&samples[i]);
	}
	cr_reducer_add(reducer, samples, cr_samples_sort(samples, count));
	pfree(samples);
}

static void
reduce_items(const void *options, const void *items, size_t count, CrKind kind,
			 Reduction *result)
{
	CrReducer reducer;

	cr_reducer_init(&reducer, kind, options);
	feed_reducer(&reducer, kind, items, count);
	cr_reducer_finish(&reducer, &result->summary, &result->verdict);
}

static const FrameMethods sample_methods = {sizeof(TypedSample), 16,
											reduce_items};

static Datum
add_row(FunctionCallInfo fcinfo, CounterAggregate aggregate)
{
	CallSite *site = call_site(fcinfo);
	Sliding *state = (Sliding *) PG_GETARG_POINTER(0);
	TypedSample item;
	bool has_sample = call_sample(site, fcinfo, &item.kind, &item.sample);
	const AggregateArguments *arguments =
		call_arguments(site, fcinfo, aggregate);

	if (PG_ARGISNULL(0))
	{
		MemoryContext context = call_state_context(site, fcinfo);

		state = MemoryContextAllocZero(context, sizeof(Sliding));
		state->arguments = call_keep_arguments(site, fcinfo, arguments);
		frame_init(&state->frame, context, &sample_methods,
				   &state->arguments->options);
	}
	aggregate_arguments_check_same(state->arguments, arguments);

	if (has_sample)
	{
		if (item.sample.time < state->last_time)
			state->last_lapse = state->frame.tail;
		state->last_time = item.sample.time;
		frame_push(&state->frame, &item, item.kind);
	}
	PG_RETURN_POINTER(state);
}

Datum
counter_rate_sliding_add(PG_FUNCTION_ARGS)
{
	return add_row(fcinfo, COUNTER_AGGREGATE_AGG);
}

Datum
counter_rate_sliding_add_per(PG_FUNCTION_ARGS)
{
	return add_row(fcinfo, COUNTER_AGGREGATE_RATE);
}

/* Rows leave a frame in the order that they came.  NULL asks for a restart. */
Datum
counter_rate_sliding_remove(PG_FUNCTION_ARGS)
{
	Sliding *state = (Sliding *) PG_GETARG_POINTER(0);
	TypedSample item;

	if (call_sample(call_site(fcinfo), fcinfo, &item.kind, &item.sample) &&
		!frame_pop(&state->frame))
		PG_RETURN_NULL();
	PG_RETURN_POINTER(state);
}

/* Give the inspector the items that it lacks, and return its result. */
static void
inspect(Sliding *state, Reduction *result)
{
	const Frame *frame = &state->frame;

	feed_reducer(&state->inspector, state->inspected_kind,
				 frame_items(frame, state->inspected_end),
				 frame->tail - state->inspected_end);
	state->inspected_end = frame->tail;
	cr_reducer_finish(&state->inspector, &result->summary, &result->verdict);
}

/* Make the inspector begin again with the frame. */
static void
reduce_whole_frame(Sliding *state, Reduction *result)
{
	state->inspected_start = state->inspected_end = state->frame.head;
	state->inspected_kind = frame_kind(&state->frame);
	cr_reducer_init(&state->inspector, state->inspected_kind,
					&state->arguments->options);
	inspect(state, result);
}

/* Add inference to a clean verdict; return false if the inspector cannot. */
static bool
infer(Sliding *state, Reduction *result)
{
	static const CrVerdict suspicion = {.finding = CR_FOUND_RETURN};
	const CrOptions *options = &state->arguments->options;
	Reduction seen;

	if (result->verdict.finding != CR_FOUND_NOTHING ||
		result->summary.resets == 0 || cr_options_wrap(options) ||
		cr_verdict_outcome(&suspicion, options) == CR_ACCEPT)
		return true;
	if (state->inspected_end <= state->frame.head ||
		state->last_lapse > state->inspected_start ||
		state->inspected_kind != frame_kind(&state->frame))
		return false;

	inspect(state, &seen);
	result->verdict = seen.verdict;
	return seen.summary.resets == result->summary.resets &&
		   seen.verdict.finding <= CR_FOUND_RETURN;
}

static Datum
finalize(FunctionCallInfo fcinfo, CounterAggregate aggregate)
{
	Sliding *state = (Sliding *) PG_GETARG_POINTER(0);
	Reduction result;

	if (state->frame.head == state->frame.tail)
		PG_RETURN_NULL();
	if (!frame_reduce(&state->frame, &result) || !infer(state, &result))
		reduce_whole_frame(state, &result);
	return call_return(fcinfo, aggregate_result(aggregate, &result.summary,
												&result.verdict,
												state->arguments->per));
}

Datum
counter_rate_sliding_increase(PG_FUNCTION_ARGS)
{
	return finalize(fcinfo, COUNTER_AGGREGATE_INCREASE);
}

Datum
counter_rate_sliding_rate(PG_FUNCTION_ARGS)
{
	return finalize(fcinfo, COUNTER_AGGREGATE_RATE);
}

Datum
counter_rate_sliding_summary(PG_FUNCTION_ARGS)
{
	return finalize(fcinfo, COUNTER_AGGREGATE_AGG);
}
