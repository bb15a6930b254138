/*
 * rates.c
 *	  counter_rate.rates: each series' buckets, summed over groups of labels.
 *
 * Groups are worked out and returned one after another, so memory does not
 * depend on their number.
 */
#include "postgres.h"

#include "catalog/objectaddress.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"
#include "utils/tuplestore.h"

#include "glue/calendar.h"
#include "glue/options.h"
#include "glue/report.h"
#include "query/bucket_sums.h"
#include "query/label_groups.h"
#include "query/series.h"

enum
{
	ARG_STREAM,
	ARG_METRIC,
	ARG_WIDTH,
	ARG_SINCE,
	ARG_UNTIL,
	ARG_GROUP_BY,
	ARG_FILTER,
	ARG_METHOD,
	ARG_PER,
	ARG_TIMEZONE,
	ARG_OPTIONS
};

enum
{
	OUT_BUCKET,
	OUT_LABELS,
	OUT_INCREASE,
	OUT_RATE,
	OUT_COVERED,
	OUT_SAMPLES,
	OUT_RESETS,
	OUT_DISCARDED,
	OUT_SERIES,
	OUT_SUSPECT,
	OUT_COUNT
};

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
	Calendar *calendar;
	int64 per;
	Reader *reader;
	CrGrid *grid;
	BucketSums *sums;

	/* What the grid has told of the bucket that it is working out. */
	Covered *covered;
	size_t covered_count;
	size_t covered_capacity;

	ReturnSetInfo *result;
	MemoryContext row_context;
} Rates;

static CrTime
bucket_start(void *rates, CrTime time)
{
	return calendar_bucket(((Rates *) rates)->calendar, time);
}

static CrTime
bucket_end(void *rates, CrTime time)
{
	return calendar_next(((Rates *) rates)->calendar, time);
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
	Share share = {bucket->start, NOTHING_COVERED, NOTHING_COVERED};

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
		share = (Share){bucket->start};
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
		char *name = psprintf("%s %s", text_to_cstring(series->metric),
							  JsonbToCString(NULL, &series->labels->root, 0));

		report_verdict(&verdict, options, name);
		pfree(name);
		run_pass(rates, series, PASS_SUSPECT, &verdict);
	}
	return any || series_has_samples(rates->reader, series);
}

static void
put_row(Rates *rates, const LabelGroup *group, const Share *total,
		uint64 covered)
{
	MemoryContext caller = MemoryContextSwitchTo(rates->row_context);
	Datum values[OUT_COUNT] = {
		[OUT_BUCKET] = TimestampTzGetDatum(total->bucket),
		[OUT_LABELS] = PointerGetDatum(group->labels),
		[OUT_COVERED] = IntervalPGetDatum(covered_to_interval(covered)),
		[OUT_SAMPLES] = Int64GetDatum(total->samples),
		[OUT_RESETS] = Int64GetDatum(total->resets),
		[OUT_DISCARDED] = Int64GetDatum(total->discarded),
		[OUT_SERIES] = Int64GetDatum(total->series),
		[OUT_SUSPECT] = Int64GetDatum(total->suspect),
	};
	bool nulls[OUT_COUNT] = {
		[OUT_INCREASE] = covered == 0, [OUT_RATE] = covered == 0};

	CHECK_FOR_INTERRUPTS();
	if (covered > 0)
	{
		values[OUT_INCREASE] = Float8GetDatum(checked_figure(total->increase));
		values[OUT_RATE] = Float8GetDatum(
			checked_figure(cr_rate(total->increase, covered, rates->per)));
	}
	tuplestore_putvalues(rates->result->setResult, rates->result->setDesc,
						 values, nulls);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(rates->row_context);
}

/* Return empty buckets, from the one that starts at "start" up to "end". */
static void
put_empty_rows(Rates *rates, const LabelGroup *group, CrTime start, CrTime end)
{
	for (; start < end; start = bucket_end(rates, start))
		put_row(rates, group, &(Share){start}, 0);
}

/*
 * A group has a row for every bucket from the first that any of its series
 * would have in counter_buckets to the last.
 */
static void
put_group(Rates *rates, const LabelGroup *group)
{
	const CrGridSpec *spec = &rates->spec;
	CrTime next = DT_NOEND;
	bool any = false;
	Share total;
	uint64 covered;
	ListCell *cell;

	foreach (cell, group->series)
	{
		CHECK_FOR_INTERRUPTS();
		any |= add_series(rates, lfirst(cell));
	}
	if (!any)
		return;

	if (spec->skip_empty)
		next = bucket_start(rates, spec->since);
	while (bucket_sums_next(rates->sums, &total, &covered))
	{
		put_empty_rows(rates, group, next, total.bucket);
		put_row(rates, group, &total, covered);
		next = bucket_end(rates, total.bucket);
	}
	if (spec->skip_empty)
		put_empty_rows(rates, group, next, spec->until);
}

/* A grant on every column is as good as one on the relation. */
static Stream *
open_for_select(Oid relid)
{
	Stream *stream = stream_open(relid, AccessShareLock, false);

	if (pg_class_aclcheck(relid, GetUserId(), ACL_SELECT) != ACLCHECK_OK &&
		pg_attribute_aclcheck_all(relid, GetUserId(), ACL_SELECT,
								  ACLMASK_ALL) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FOREIGN_TABLE, stream->name);
	return stream;
}

static char *
text_or_null(FunctionCallInfo fcinfo, int number)
{
	return PG_ARGISNULL(number) ? NULL
								: TextDatumGetCString(PG_GETARG_DATUM(number));
}

/* As in counter_buckets, NULL for an optional argument means its default. */
static void
read_arguments(Rates *rates, FunctionCallInfo fcinfo, const Stream *stream,
			   const char *metric)
{
	CrGridSpec *spec = &rates->spec;

	*spec = (CrGridSpec){.kind = stream->kind,
						 .options = {.mixed = CR_MIXED_TIES},
						 .method = CR_INTERPOLATE,
						 .since = CR_NO_SINCE,
						 .until = CR_NO_UNTIL,
						 .bucket_start = bucket_start,
						 .bucket_end = bucket_end,
						 .covers = note_covered,
						 .arg = rates};
	if (!PG_ARGISNULL(ARG_SINCE))
		spec->since = PG_GETARG_TIMESTAMPTZ(ARG_SINCE);
	if (!PG_ARGISNULL(ARG_UNTIL))
		spec->until = PG_GETARG_TIMESTAMPTZ(ARG_UNTIL);
	if (!PG_ARGISNULL(ARG_METHOD))
		spec->method = method_from_text(text_or_null(fcinfo, ARG_METHOD));
	options_apply(&spec->options, settings_options(&stream->settings, metric));
	if (!PG_ARGISNULL(ARG_OPTIONS))
		options_apply(&spec->options, text_or_null(fcinfo, ARG_OPTIONS));
	rates->per = PG_ARGISNULL(ARG_PER)
					 ? USECS_PER_SEC
					 : per_from_interval(PG_GETARG_INTERVAL_P(ARG_PER));
	rates->calendar = calendar_create(PG_GETARG_INTERVAL_P(ARG_WIDTH),
									  text_or_null(fcinfo, ARG_TIMEZONE), NULL);

	/* Between given ends, the empty buckets are known without the series. */
	spec->skip_empty = spec->since != CR_NO_SINCE && spec->until != CR_NO_UNTIL;
}

PG_FUNCTION_INFO_V1(counter_rate_rates);
Datum
counter_rate_rates(PG_FUNCTION_ARGS)
{
	Rates rates = {.result = (ReturnSetInfo *) fcinfo->resultinfo};
	char *metric = text_or_null(fcinfo, ARG_METRIC);
	Stream *stream;
	List *series;
	List *groups;
	CrTime since;
	CrTime until;
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	if (PG_ARGISNULL(ARG_STREAM) || metric == NULL || PG_ARGISNULL(ARG_WIDTH))
		return (Datum) 0;
	stream = open_for_select(PG_GETARG_OID(ARG_STREAM));
	read_arguments(&rates, fcinfo, stream, metric);
	series = label_groups_find(
		stream, GetActiveSnapshot(), metric,
		PG_ARGISNULL(ARG_FILTER) ? NULL : PG_GETARG_JSONB_P(ARG_FILTER));
	groups =
		label_groups_form(series, PG_ARGISNULL(ARG_GROUP_BY)
									  ? NULL
									  : PG_GETARG_ARRAYTYPE_P(ARG_GROUP_BY));
	if (groups == NIL || rates.spec.since >= rates.spec.until)
		return (Datum) 0;

	cr_grid_range(&rates.spec, &since, &until);
	rates.reader =
		reader_begin(stream, GetActiveSnapshot(), series, since, until, true);
	rates.grid = cr_grid_create();
	rates.sums = bucket_sums_create();
	rates.covered_capacity = 16;
	rates.covered = palloc(rates.covered_capacity * sizeof(Covered));
	rates.row_context = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate rates", ALLOCSET_SMALL_SIZES);
	foreach (cell, groups)
		put_group(&rates, lfirst(cell));
	reader_end(rates.reader);
	return (Datum) 0;
}
