/*
 * rates.c
 *	  Each series' buckets, summed over groups of labels.
 *
 * Groups are worked out and returned one after another, so memory does not
 * depend on their number.
 *
 * Increases and counts add up.  The rate does not follow from them, as series
 * are sampled at different times: it is each series' own rate, weighed by the
 * time that it is alive in the bucket, over the time that any is.
 *
 * Under "lookback" all this is done once for each pass of windows.h, whose
 * stretches stand in for the buckets.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "glue/report.h"
#include "query/bucket_range.h"
#include "query/bucket_sums.h"
#include "query/gauge_check.h"
#include "query/liveness.h"
#include "query/rates.h"
#include "query/span_union.h"
#include "query/windows.h"

/* Two ways to one rate may differ by this share of it, from rounding alone. */
#define ROUNDING 1e-13

/* What a read of a series adds to the buckets in which it has a part. */
typedef enum Purpose
{
	READ_FIGURES,
	READ_SUSPECT,  /* after READ_FIGURES: that it is suspect */
	READ_NULLIFIED /* instead of it: that it is there, and suspect */
} Purpose;

/* The sums over a group's series, of what CrBucket has. */
typedef struct Totals
{
	CrTime bucket;
	double increase;
	double weighted;
	double final_speed; /* a second, of those with a rate but no time alive */
	int64 samples;
	int64 resets;
	int64 discarded;
	int32 series;
	uint32 suspect : 31;
	uint32 has_increase : 1;
} Totals;

typedef struct Rates
{
	const RatesQuery *query;
	RatesReceiver receive;
	void *arg;
	MetricSpecs specs;
	CrGrid *grid;
	GroupReader *groups;
	SourceReader *reader;
	BucketRange given_range;
	bool has_hidden_gap;
	bool has_hidden_fall;

	/* The current group. */
	MemoryContext group_context;
	const SeriesGroup *group;
	BucketRange range;
	Windows *windows; /* during the passes of a lookback, else NULL */
	BucketSums *rows; /* of RatesRow, from those passes */
	BucketSums *sums; /* of Totals */
	Liveness *liveness;
	SpanUnion *carried; /* the covered time, under CR_CARRY */
	Jsonb *labels;
	CrTime next_row;
} Rates;

static CrTime
bucket_start(void *arg, CrTime time)
{
	Rates *rates = arg;

	return rates->windows
			   ? windows_start(rates->windows, time)
			   : calendar_bucket(rates->query->buckets.calendar, time);
}

static CrTime
bucket_end(void *arg, CrTime time)
{
	Rates *rates = arg;

	return rates->windows ? windows_end(rates->windows, time)
						  : calendar_next(rates->query->buckets.calendar, time);
}

static void
note_carried(void *rates, CrTime bucket, CrTime from, CrTime to)
{
	span_union_add(((Rates *) rates)->carried, (Span){bucket, from, to});
}

static void
note_alive(void *rates, CrTime from, CrTime to)
{
	liveness_add_span(((Rates *) rates)->liveness, from, to);
}

static void
combine_totals(void *arg, void *into, const void *entry)
{
	Totals *totals = into;
	const Totals *part = entry;

	totals->increase += part->increase;
	totals->weighted += part->weighted;
	totals->final_speed += part->final_speed;
	totals->samples += part->samples;
	totals->resets += part->resets;
	totals->discarded += part->discarded;
	totals->series += part->series;
	totals->suspect += part->suspect;
	totals->has_increase |= part->has_increase;
}

static inline void
add_bucket(Rates *rates, const CrBucket *bucket, Purpose purpose)
{
	Totals *totals = bucket_sums_entry(rates->sums, bucket->start);
	bool present = bucket->samples > 0 || bucket->covered > 0;

	totals->series += present && purpose != READ_SUSPECT;
	if (purpose != READ_FIGURES)
	{
		totals->suspect += present;
		return;
	}
	totals->weighted += bucket->weighted;
	totals->samples += bucket->samples;
	totals->resets += bucket->resets;
	totals->discarded += bucket->discarded;
	if (bucket->covered == 0 && !bucket->born)
		return;
	totals->has_increase = true;
	totals->increase += bucket->increase;
	if (bucket->alive == 0 && bucket->covered > 0)
		totals->final_speed +=
			cr_rate(bucket->increase, bucket->covered, CR_SECOND);
}

static void
add_ordinary_buckets(Rates *rates, const Series *series)
{
	CrOrdinaryBucket buckets[64];
	size_t count;

	while ((count = cr_grid_next_ordinary(rates->grid, buckets,
										  lengthof(buckets))) > 0)
	{
		CHECK_FOR_INTERRUPTS();
		for (size_t i = 0; i < count; i++)
		{
			Totals *totals = bucket_sums_entry(rates->sums, buckets[i].start);

			totals->increase += buckets[i].increase;
			totals->weighted += buckets[i].increase;
			totals->samples += (int64) buckets[i].samples;
			totals->series++;
			totals->has_increase = true;
		}
		bucket_range_to(&rates->range, series,
						cr_grid_ends(rates->grid).next_time);
	}
}

static CrGridEnds
read_series(Rates *rates, const Series *series, Purpose purpose,
			CrVerdict *verdict)
{
	CrCursor *cursor = rates->reader->open(rates->reader, series);
	CrGridSpec spec = *metric_specs_find(&rates->specs, series);
	CrBucket bucket;
	CrGridEnds ends;

	spec.rough_check = true;
	if (purpose == READ_FIGURES)
	{
		spec.covers = spec.method == CR_CARRY ? note_carried : NULL;
		spec.lives = note_alive;
	}
	cr_grid_start(rates->grid, &spec, cursor);
	bucket_range_from(&rates->range, series,
					  cr_grid_ends(rates->grid).first_time);
	while (cr_grid_next(rates->grid, &bucket))
	{
		/* A step across too many buckets is refused at the first of them. */
		if (bucket.samples == 0)
			bucket_range_to(&rates->range, series,
							cr_grid_ends(rates->grid).next_time);
		CHECK_FOR_INTERRUPTS();
		add_bucket(rates, &bucket, purpose);
		if (purpose == READ_FIGURES)
			add_ordinary_buckets(rates, series);
	}
	cr_grid_finish(rates->grid, verdict);
	if (spec.options.max_gap > 0 && !rates->has_hidden_gap)
		rates->has_hidden_gap = warn_of_hidden_gap(cr_cursor_omissions(cursor),
												   spec.options.max_gap);
	ends = cr_grid_ends(rates->grid);
	if (ends.hidden_fall != CR_NO_SINCE && !rates->has_hidden_fall)
	{
		warn_of_hidden_fall(ends.hidden_fall);
		rates->has_hidden_fall = true;
	}
	bucket_range_to(&rates->range, series, ends.last_time);
	rates->reader->release(rates->reader, cursor);
	return ends;
}

/* Read a series without visiting its buckets. */
static CrGridEnds
skim_series(Rates *rates, const Series *series, CrVerdict *verdict)
{
	CrCursor *cursor = rates->reader->open(rates->reader, series);

	cr_grid_start(rates->grid, metric_specs_find(&rates->specs, series),
				  cursor);
	cr_grid_finish(rates->grid, verdict);
	rates->reader->release(rates->reader, cursor);
	return cr_grid_ends(rates->grid);
}

static bool
is_nullified(Rates *rates, const Series *series, const CrOptions *options)
{
	CrVerdict verdict;

	if (options->mixed != CR_MIXED_NULL)
		return false;
	skim_series(rates, series, &verdict);
	return cr_verdict_outcome(&verdict, options) == CR_NULLIFY;
}

/*
 * Add a series to the sums, and return whether it has any sample at all.  The
 * verdict comes last, so a suspect series, which is rare, is read again.
 */
static bool
add_series(Rates *rates, const Series *series)
{
	const CrOptions *options =
		&metric_specs_find(&rates->specs, series)->options;
	Purpose purpose =
		is_nullified(rates, series, options) ? READ_NULLIFIED : READ_FIGURES;
	CrVerdict verdict;
	CrGridEnds ends = read_series(rates, series, purpose, &verdict);
	CrOutcome outcome;

	if (verdict.finding == CR_FOUND_RETURN)
		skim_series(rates, series, &verdict);
	outcome = cr_verdict_outcome(&verdict, options);
	if (purpose == READ_FIGURES && rates->group->count > 1)
		liveness_add_ends(rates->liveness, series, &ends);
	if (outcome == CR_WARN || outcome == CR_REFUSE)
	{
		char *name = series_name(series);

		report_verdict(&verdict, options, name);
		pfree(name);
		read_series(rates, series, READ_SUSPECT, &verdict);
	}
	return ends.has_samples;
}

static uint64
take_carried(Rates *rates, CrTime bucket)
{
	uint64 covered = 0;
	const Span *span;

	while ((span = span_union_first(rates->carried)) && span->bucket == bucket)
	{
		covered += cr_elapsed(span->from, span->to);
		span_union_pop(rates->carried);
	}
	return covered;
}

/* Fill in the figures of a bucket that has an increase, up to "end". */
static void
find_figures(Rates *rates, const Totals *totals, CrTime end, RatesRow *row)
{
	const RatesQuery *query = rates->query;
	double assumed;
	uint64 alive =
		liveness_measure(rates->liveness, totals->bucket, end, &assumed);
	double rate;

	if (query->method == CR_INTERPOLATE)
		row->covered = alive;
	else if (query->method == CR_CARRY)
		row->covered = take_carried(rates, totals->bucket);
	else
		row->covered = cr_elapsed(totals->bucket, end);
	row->has_increase = true;
	row->increase = checked_figure(totals->increase);
	if (row->covered == 0)
		return;
	row->rate =
		checked_figure(cr_rate(row->increase, row->covered, query->per));
	if (rates->group->count == 1)
		return;

	/* Under CR_CARRY, a bucket may have only steps that end as it begins. */
	if (alive > 0)
		rate = cr_rate(totals->weighted + assumed, alive, query->per);
	else
		rate = cr_rate(totals->final_speed +
						   liveness_assumed_speed(
							   rates->liveness,
							   Max(totals->bucket, rates->specs.specs->since)),
					   CR_SECOND, query->per);

	/* Series on one clock keep the plain quotient, which is rounded less. */
	if (fabs(checked_figure(rate) - row->rate) > ROUNDING * fabs(row->rate))
		row->rate = rate;
}

static inline RatesRow
make_row(Rates *rates, const Totals *totals)
{
	RatesRow row = {.bucket = totals->bucket,
					.samples = totals->samples,
					.resets = totals->resets,
					.discarded = totals->discarded,
					.series = totals->series,
					.suspect = totals->suspect};

	if (totals->has_increase)
		find_figures(rates, totals, bucket_end(rates, totals->bucket), &row);
	return row;
}

static void
put_next_row(Rates *rates, RatesRow row)
{
	CHECK_FOR_INTERRUPTS();
	row.labels = rates->labels;
	rates->receive(rates->arg, &row);
	rates->next_row = calendar_next(rates->query->buckets.calendar, row.bucket);
}

static void
put_row(Rates *rates, RatesRow row)
{
	while (rates->next_row < row.bucket)
		put_next_row(rates, (RatesRow){rates->next_row});
	put_next_row(rates, row);
}

/*
 * A group has a row for every bucket from the first that any of its series
 * would have in counter_buckets to the last.
 */
static void
put_rows(Rates *rates)
{
	MemoryContext caller = MemoryContextSwitchTo(rates->group_context);
	const Totals *totals;
	const RatesRow *row;

	rates->labels = group_reader_labels(rates->groups);
	MemoryContextSwitchTo(caller);
	rates->next_row = bucket_start(rates, rates->range.first.time);
	while ((totals = bucket_sums_next(rates->sums)) != NULL)
		put_row(rates, make_row(rates, totals));
	while ((row = bucket_sums_next(rates->rows)) != NULL)
		put_row(rates, *row);
	while (rates->next_row <= rates->range.last.time)
		put_next_row(rates, (RatesRow){rates->next_row});
}

/* Return whether any of the group's series has a sample. */
static bool
add_group(Rates *rates)
{
	bool any = false;

	span_union_clear(rates->carried);
	liveness_clear(rates->liveness);
	for (int i = 0; i < rates->group->count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		any |= add_series(rates, rates->group->series[i]);
	}
	return any;
}

/* Take the ends of the range that were not given from the group's series. */
static void
find_range(Rates *rates)
{
	for (int i = 0; i < rates->group->count; i++)
	{
		const Series *series = rates->group->series[i];
		CrVerdict verdict;
		CrGridEnds ends = skim_series(rates, series, &verdict);

		bucket_range_from(&rates->range, series, ends.first_time);
		bucket_range_to(&rates->range, series, ends.last_time);
	}
}

/* add_group under "lookback".  It leaves finished rows in place of sums. */
static bool
add_windows(Rates *rates)
{
	const BucketQuery *query = &rates->query->buckets;
	MemoryContext caller;
	const Totals *totals;
	bool any = false;

	if (query->since == DT_NOBEGIN || query->until == DT_NOEND)
		find_range(rates);
	if (rates->range.first.time == DT_NOEND)
		return false;
	caller = MemoryContextSwitchTo(rates->group_context);
	rates->windows =
		windows_create(query, rates->range.first.time, rates->range.last.time);
	MemoryContextSwitchTo(caller);

	while (windows_next_pass(rates->windows))
	{
		any |= add_group(rates);
		while ((totals = bucket_sums_next(rates->sums)) != NULL)
		{
			RatesRow row = make_row(rates, totals);

			if (windows_bucket(rates->windows, totals->bucket, &row.bucket))
				*(RatesRow *) bucket_sums_entry(rates->rows, row.bucket) = row;
		}
	}
	rates->windows = NULL;
	return any;
}

static void
run_group(Rates *rates)
{
	bool any;

	rates->range = rates->given_range;
	any =
		rates->query->buckets.lookback ? add_windows(rates) : add_group(rates);

	/* Unlike a stream, a relation has no series without a sample. */
	any |= rates->query->buckets.source->stream == NULL;
	if (any && rates->range.first.time != DT_NOEND)
		put_rows(rates);
	MemoryContextReset(rates->group_context);
}

static MetricSpecs
make_specs(Rates *rates)
{
	const BucketQuery *buckets = &rates->query->buckets;
	CrGridSpec spec = {.options.mixed = CR_MIXED_TIES,
					   .method = rates->query->method,
					   .since = buckets->since,
					   .until = buckets->until,
					   .skip_empty = true,
					   .bucket_start = bucket_start,
					   .bucket_end = bucket_end,
					   .arg = rates};

	if (buckets->lookback && buckets->since < buckets->until)
	{
		spec.since = windows_since(buckets);

		/* That method never clips a window, which may begin after "until". */
		if (spec.method == CR_PROMETHEUS && spec.until != CR_NO_UNTIL)
			spec.until = bucket_end(rates, spec.until - 1);
	}
	return metric_specs_make(buckets, &spec, rates->query->options);
}

static void
warn_of_lost_detail(const Rates *rates)
{
	const Downsampled *downsampled = group_reader_downsampled(rates->groups);
	bool has_max_gap = false;

	if (downsampled->count == 0)
		return;
	for (int i = 0; i < rates->specs.count; i++)
		has_max_gap |= rates->specs.specs[i].options.max_gap > 0;
	if (rates->query->method == CR_PROMETHEUS)
		warn_of_downsampling(
			downsampled, downsampled->runs,
			"method prometheus is not exact for downsampled time",
			"Use the method interpolate or carry.");
	if (has_max_gap && rates->query->buckets.source->stream == NULL)
		warn_of_downsampling(
			downsampled, downsampled->runs,
			"max_gap takes downsampled steps for gaps when a stream is read through a view",
			"Name the stream itself, or use a max_gap above that width.");
}

static void
warn_of_uneven_samples(const Rates *rates)
{
	if (rates->query->method == CR_PROMETHEUS &&
		group_reader_has_replicas(rates->groups))
		ereport(
			WARNING,
			(errmsg("method prometheus is not exact for several replicas"),
			 errdetail(
				 "Where one takes over from another, the samples are unevenly spaced, which misleads the extrapolation."),
			 errhint(
				 "Use the method interpolate or carry, or select one replica.")));
}

void
rates_run(const RatesQuery *query, RatesReceiver receive, void *arg)
{
	const BucketQuery *buckets = &query->buckets;
	Rates rates = {query, receive, arg};
	SampleRequest request;

	rates.specs = make_specs(&rates);
	if (buckets->since >= buckets->until)
		return;
	rates.given_range =
		bucket_range_make(buckets->since, buckets->until, buckets->width);
	request = metric_specs_request(&rates.specs);
	rates.groups = group_reader_begin(buckets, &request);
	if (rates.groups == NULL)
		return;
	refuse_gauges(buckets->source, group_reader_series(rates.groups));
	warn_of_lost_detail(&rates);
	warn_of_uneven_samples(&rates);
	for (int i = 0; i < rates.specs.count; i++)
	{
		rates.specs.specs[i].kind = cr_kind_of(buckets->source->value_type);
		rates.specs.specs[i].is_signed =
			buckets->source->value_type == CR_SIGNED;
	}

	rates.reader =
		group_reader_read(rates.groups, request.since, request.until, true);
	rates.grid = cr_grid_create();
	rates.sums = bucket_sums_create(sizeof(Totals), combine_totals, NULL);
	rates.rows = bucket_sums_create(sizeof(RatesRow), NULL, NULL);
	rates.liveness =
		liveness_begin(buckets->source, rates.groups, &request, &rates.specs);
	rates.carried = span_union_create();
	rates.group_context = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate group", ALLOCSET_DEFAULT_SIZES);
	while ((rates.group = group_reader_next(rates.groups)) != NULL)
		run_group(&rates);
	span_union_clear(rates.carried);
	liveness_end(rates.liveness);
	rates.reader->end(rates.reader);
}
