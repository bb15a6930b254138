/*
 * samples.c
 *	  The aggregates that gather samples: counter_increase, counter_rate,
 *	  counter_agg, counter_series and gauge_series.
 *
 * A late row can fall between any two others and change their step, so in
 * general a state keeps all of its samples, in a sample set.  Where the call
 * puts the rows in time order, a reducer is enough.  A window has both: the
 * reducer answers for as long as the rows do come in order.
 */
#include "postgres.h"

#include "core/bytes.h"
#include "core/counter/reducer.h"
#include "functions/aggregates/call_site.h"
#include "functions/aggregates/sample_set.h"
#include "glue/compat.h"
#include "glue/series.h"

/* The state under CALL_UNORDERED.  Its size is the aggregates' SSPACE. */
typedef struct GroupedSamples
{
	SampleSet set;
	const AggregateArguments *arguments;
} GroupedSamples;

/* The state under the other modes.  CALL_ORDERED leaves the set empty. */
typedef struct RunningSamples
{
	GroupedSamples group;
	bool stale;	   /* some sample of the set is not in the reducer */
	CrTime latest; /* of the samples in the reducer */
	CrKind kind;   /* of the reducer */
	CrReducer reducer;

	/*
	 * One fraction makes floats of all the values of a numeric column.  From
	 * the first that this would round, the twin is kept ready for that.
	 */
	CrReducer *float_twin;
} RunningSamples;

/* A partial state is this, the arguments if it says so, and the set's bytes. */
typedef struct PartialHeader
{
	uint64 floats : 1;
	uint64 has_arguments : 1; /* other than the defaults */
	uint64 count : 62;
} PartialHeader;

PG_FUNCTION_INFO_V1(counter_rate_samples_add);
PG_FUNCTION_INFO_V1(counter_rate_samples_add_per);
PG_FUNCTION_INFO_V1(counter_rate_samples_collect);
PG_FUNCTION_INFO_V1(counter_rate_samples_collect_series);
PG_FUNCTION_INFO_V1(counter_rate_samples_collect_gauge);
PG_FUNCTION_INFO_V1(counter_rate_samples_serialize);
PG_FUNCTION_INFO_V1(counter_rate_samples_combine);
PG_FUNCTION_INFO_V1(counter_rate_samples_increase);
PG_FUNCTION_INFO_V1(counter_rate_samples_rate);
PG_FUNCTION_INFO_V1(counter_rate_samples_summary);
PG_FUNCTION_INFO_V1(counter_rate_samples_series);

static GroupedSamples *
group_create(CallSite *site, FunctionCallInfo fcinfo,
			 const AggregateArguments *arguments, bool running)
{
	GroupedSamples *group = spill_pool_allocate_state(
		site->pool, call_state_context(site, fcinfo),
		running ? sizeof(RunningSamples) : sizeof(GroupedSamples));

	group->arguments = call_keep_arguments(site, fcinfo, arguments);
	if (running)
	{
		RunningSamples *state = (RunningSamples *) group;

		state->latest = PG_INT64_MIN;
		cr_reducer_init(&state->reducer, CR_WHOLE, &arguments->options);
	}
	return group;
}

static void
add_to_reducer(RunningSamples *state, MemoryContext context, bool kind_may_vary,
			   CrKind kind, CrSample sample)
{
	CrSample as_float = {sample.time,
						 {.real = cr_value_as_double(kind, sample.value)}};

	if (kind == CR_FLOAT && state->kind == CR_WHOLE)
	{
		if (state->float_twin)
			state->reducer = *state->float_twin;
		else
			cr_reducer_to_float(&state->reducer);
		state->kind = CR_FLOAT;
	}
	if (state->kind == CR_WHOLE && kind_may_vary && !state->float_twin &&
		sample.value.whole > EXACT_IN_DOUBLE)
	{
		state->float_twin = MemoryContextAlloc(context, sizeof(CrReducer));
		*state->float_twin = state->reducer;
		cr_reducer_to_float(state->float_twin);
	}
	if (state->kind == CR_WHOLE && state->float_twin)
		cr_reducer_add(state->float_twin, &as_float, 1);

	cr_reducer_add(&state->reducer,
				   state->kind == CR_FLOAT ? &as_float : &sample, 1);
	state->latest = sample.time;
}

static pg_noinline void
add_running(CallSite *site, MemoryContext context, RunningSamples *state,
			CrKind kind, CrSample sample)
{
	bool in_order = sample.time >= state->latest;

	if (site->mode == CALL_ORDERED)
	{
		if (!in_order)
			elog(ERROR, "rows of an ordered aggregate are out of order");
		add_to_reducer(state, context, site->value_type == NUMERICOID, kind,
					   sample);
		return;
	}

	/* With the set to start again from, a change of kind needs no twin. */
	sample_set_add(site->pool, context, &state->group.set, kind, sample);
	if (!in_order || sample_set_kind(&state->group.set) != state->kind)
		state->stale = true;
	if (!state->stale)
		add_to_reducer(state, context, false, kind, sample);
}

static pg_noinline Datum
add_any_row(FunctionCallInfo fcinfo, CounterAggregate aggregate)
{
	CallSite *site = call_site(fcinfo);
	bool running =
		aggregate != COUNTER_AGGREGATE_SERIES && site->mode != CALL_UNORDERED;
	GroupedSamples *group = (GroupedSamples *) PG_GETARG_POINTER(0);
	CrKind kind;
	CrSample sample;
	bool has_sample = call_sample(site, fcinfo, &kind, &sample);

	if (unlikely(PG_ARGISNULL(0)))
		group = group_create(site, fcinfo,
							 call_arguments(site, fcinfo, aggregate), running);
	else if (PG_NARGS() > ARG_EXTRA && !site->extra_is_constant)
		aggregate_arguments_check_same(group->arguments,
									   call_arguments(site, fcinfo, aggregate));

	if (likely(has_sample))
	{
		MemoryContext context = call_state_context(site, fcinfo);

		if (running)
			add_running(site, context, (RunningSamples *) group, kind, sample);
		else
			sample_set_add(site->pool, context, &group->set, kind, sample);
	}
	PG_RETURN_POINTER(group);
}

/*
 * Take the commonest row without a call or a stack frame: a small step of a
 * whole number, on a regular clock.  It is never a set's first, so the set's
 * kind is already right.
 */
static pg_attribute_always_inline Datum
add_row(FunctionCallInfo fcinfo, CounterAggregate aggregate)
{
	const CallSite *site = fcinfo->flinfo->fn_extra;

	if (PG_ARGISNULL(0) || PG_ARGISNULL(ARG_TIME) || PG_ARGISNULL(ARG_VALUE) ||
		!site->only_gathers)
		return add_any_row(fcinfo, aggregate);

	GroupedSamples *group = (GroupedSamples *) PG_GETARG_POINTER(0);
	CrTime time = PG_GETARG_INT64(ARG_TIME);
	int64 whole = -1;

	if (site->value_type == INT8OID)
		whole = PG_GETARG_INT64(ARG_VALUE);
	else if (site->value_type == INT4OID)
		whole = PG_GETARG_INT32(ARG_VALUE);
	else if (site->value_type == FLOAT8OID)
		whole = double_as_whole(PG_GETARG_FLOAT8(ARG_VALUE));

	if (whole < 0 || TIMESTAMP_NOT_FINITE(time) ||
		!sample_set_add_short(&group->set, time, whole))
		return add_any_row(fcinfo, aggregate);
	PG_RETURN_POINTER(group);
}

/* Shared by the three aggregates, so that their calls can share a state. */
Datum
counter_rate_samples_add(PG_FUNCTION_ARGS)
{
	return add_row(fcinfo, COUNTER_AGGREGATE_AGG);
}

/* For the calls of counter_rate that may name "per". */
Datum
counter_rate_samples_add_per(PG_FUNCTION_ARGS)
{
	return add_row(fcinfo, COUNTER_AGGREGATE_RATE);
}

Datum
counter_rate_samples_collect(PG_FUNCTION_ARGS)
{
	return add_row(fcinfo, COUNTER_AGGREGATE_SERIES);
}

/* The transition function of counter_series(counter_series). */
Datum
counter_rate_samples_collect_series(PG_FUNCTION_ARGS)
{
	CallSite *site = call_site(fcinfo);
	MemoryContext context = call_state_context(site, fcinfo);
	GroupedSamples *group =
		PG_ARGISNULL(0) ? group_create(site, fcinfo, &default_arguments, false)
						: (GroupedSamples *) PG_GETARG_POINTER(0);

	if (PG_ARGISNULL(1))
		PG_RETURN_POINTER(group);

	CrKind kind;
	CrCursor *cursor = series_datum_cursor(PG_GETARG_DATUM(1), CR_TIME_MIN,
										   CR_TIME_MAX, false, &kind);
	const CrBlock *block;

	while ((block = cr_cursor_next(cursor)) != NULL)
	{
		const CrSample *samples = cr_cursor_samples(cursor);

		for (uint32 i = 0; i < block->count; i++)
			sample_set_add(site->pool, context, &group->set, kind, samples[i]);
	}
	cr_cursor_free(cursor);
	PG_RETURN_POINTER(group);
}

/* The floats of sets and series have no sign, so a gauge's bits go as whole. */
Datum
counter_rate_samples_collect_gauge(PG_FUNCTION_ARGS)
{
	CallSite *site = call_site(fcinfo);
	GroupedSamples *group =
		PG_ARGISNULL(0) ? group_create(site, fcinfo, &default_arguments, false)
						: (GroupedSamples *) PG_GETARG_POINTER(0);

	if (PG_ARGISNULL(ARG_TIME) || PG_ARGISNULL(ARG_VALUE))
		PG_RETURN_POINTER(group);
	if (!OidIsValid(site->value_type))
		call_site_resolve(site, fcinfo);

	CrSample sample = {PG_GETARG_INT64(ARG_TIME)};

	sample.value.real = value_read_gauge(
		sample.time, PG_GETARG_DATUM(ARG_VALUE), site->value_type);
	sample_set_add(site->pool, call_state_context(site, fcinfo), &group->set,
				   CR_WHOLE, sample);
	PG_RETURN_POINTER(group);
}

Datum
counter_rate_samples_serialize(PG_FUNCTION_ARGS)
{
	const GroupedSamples *group = (GroupedSamples *) PG_GETARG_POINTER(0);
	struct
	{
		PartialHeader header;
		AggregateArguments arguments;
	} front = {{group->set.floats, group->arguments != &default_arguments,
				group->set.count},
			   *group->arguments};

	PG_RETURN_BYTEA_P(spill_buffer_serialize(
		call_site(fcinfo)->pool, &group->set.buffer, &front,
		front.header.has_arguments ? sizeof(front) : sizeof(front.header)));
}

/* The second argument is still serialized: see counter_rate_deserialize. */
Datum
counter_rate_samples_combine(PG_FUNCTION_ARGS)
{
	CallSite *site = call_site(fcinfo);
	GroupedSamples *group =
		PG_ARGISNULL(0) ? NULL : (GroupedSamples *) PG_GETARG_POINTER(0);

	if (PG_ARGISNULL(1))
		return call_return(fcinfo, fcinfo->args[0]);

	const bytea *partial = (bytea *) PG_GETARG_POINTER(1);
	CrReader reader =
		cr_reader((uint8 *) VARDATA_ANY(partial), VARSIZE_ANY_EXHDR(partial));
	PartialHeader header;
	AggregateArguments arguments = default_arguments;

	memcpy(&header, cr_read_bytes(&reader, sizeof(header)), sizeof(header));
	if (header.has_arguments)
		memcpy(&arguments, cr_read_bytes(&reader, sizeof(arguments)),
			   sizeof(arguments));
	if (group)
		aggregate_arguments_check_same(group->arguments, &arguments);
	else
		group = group_create(site, fcinfo, &arguments, false);

	group->set.floats |= header.floats;
	group->set.count += header.count;
	spill_buffer_append(site->pool, call_state_context(site, fcinfo),
						&group->set.buffer, reader.at, cr_reader_left(&reader));
	PG_RETURN_POINTER(group);
}

static void
feed_reducer(void *arg, const CrSample *samples, size_t count)
{
	RunningSamples *state = arg;

	cr_reducer_add(&state->reducer, samples, count);
	state->latest = samples[count - 1].time;
}

/* Bring the reducer of "state" up to date with the sample set of "group". */
static void
reduce_set(SpillPool *pool, const GroupedSamples *group, RunningSamples *state)
{
	state->stale = true;
	state->kind = sample_set_kind(&group->set);
	cr_reducer_init(&state->reducer, state->kind, &group->arguments->options);
	sample_set_read(pool, &group->set, feed_reducer, state);
	state->stale = false;
}

/*
 * Calls that share a state are finalized one after the other, so the last
 * group's reducer is kept.  The mark tells that group from a later one at the
 * same address; a group takes no more rows once it has been finalized.
 */
static const CrReducer *
reducer_of_group(SpillPool *pool, GroupedSamples *group)
{
	static const GroupedSamples *last_group;
	static RunningSamples last;

	if (!group->set.marked || group != last_group)
	{
		last_group = NULL;
		reduce_set(pool, group, &last);
		group->set.marked = true;
		last_group = group;
	}
	return &last.reducer;
}

static Datum
finalize(FunctionCallInfo fcinfo, CounterAggregate aggregate)
{
	CallSite *site = call_site(fcinfo);
	GroupedSamples *group = (GroupedSamples *) PG_GETARG_POINTER(0);
	const CrReducer *reducer;
	CrSummary summary;
	CrVerdict verdict;

	if (site->mode == CALL_UNORDERED)
		reducer = reducer_of_group(site->pool, group);
	else
	{
		RunningSamples *state = (RunningSamples *) group;

		if (state->stale)
			reduce_set(site->pool, group, state);
		reducer = &state->reducer;
	}
	cr_reducer_finish(reducer, &summary, &verdict);
	return call_return(fcinfo, aggregate_result(aggregate, &summary, &verdict,
												group->arguments->per));
}

Datum
counter_rate_samples_increase(PG_FUNCTION_ARGS)
{
	return finalize(fcinfo, COUNTER_AGGREGATE_INCREASE);
}

Datum
counter_rate_samples_rate(PG_FUNCTION_ARGS)
{
	return finalize(fcinfo, COUNTER_AGGREGATE_RATE);
}

Datum
counter_rate_samples_summary(PG_FUNCTION_ARGS)
{
	return finalize(fcinfo, COUNTER_AGGREGATE_AGG);
}

static void
feed_writer(void *arg, const CrSample *samples, size_t count)
{
	cr_series_writer_add(arg, samples, count);
}

Datum
counter_rate_samples_series(PG_FUNCTION_ARGS)
{
	const GroupedSamples *group = (GroupedSamples *) PG_GETARG_POINTER(0);

	if (group->set.count == 0)
		PG_RETURN_NULL();

	CrSeriesWriter *writer =
		cr_series_writer_create(sample_set_kind(&group->set));

	sample_set_read(call_site(fcinfo)->pool, &group->set, feed_writer, writer);

	Datum series = series_datum_finish(writer);

	cr_series_writer_free(writer);
	return series;
}
