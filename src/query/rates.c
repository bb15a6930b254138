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
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "glue/report.h"
#include "query/bucket_range.h"
#include "query/bucket_sums.h"
#include "query/label_filter.h"
#include "query/label_groups.h"
#include "query/liveness.h"
#include "query/rates.h"
#include "query/span_union.h"
#include "query/unknown_names.h"

/* Two ways to one rate may differ by this share of it, from rounding alone. */
#define ROUNDING 1e-13

/* What a pass over a series adds to the buckets in which it has a part. */
typedef enum Pass
{
	PASS_FIGURES,
	PASS_SUSPECT,  /* after PASS_FIGURES: that it is suspect */
	PASS_NULLIFIED /* instead of it: that it is there, and suspect */
} Pass;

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
	CrGridSpec spec;
	CrGrid *grid;
	Reader *reader;
	BucketRange given_range;

	/* The current group. */
	MemoryContext group_context;
	const SeriesGroup *group;
	BucketRange range;
	BucketSums *sums; /* of Totals */
	Liveness *liveness;
	SpanUnion *carried; /* the covered time, under CR_CARRY */
	Jsonb *labels;
} Rates;

static CrTime
bucket_start(void *rates, CrTime time)
{
	return calendar_bucket(((Rates *) rates)->query->calendar, time);
}

static CrTime
bucket_end(void *rates, CrTime time)
{
	return calendar_next(((Rates *) rates)->query->calendar, time);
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
add_bucket(Rates *rates, const CrBucket *bucket, Pass pass)
{
	Totals *totals = bucket_sums_entry(rates->sums, bucket->start);
	bool present = bucket->samples > 0 || bucket->covered > 0;

	totals->series += present && pass != PASS_SUSPECT;
	if (pass != PASS_FIGURES)
	{
		totals->suspect += present;
		return;
	}
	totals->weighted += bucket->weighted;
	totals->samples += bucket->samples;
	totals->resets += bucket->resets;
	totals->discarded += bucket->discarded;
	if (bucket->covered == 0)
		return;
	totals->has_increase = true;
	totals->increase += bucket->increase;
	if (bucket->alive == 0)
		totals->final_speed +=
			cr_rate(bucket->increase, bucket->covered, CR_SECOND);
}

static CrGridEnds
run_pass(Rates *rates, const Series *series, Pass pass, CrVerdict *verdict)
{
	CrCursor *cursor = reader_open(rates->reader, series->id);
	CrGridSpec spec = rates->spec;
	CrBucket bucket;
	CrGridEnds ends;

	if (pass == PASS_FIGURES)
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
		add_bucket(rates, &bucket, pass);
	}
	cr_grid_finish(rates->grid, verdict);
	ends = cr_grid_ends(rates->grid);
	bucket_range_to(&rates->range, series, ends.last_time);
	reader_release(rates->reader, cursor);
	return ends;
}

static bool
is_nullified(Rates *rates, const Series *series)
{
	CrCursor *cursor;
	CrVerdict verdict;

	if (rates->spec.options.mixed != CR_MIXED_NULL)
		return false;
	cursor = reader_open(rates->reader, series->id);
	cr_grid_start(rates->grid, &rates->spec, cursor);
	cr_grid_finish(rates->grid, &verdict);
	reader_release(rates->reader, cursor);
	return cr_verdict_outcome(&verdict, &rates->spec.options) == CR_NULLIFY;
}

/*
 * Add a series to the sums, and return whether it has any sample at all.  The
 * verdict comes last, so a suspect series, which is rare, is read twice.
 */
static bool
add_series(Rates *rates, const Series *series)
{
	const CrOptions *options = &rates->spec.options;
	Pass pass = is_nullified(rates, series) ? PASS_NULLIFIED : PASS_FIGURES;
	CrVerdict verdict;
	CrGridEnds ends = run_pass(rates, series, pass, &verdict);
	CrOutcome outcome = cr_verdict_outcome(&verdict, options);

	if (pass == PASS_FIGURES && rates->group->count > 1)
		liveness_add_ends(rates->liveness, series, &ends);
	if (outcome == CR_WARN || outcome == CR_REFUSE)
	{
		char *name = series_name(series);

		report_verdict(&verdict, options, name);
		pfree(name);
		run_pass(rates, series, PASS_SUSPECT, &verdict);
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
		covered += cr_duration(span->from, span->to);
		span_union_pop(rates->carried);
	}
	return covered;
}

/* Fill in the figures of a bucket, up to "end", in which there is an increase.
 */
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
		row->covered = cr_duration(totals->bucket, end);
	row->increase = checked_figure(totals->increase);
	row->rate =
		checked_figure(cr_rate(row->increase, row->covered, query->per));
	if (rates->group->count == 1)
		return;

	/* Under CR_CARRY, a bucket may have only steps that end as it begins. */
	if (alive > 0)
		rate = cr_rate(totals->weighted + assumed, alive, query->per);
	else
		rate =
			cr_rate(totals->final_speed +
						liveness_assumed_speed(
							rates->liveness, Max(totals->bucket, query->since)),
					CR_SECOND, query->per);

	/* Series on one clock keep the plain quotient, which is rounded less. */
	if (fabs(checked_figure(rate) - row->rate) > ROUNDING * fabs(row->rate))
		row->rate = rate;
}

/* Return the end of the bucket. */
static CrTime
put_row(Rates *rates, const Totals *totals)
{
	CrTime end = bucket_end(rates, totals->bucket);
	RatesRow row = {.labels = rates->labels,
					.bucket = totals->bucket,
					.samples = totals->samples,
					.resets = totals->resets,
					.discarded = totals->discarded,
					.series = totals->series,
					.suspect = totals->suspect};

	CHECK_FOR_INTERRUPTS();
	if (totals->has_increase)
		find_figures(rates, totals, end, &row);
	rates->receive(rates->arg, &row);
	return end;
}

/*
 * A group has a row for every bucket from the first that any of its series
 * would have in counter_buckets to the last.
 */
static void
put_rows(Rates *rates)
{
	CrTime next = bucket_start(rates, rates->range.first.time);
	MemoryContext caller = MemoryContextSwitchTo(rates->group_context);
	const Totals *totals;

	rates->labels = label_groups_labels(rates->group, rates->query->group_by);
	MemoryContextSwitchTo(caller);
	while ((totals = bucket_sums_next(rates->sums)) != NULL)
	{
		while (next < totals->bucket)
			next = put_row(rates, &(Totals){next});
		next = put_row(rates, totals);
	}
	while (next <= rates->range.last.time)
		next = put_row(rates, &(Totals){next});
}

static void
run_group(Rates *rates)
{
	bool any = false;

	rates->range = rates->given_range;
	for (int i = 0; i < rates->group->count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		any |= add_series(rates, rates->group->series[i]);
	}
	if (any && rates->range.first.time != DT_NOEND)
		put_rows(rates);
	span_union_clear(rates->carried);
	liveness_clear(rates->liveness);
	MemoryContextReset(rates->group_context);
}

void
rates_run(const RatesQuery *query, RatesReceiver receive, void *arg)
{
	Rates rates = {query, receive, arg};
	SeriesQuery selection = {query->stream, query->snapshot,
							 .neighbours = true};
	List *series;
	SeriesGroups *groups;

	if (query->since >= query->until)
		return;
	rates.given_range =
		bucket_range_make(query->since, query->until, query->width);
	rates.spec = (CrGridSpec){.kind = query->stream->kind,
							  .is_signed = query->stream->value_type == INT8OID,
							  .options = query->options,
							  .method = query->method,
							  .since = query->since,
							  .until = query->until,
							  .skip_empty = true,
							  .bucket_start = bucket_start,
							  .bucket_end = bucket_end,
							  .arg = &rates};
	cr_grid_range(&rates.spec, &selection.since, &selection.until);
	label_filter_apply(&selection, query->metric, query->matches);
	series = series_select(&selection);
	warn_of_unknown_names(
		&selection, series, query->metric,
		list_concat(label_filter_names(query->matches), query->group_by));
	if (series == NIL)
		return;

	groups = label_groups_begin(series, query->group_by);
	rates.reader = series_read(&selection, series);
	rates.grid = cr_grid_create();
	rates.sums = bucket_sums_create(sizeof(Totals), combine_totals, NULL);
	rates.liveness = liveness_begin(&selection, series, &rates.spec);
	rates.carried = span_union_create();
	rates.group_context = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate group", ALLOCSET_DEFAULT_SIZES);
	while ((rates.group = series_groups_next(groups)) != NULL)
		run_group(&rates);
	liveness_end(rates.liveness);
	series_groups_end(groups);
	reader_end(rates.reader);
}
