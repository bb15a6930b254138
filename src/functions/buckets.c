/*
 * buckets.c
 *	  counter_buckets: a series' figures for every bucket of a calendar.
 *
 * Rows are made one at a time, so their number costs no memory here.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "core/counter/grid.h"
#include "glue/calendar.h"
#include "glue/options.h"
#include "glue/report.h"
#include "glue/series.h"

PG_FUNCTION_INFO_V1(counter_rate_buckets);

enum
{
	ARG_SERIES,
	ARG_WIDTH,
	ARG_METHOD,
	ARG_PER,
	ARG_SINCE,
	ARG_UNTIL,
	ARG_TIMEZONE,
	ARG_ORIGIN,
	ARG_OPTIONS
};

enum
{
	COLUMN_BUCKET,
	COLUMN_INCREASE,
	COLUMN_RATE,
	COLUMN_COVERED,
	COLUMN_SAMPLES,
	COLUMN_RESETS,
	COLUMN_DISCARDED,
	COLUMN_COUNT
};

typedef struct Buckets
{
	CrGrid *grid;
	int64 per;
	bool nullified;
} Buckets;

static CrTime
bucket_start(void *calendar, CrTime time)
{
	return calendar_bucket(calendar, time);
}

static CrTime
bucket_end(void *calendar, CrTime time)
{
	return calendar_next(calendar, time);
}

/* NULL, which leaves an argument out, means its default. */
static const char *
text_argument(FunctionCallInfo fcinfo, int number, const char *otherwise)
{
	return PG_ARGISNULL(number) ? otherwise
								: text_to_cstring(PG_GETARG_TEXT_PP(number));
}

static CrGridSpec
read_spec(FunctionCallInfo fcinfo)
{
	TimestampTz origin = PG_GETARG_TIMESTAMPTZ(ARG_ORIGIN);
	CrGridSpec spec = {
		.method =
			method_from_text(text_argument(fcinfo, ARG_METHOD, "interpolate")),
		.since = PG_ARGISNULL(ARG_SINCE) ? CR_NO_SINCE
										 : PG_GETARG_TIMESTAMPTZ(ARG_SINCE),
		.until = PG_ARGISNULL(ARG_UNTIL) ? CR_NO_UNTIL
										 : PG_GETARG_TIMESTAMPTZ(ARG_UNTIL),
		.bucket_start = bucket_start,
		.bucket_end = bucket_end,
		.arg = calendar_create(PG_GETARG_INTERVAL_P(ARG_WIDTH),
							   text_argument(fcinfo, ARG_TIMEZONE, NULL),
							   PG_ARGISNULL(ARG_ORIGIN) ? NULL : &origin),
	};

	options_apply_to_grid(&spec, text_argument(fcinfo, ARG_OPTIONS, ""));
	return spec;
}

/* Return NULL if there are no rows. */
static Buckets *
begin_buckets(FunctionCallInfo fcinfo)
{
	Buckets *buckets = palloc(sizeof(Buckets));
	CrGridSpec spec;
	CrBytes bytes;
	CrCursor *cursor;
	CrTime since;
	CrTime until;
	CrVerdict verdict;

	if (PG_ARGISNULL(ARG_WIDTH))
		return NULL;
	spec = read_spec(fcinfo);
	buckets->per = PG_ARGISNULL(ARG_PER)
					   ? USECS_PER_SEC
					   : per_from_interval(PG_GETARG_INTERVAL_P(ARG_PER));
	if (PG_ARGISNULL(ARG_SERIES) || spec.since >= spec.until)
		return NULL;

	spec.kind = series_datum_info(PG_GETARG_DATUM(ARG_SERIES)).kind;
	bytes = series_datum_bytes(PG_GETARG_DATUM(ARG_SERIES));
	cursor = cr_cursor_create(spec.kind);
	buckets->grid = cr_grid_create();
	cr_grid_range(&spec, &since, &until);

	/* The verdict bears on the first row, so it takes a pass of its own. */
	cr_cursor_reset(cursor, since, until, true);
	cr_cursor_add_bytes(cursor, bytes.data, bytes.size);
	cr_grid_start(buckets->grid, &spec, cursor);
	cr_grid_finish(buckets->grid, &verdict);
	buckets->nullified = !report_verdict(&verdict, &spec.options, NULL);

	cr_cursor_reset(cursor, since, until, true);
	cr_cursor_add_bytes(cursor, bytes.data, bytes.size);
	cr_grid_start(buckets->grid, &spec, cursor);
	return buckets;
}

static Datum
make_row(const Buckets *buckets, const CrBucket *bucket, TupleDesc descriptor)
{
	Datum values[COLUMN_COUNT] = {
		[COLUMN_BUCKET] = TimestampTzGetDatum(bucket->start),
		[COLUMN_COVERED] =
			IntervalPGetDatum(covered_to_interval(bucket->covered)),
		[COLUMN_SAMPLES] = Int64GetDatum(bucket->samples),
		[COLUMN_RESETS] = Int64GetDatum(bucket->resets),
		[COLUMN_DISCARDED] = Int64GetDatum(bucket->discarded),
	};
	bool nulls[COLUMN_COUNT] = {0};

	if (buckets->nullified)
		memset(nulls + COLUMN_INCREASE, true, COLUMN_COUNT - COLUMN_INCREASE);
	else if (bucket->covered == 0)
	{
		values[COLUMN_INCREASE] = Float8GetDatum(bucket->increase);
		nulls[COLUMN_INCREASE] = !bucket->born;
		nulls[COLUMN_RATE] = true;
	}
	else
	{
		values[COLUMN_INCREASE] =
			Float8GetDatum(checked_figure(bucket->increase));
		values[COLUMN_RATE] = Float8GetDatum(checked_figure(
			cr_rate(bucket->increase, bucket->covered, buckets->per)));
	}
	return HeapTupleGetDatum(heap_form_tuple(descriptor, values, nulls));
}

Datum
counter_rate_buckets(PG_FUNCTION_ARGS)
{
	FuncCallContext *call =
		SRF_IS_FIRSTCALL() ? SRF_FIRSTCALL_INIT() : SRF_PERCALL_SETUP();
	MemoryContext caller = MemoryContextSwitchTo(call->multi_call_memory_ctx);
	Buckets *buckets;
	CrBucket bucket;
	bool found;

	if (call->call_cntr == 0)
	{
		if (get_call_result_type(fcinfo, NULL, &call->tuple_desc) !=
			TYPEFUNC_COMPOSITE)
			elog(ERROR, "return type must be a row type");
		BlessTupleDesc(call->tuple_desc);
		call->user_fctx = begin_buckets(fcinfo);
	}
	buckets = call->user_fctx;

	/* The cursor may allocate, and keeps what it does. */
	CHECK_FOR_INTERRUPTS();
	found = buckets && cr_grid_next(buckets->grid, &bucket);
	MemoryContextSwitchTo(caller);

	if (!found)
		SRF_RETURN_DONE(call);
	SRF_RETURN_NEXT(call, make_row(buckets, &bucket, call->tuple_desc));
}
