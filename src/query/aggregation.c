/*
 * aggregation.c
 *	  Aggregates over the samples of groups of series, bucket by bucket.
 *
 * For a counter aggregate, the samples of a group's series are merged, and cut
 * into buckets.  Counts, times and readings need no merge: they are summed by
 * bucket, one series after another.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/datum.h"

#include "core/codec/series_writer.h"
#include "core/counter/reducer.h"
#include "glue/series.h"
#include "glue/value.h"
#include "query/aggregation.h"
#include "query/bucket_sums.h"
#include "query/downsampled.h"
#include "query/series_merge.h"

typedef struct Counter
{
	CounterCall call;
	CrSeriesWriter *writer; /* for counter_series and gauge_series */
	CrBuffer held;			/* of CrSample, for the writer */
	CrReducer *reducer;		/* for the others */
	bool shares_reducer;	/* with an earlier counter */
	CrSample thinned;		/* the latest that was near an omission */
} Counter;

struct Aggregation
{
	MemoryContext context;
	Reader *reader;
	CrValueType type;
	CrKind kind;
	bool with_readings;
	SeriesGroups *groups;
	Calendar *calendar;
	Counter *counters;
	int counter_count;
	int gauge_count; /* how many of those are calls of gauge_series */

	const SeriesGroup *group; /* NULL after the last */
	int opened;				  /* how many of its series have been */
	SeriesMerge *merge;
	BucketSums *sums; /* of SampleTotals, if there is no counter */
	bool summed;	  /* the group is in those, and they are being read */

	bool has_counted; /* the bucket has a row that is not NaN */
	CrBuffer counted; /* of CrSample */

	CrBuffer omissions; /* of the group's series, if there is a counter */
	bool has_hidden_gap;
	bool has_hidden_fall;
};

static inline void
add_rows(SampleTotals *totals, int64 count, CrTime first_time, CrTime last_time)
{
	if (totals->count == 0 || first_time < totals->first_time)
		totals->first_time = first_time;
	if (totals->count == 0 || last_time > totals->last_time)
		totals->last_time = last_time;
	totals->count += count;
}

static void
combine_totals(void *aggregation, void *into, const void *entry)
{
	SampleTotals *totals = into;
	const SampleTotals *part = entry;

	add_rows(totals, part->count, part->first_time, part->last_time);
	cr_readings_merge(((Aggregation *) aggregation)->type, &totals->readings,
					  &part->readings);
}

Aggregation *
aggregation_begin(Reader *reader, CrValueType type, SeriesGroups *groups,
				  int call_count, bool with_readings)
{
	Aggregation *aggregation = palloc(sizeof(Aggregation));

	*aggregation = (Aggregation){.context = CurrentMemoryContext,
								 .reader = reader,
								 .type = type,
								 .kind = cr_kind_of(type),
								 .with_readings = with_readings,
								 .groups = groups,
								 .counter_count = call_count,
								 .group = series_groups_next(groups)};
	if (call_count == 0)
		aggregation->sums = bucket_sums_create(sizeof(SampleTotals),
											   combine_totals, aggregation);
	return aggregation;
}

void
aggregation_end(Aggregation *aggregation)
{
	if (aggregation->merge != NULL)
		series_merge_end(aggregation->merge);
	if (aggregation->sums != NULL)
		bucket_sums_clear(aggregation->sums);
}

static bool
is_gauge(const Counter *counter)
{
	return counter->call.aggregate == COUNTER_AGGREGATE_GAUGE_SERIES;
}

static void
prepare_counter(Aggregation *aggregation, Counter *counter)
{
	if (is_gauge(counter))
	{
		counter->writer = cr_series_writer_create(CR_WHOLE);
		aggregation->gauge_count++;
		return;
	}
	if (counter->call.aggregate == COUNTER_AGGREGATE_SERIES)
	{
		counter->writer = cr_series_writer_create(aggregation->kind);
		return;
	}
	for (Counter *earlier = aggregation->counters; earlier < counter; earlier++)
	{
		if (earlier->reducer != NULL && !earlier->call.by_group &&
			!counter->call.by_group &&
			cr_options_equal(&earlier->call.given.options,
							 &counter->call.given.options))
		{
			counter->reducer = earlier->reducer;
			counter->shares_reducer = true;
			return;
		}
	}
	counter->reducer = palloc(sizeof(CrReducer));
}

void
aggregation_define(Aggregation *aggregation, Calendar *calendar,
				   const CounterCall *calls)
{
	MemoryContext caller = MemoryContextSwitchTo(aggregation->context);

	aggregation->calendar = calendar;
	aggregation->counters =
		palloc0(aggregation->counter_count * sizeof(Counter));
	for (int i = 0; i < aggregation->counter_count; i++)
	{
		aggregation->counters[i].call = calls[i];
		prepare_counter(aggregation, &aggregation->counters[i]);
	}
	MemoryContextSwitchTo(caller);
}

/*
 * A group is one counter only if its series, and so their omissions, follow one
 * another.
 */
static void
read_omissions(Aggregation *aggregation)
{
	CrBuffer *all = &aggregation->omissions;

	all->size = 0;
	if (aggregation->counter_count == 0 ||
		!reader_has_omissions(aggregation->reader))
		return;
	for (int i = 0; i < aggregation->group->count; i++)
	{
		CrCursor *cursor =
			reader_open(aggregation->reader, aggregation->group->series[i]);
		CrOmissions own = cr_cursor_omissions(cursor);

		if (own.count > 0)
			cr_write_bytes(all, own.items, own.count * sizeof(CrOmission));
		reader_release(aggregation->reader, cursor);
	}
	cr_omissions_sort(all);
}

/* Go on to the group's next sample, and return its time or DT_NOEND. */
static CrTime
peek_group(Aggregation *aggregation)
{
	for (;;)
	{
		SeriesMerge *merge = aggregation->merge;
		CrTime time = merge ? series_merge_peek(merge) : DT_NOEND;
		int count = aggregation->group->count - aggregation->opened;

		if (time != DT_NOEND || count == 0)
			return time;
		if (merge != NULL)
			series_merge_end(merge);
		if (aggregation->counter_count == 0)
			count = 1;
		read_omissions(aggregation);
		aggregation->merge = series_merge_begin(
			aggregation->reader,
			aggregation->group->series + aggregation->opened, count);
		aggregation->opened += count;
	}
}

/* Go on to the next sample of this group or a later one. */
static CrTime
peek_sample(Aggregation *aggregation)
{
	CrTime time = DT_NOEND;

	while (aggregation->group != NULL &&
		   (time = peek_group(aggregation)) == DT_NOEND)
	{
		aggregation->group = series_groups_next(aggregation->groups);
		aggregation->opened = 0;
	}
	return time;
}

bool
aggregation_has_samples(Aggregation *aggregation)
{
	MemoryContext caller = MemoryContextSwitchTo(aggregation->context);
	CrTime time = peek_sample(aggregation);

	MemoryContextSwitchTo(caller);
	return time != DT_NOEND;
}

/*
 * Give a writer what is held, up to a time.  Series can repeat each other's
 * samples, so those of the latest time wait for any more of that time.
 */
static void
write_held(Counter *counter, CrTime limit)
{
	CrSample *samples = (CrSample *) counter->held.data;
	size_t count =
		cr_samples_sort(samples, counter->held.size / sizeof(CrSample));
	size_t ready = cr_samples_earlier(samples, count, limit);

	if (ready > 0)
		cr_series_writer_add(counter->writer, samples, ready);
	counter->held.size = (count - ready) * sizeof(CrSample);
	memmove(samples, samples + ready, counter->held.size);
}

static void
write_batch(const Aggregation *aggregation, Counter *counter,
			const SampleBatch *batch, CrTime last_time)
{
	size_t held = counter->held.size / sizeof(CrSample);
	CrSample *added;

	cr_write_bytes(&counter->held, sample_batch_samples(batch),
				   batch->count * sizeof(CrSample));
	added = (CrSample *) counter->held.data + held;
	if (is_gauge(counter) && aggregation->kind == CR_WHOLE)
		for (size_t i = 0; i < batch->count; i++)
			added[i].value.real =
				cr_value_number(aggregation->type, added[i].value);
	write_held(counter, last_time);
}

static bool
has_only_counter_values(const Aggregation *aggregation,
						const SampleBatch *batch)
{
	uint64 limit = cr_counter_limit(aggregation->type);
	const CrSample *samples;

	if (batch->block != NULL && batch->block->monotonic)
		return batch->block->last.value.whole <= limit;
	samples = sample_batch_samples(batch);
	for (size_t i = 0; i < batch->count; i++)
		if (samples[i].value.whole > limit)
			return false;
	return true;
}

/* Read rows as a counter aggregate does, into the buffer "counted". */
static SampleBatch
read_counter_values(Aggregation *aggregation, const SampleBatch *batch)
{
	Oid type = aggregation->kind == CR_FLOAT ? FLOAT8OID : INT8OID;
	const CrSample *rows = sample_batch_samples(batch);
	CrSample *samples = (CrSample *) cr_buffer_room(
		&aggregation->counted, batch->count * sizeof(CrSample));
	size_t count = 0;
	CrKind kind;

	for (size_t i = 0; i < batch->count; i++)
	{
		samples[count].time = rows[i].time;
		count +=
			value_read(rows[i].time, stored_value_to_datum(rows[i].value, type),
					   type, &kind, &samples[count].value);
	}
	return (SampleBatch){.count = count, .samples = samples};
}

static void
reduce_batch(Aggregation *aggregation, Counter *counter,
			 const SampleBatch *batch, CrOmissions omissions)
{
	uint64 max_gap = counter->call.given.options.max_gap;

	if (omissions.count > 0)
		cr_reducer_add_thinned(counter->reducer, sample_batch_samples(batch),
							   batch->count, omissions);
	else if (batch->block != NULL)
		cr_reducer_add_current(counter->reducer, batch->cursor, batch->block);
	else
		cr_reducer_add(counter->reducer, batch->samples, batch->count);
	if (max_gap > 0 && !aggregation->has_hidden_gap)
		aggregation->has_hidden_gap = warn_of_hidden_gap(omissions, max_gap);
	if (omissions.count > 0 && !aggregation->has_hidden_fall)
		aggregation->has_hidden_fall = warn_of_hidden_falls(
			aggregation->kind, &counter->call.given.options, &counter->thinned,
			sample_batch_samples(batch), batch->count, omissions);
}

static void
add_to_counters(Aggregation *aggregation, const SampleBatch *batch)
{
	SampleBatch counted;
	CrTime last_time = batch->last_time;
	CrOmissions omissions = cr_omissions_within(
		cr_omissions_in(&aggregation->omissions), batch->first_time, last_time);

	if (!has_only_counter_values(aggregation, batch))
	{
		counted = read_counter_values(aggregation, batch);
		batch = &counted;
	}
	if (batch->count == 0)
		return;
	aggregation->has_counted = true;
	for (int i = 0; i < aggregation->counter_count; i++)
	{
		Counter *counter = &aggregation->counters[i];

		if (counter->writer != NULL && !is_gauge(counter))
			write_batch(aggregation, counter, batch, last_time);
		if (counter->reducer != NULL && !counter->shares_reducer)
			reduce_batch(aggregation, counter, batch, omissions);
	}
}

static void
add_batch(Aggregation *aggregation, SampleTotals *totals,
		  const SampleBatch *batch)
{
	CrValueType type = aggregation->type;
	CrTime before_last;

	if (aggregation->counter_count > aggregation->gauge_count)
		add_to_counters(aggregation, batch);
	for (int i = 0; i < aggregation->counter_count; i++)
		if (is_gauge(&aggregation->counters[i]))
			write_batch(aggregation, &aggregation->counters[i], batch,
						batch->last_time);
	if (aggregation->with_readings &&
		(batch->block == NULL ||
		 !cr_readings_add_block(type, &totals->readings, batch->cursor,
								&before_last)))
		cr_readings_add(type, &totals->readings, sample_batch_samples(batch),
						batch->count, DT_NOEND);
	add_rows(totals, (int64) batch->count, batch->first_time, batch->last_time);
}

/* Return the start of the bucket that holds a time, and set its end. */
static CrTime
locate(const Aggregation *aggregation, CrTime time, CrTime *end)
{
	*end = DT_NOEND;
	if (aggregation->calendar == NULL)
		return 0;
	*end = calendar_next(aggregation->calendar, time);
	return calendar_bucket(aggregation->calendar, time);
}

/* Take the bucket that begins with the group's next sample, at "time". */
static void
reduce_bucket(Aggregation *aggregation, SampleTotals *totals, CrTime time)
{
	CrTime limit;

	*totals = (SampleTotals){locate(aggregation, time, &limit)};
	aggregation->has_counted = false;
	for (int i = 0; i < aggregation->counter_count; i++)
	{
		Counter *counter = &aggregation->counters[i];

		if (counter->call.by_group)
			counter->call.given = aggregate_arguments_from_datum(
				aggregation->group->values[counter->call.column]);
		if (counter->reducer != NULL && !counter->shares_reducer)
			cr_reducer_init(counter->reducer, aggregation->kind,
							&counter->call.given.options);
	}
	do
		add_batch(aggregation, totals,
				  series_merge_take(aggregation->merge, limit));
	while (peek_group(aggregation) < limit);
	for (int i = 0; i < aggregation->counter_count; i++)
		if (aggregation->counters[i].held.size > 0)
			write_held(&aggregation->counters[i], DT_NOEND);
}

static void
sum_group(Aggregation *aggregation)
{
	CrTime time;

	while ((time = peek_group(aggregation)) != DT_NOEND)
	{
		CrTime limit;
		CrTime bucket = locate(aggregation, time, &limit);

		add_batch(aggregation, bucket_sums_entry(aggregation->sums, bucket),
				  series_merge_take(aggregation->merge, limit));
	}
}

static bool
take_sum(Aggregation *aggregation, SampleTotals *totals)
{
	const SampleTotals *sum = bucket_sums_next(aggregation->sums);

	if (sum != NULL)
		*totals = *sum;
	return sum != NULL;
}

static void
take_bucket(Aggregation *aggregation, SampleTotals *totals)
{
	CrTime time;

	if (aggregation->summed && take_sum(aggregation, totals))
		return;
	time = peek_sample(aggregation);
	aggregation->summed = time != DT_NOEND && aggregation->sums != NULL &&
						  aggregation->group->count > 1;
	if (aggregation->summed)
	{
		sum_group(aggregation);
		take_sum(aggregation, totals);
	}
	else if (time != DT_NOEND)
		reduce_bucket(aggregation, totals, time);
}

const SeriesGroup *
aggregation_next(Aggregation *aggregation, SampleTotals *totals)
{
	MemoryContext caller = MemoryContextSwitchTo(aggregation->context);

	take_bucket(aggregation, totals);
	MemoryContextSwitchTo(caller);
	return aggregation->group;
}

/* The writer allocates as it finishes, and keeps that for the next bucket. */
static Datum
finish_series(Aggregation *aggregation, CrSeriesWriter *writer)
{
	MemoryContext caller = MemoryContextSwitchTo(aggregation->context);
	Datum lasting = series_datum_finish(writer);
	Datum result;

	MemoryContextSwitchTo(caller);
	result = datumCopy(lasting, false, -1);
	pfree(DatumGetPointer(lasting));
	return result;
}

NullableDatum
aggregation_result(Aggregation *aggregation, int call)
{
	Counter *counter = &aggregation->counters[call];
	CrSummary summary;
	CrVerdict verdict;

	if (!aggregation->has_counted && !is_gauge(counter))
		return (NullableDatum){.isnull = true};
	if (counter->reducer == NULL)
		return (NullableDatum){finish_series(aggregation, counter->writer)};
	cr_reducer_finish(counter->reducer, &summary, &verdict);
	return aggregate_result(counter->call.aggregate, &summary, &verdict,
							counter->call.given.per);
}
