/*
 * rates.c
 *	  counter_rate.rates: its arguments and its rows.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"
#include "utils/tuplestore.h"

#include "api/query_arguments.h"
#include "glue/options.h"
#include "glue/report.h"
#include "query/label_filter.h"
#include "query/label_groups.h"
#include "query/rates.h"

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

static void
put_row(void *arg, const RatesRow *row)
{
	ReturnSetInfo *result = arg;
	Interval *covered = covered_to_interval(row->covered);
	Datum values[OUT_COUNT] = {
		[OUT_BUCKET] = TimestampTzGetDatum(row->bucket),
		[OUT_LABELS] = PointerGetDatum(row->labels),
		[OUT_INCREASE] = Float8GetDatum(row->increase),
		[OUT_RATE] = Float8GetDatum(row->rate),
		[OUT_COVERED] = IntervalPGetDatum(covered),
		[OUT_SAMPLES] = Int64GetDatum(row->samples),
		[OUT_RESETS] = Int64GetDatum(row->resets),
		[OUT_DISCARDED] = Int64GetDatum(row->discarded),
		[OUT_SERIES] = Int64GetDatum(row->series),
		[OUT_SUSPECT] = Int64GetDatum(row->suspect),
	};
	bool nulls[OUT_COUNT] = {
		[OUT_INCREASE] = row->covered == 0, [OUT_RATE] = row->covered == 0};

	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	pfree(covered);
}

/* As in counter_buckets, NULL for an optional argument means its default. */
static void
read_arguments(RatesQuery *query, FunctionCallInfo fcinfo)
{
	if (!PG_ARGISNULL(ARG_METHOD))
		query->method = method_from_text(text_or_null(fcinfo, ARG_METHOD));
	options_apply(&query->options,
				  settings_options(&query->stream->settings, query->metric));
	if (!PG_ARGISNULL(ARG_OPTIONS))
		options_apply(&query->options, text_or_null(fcinfo, ARG_OPTIONS));
	if (!PG_ARGISNULL(ARG_PER))
		query->per = per_from_interval(PG_GETARG_INTERVAL_P(ARG_PER));
	query->width = PG_GETARG_INTERVAL_P(ARG_WIDTH);
	query->calendar =
		calendar_create(query->width, text_or_null(fcinfo, ARG_TIMEZONE), NULL);
	if (!PG_ARGISNULL(ARG_FILTER))
		query->matches = label_filter_read(PG_GETARG_JSONB_P(ARG_FILTER));
	if (!PG_ARGISNULL(ARG_GROUP_BY))
		query->group_by =
			label_groups_read(PG_GETARG_ARRAYTYPE_P(ARG_GROUP_BY));
}

PG_FUNCTION_INFO_V1(counter_rate_rates);
Datum
counter_rate_rates(PG_FUNCTION_ARGS)
{
	RatesQuery query = {.snapshot = GetActiveSnapshot(),
						.metric = text_or_null(fcinfo, ARG_METRIC),
						.since = time_or(fcinfo, ARG_SINCE, CR_NO_SINCE),
						.until = time_or(fcinfo, ARG_UNTIL, CR_NO_UNTIL),
						.method = CR_INTERPOLATE,
						.options = {.mixed = CR_MIXED_TIES},
						.per = USECS_PER_SEC};

	InitMaterializedSRF(fcinfo, 0);
	if (PG_ARGISNULL(ARG_STREAM) || query.metric == NULL ||
		PG_ARGISNULL(ARG_WIDTH))
		return (Datum) 0;
	query.stream = open_for_select(PG_GETARG_OID(ARG_STREAM));
	read_arguments(&query, fcinfo);
	rates_run(&query, put_row, fcinfo->resultinfo);
	return (Datum) 0;
}
