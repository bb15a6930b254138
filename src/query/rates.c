/*
 * rates.c
 *	  Each series' buckets, summed over groups of labels.
 *
 * Groups are worked out and returned one after another, so memory does not
 * depend on their number.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "glue/report.h"
#include "query/bucket_sums.h"
#include "query/label_filter.h"
#include "query/label_groups.h"
#include "query/rates.h"

/* What a pass over a series adds to the buckets in which it has a part. */
typedef enum Pass
{
	PASS_FIGURES,
	PASS_SUSPECT,  /* after PASS_FIGURES: that it is suspect */
	PASS_NULLIFIED /* instead of it: that it is there, and suspect */
} Pass;

typedef struct Covered
{
	CrTime from;
	CrTime to;
} Covered;

typedef struct Rates
{
	CrGridSpec spec;
	const RatesQuery *query;
	Reader *reader;
	CrGrid *grid;
	BucketSums *sums;

	/* What the grid has told of the bucket that it is working out. */
	Covered *covered;
	size_t covered_count;
	size_t covered_capacity;

	RatesReceiver receive;
	void *arg;
	MemoryContext group_context;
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
note_covered(void *arg, CrTime from, CrTime to)
{
	Rates *rates = arg;

	if (rates->covered_count == rates->covered_capacity)
	{
		rates->covered_capacity *= 2;
		rates->covered = repalloc_huge(rates->covered, rates->covered_capacity *
														   sizeof(Covered));
	}
	rates->covered[rates->covered_count++] = (Covered){from, to};
}

static void
add_bucket(Rates *rates, const CrBucket *bucket, Pass pass)
{
	bool present =
		bucket->samples > 0 || bucket->covered > 0 || bucket->discarded > 0;
	PartialSum share = {bucket->start, NOTHING_COVERED, NOTHING_COVERED};

	share.series = present && pass != PASS_SUSPECT;
	share.suspect = present && pass != PASS_FIGURES;
	if (pass == PASS_FIGURES)
	{
		share.increase = bucket->covered > 0 ? bucket->increase : 0;
		share.samples = bucket->samples;
		share.resets = bucket->resets;
		share.discarded = bucket->discarded;
	}
	if (pass != PASS_FIGURES || rates->covered_count == 0)
	{
		bucket_sums_add(rates->sums, &share);
		return;
	}

	/* The figures go with the first stretch. */
	for (size_t i = 0; i < rates->covered_count; i++)
	{
		share.from = rates->covered[i].from;
		share.to = rates->covered[i].to;
		bucket_sums_add(rates->sums, &share);
		share = (PartialSum){bucket->start};
	}
}

/* Return whether the series gave any bucket. */
static bool
run_pass(Rates *rates, const Series *series, Pass pass, CrVerdict *verdict)
{
	CrCursor *cursor = reader_open(rates->reader, series->id);
	CrBucket bucket;
	bool any = false;

	cr_grid_start(rates->grid, &rates->spec, cursor);
	for (rates->covered_count = 0; cr_grid_next(rates->grid, &bucket);
		 rates->covered_count = 0)
	{
		CHECK_FOR_INTERRUPTS();
		add_bucket(rates, &bucket, pass);
		any = true;
	}
	cr_grid_finish(rates->grid, verdict);
	reader_release(rates->reader, cursor);
	return any;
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
	bool any = run_pass(rates, series, pass, &verdict);
	CrOutcome outcome = cr_verdict_outcome(&verdict, options);

	if (outcome == CR_WARN || outcome == CR_REFUSE)
	{
		char *name = series_name(series);

		report_verdict(&verdict, options, name);
		pfree(name);
		run_pass(rates, series, PASS_SUSPECT, &verdict);
	}
	return any || series_has_samples(rates->reader, series->id);
}

static void
put_row(Rates *rates, Jsonb *labels, const PartialSum *total, uint64 covered)
{
	RatesRow row = {labels,
					total->bucket,
					covered,
					.samples = total->samples,
					.resets = total->resets,
					.discarded = total->discarded,
					.series = total->series,
					.suspect = total->suspect};

	CHECK_FOR_INTERRUPTS();
	if (covered > 0)
	{
		row.increase = checked_figure(total->increase);
		row.rate = checked_figure(
			cr_rate(total->increase, covered, rates->query->per));
	}
	rates->receive(rates->arg, &row);
}

/* Return empty buckets, from the one that starts at "start" up to "end". */
static void
put_empty_rows(Rates *rates, Jsonb *labels, CrTime start, CrTime end)
{
	for (; start < end; start = bucket_end(rates, start))
		put_row(rates, labels, &(PartialSum){start}, 0);
}

/*
 * A group has a row for every bucket from the first that any of its series
 * would have in counter_buckets to the last.
 */
static void
put_group(Rates *rates, const SeriesGroup *group)
{
	const CrGridSpec *spec = &rates->spec;
	CrTime next = DT_NOEND;
	bool any = false;
	PartialSum total;
	uint64 covered;
	MemoryContext caller;
	Jsonb *labels;

	for (int i = 0; i < group->count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		any |= add_series(rates, group->series[i]);
	}
	if (!any)
		return;

	MemoryContextReset(rates->group_context);
	caller = MemoryContextSwitchTo(rates->group_context);
	labels = label_groups_labels(group, rates->query->group_by);
	MemoryContextSwitchTo(caller);

	if (spec->skip_empty)
		next = bucket_start(rates, spec->since);
	while (bucket_sums_next(rates->sums, &total, &covered))
	{
		put_empty_rows(rates, labels, next, total.bucket);
		put_row(rates, labels, &total, covered);
		next = bucket_end(rates, total.bucket);
	}
	if (spec->skip_empty)
		put_empty_rows(rates, labels, next, spec->until);
}

void
rates_run(const RatesQuery *query, RatesReceiver receive, void *arg)
{
	Rates rates = {.query = query, .receive = receive, .arg = arg};
	SeriesQuery selection = {query->stream, query->snapshot,
							 .neighbours = true};
	List *series;
	SeriesGroups *groups;
	const SeriesGroup *group;

	if (query->since >= query->until)
		return;

	/* Between given ends, the empty buckets are known without the series. */
	rates.spec = (CrGridSpec){.kind = query->stream->kind,
							  .options = query->options,
							  .method = query->method,
							  .since = query->since,
							  .until = query->until,
							  .skip_empty = query->since != CR_NO_SINCE &&
											query->until != CR_NO_UNTIL,
							  .bucket_start = bucket_start,
							  .bucket_end = bucket_end,
							  .covers = note_covered,
							  .arg = &rates};
	cr_grid_range(&rates.spec, &selection.since, &selection.until);
	label_filter_apply(&selection, query->metric, query->matches);
	series = series_select(&selection);
	if (series == NIL)
		return;

	rates.grid = cr_grid_create();
	rates.sums = bucket_sums_create();
	rates.covered_capacity = 16;
	rates.covered = palloc(rates.covered_capacity * sizeof(Covered));
	rates.group_context = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate group", ALLOCSET_DEFAULT_SIZES);
	groups = label_groups_begin(series, query->group_by);
	rates.reader = series_read(&selection, series);
	while ((group = series_groups_next(groups)) != NULL)
		put_group(&rates, group);
	series_groups_end(groups);
	reader_end(rates.reader);
}
