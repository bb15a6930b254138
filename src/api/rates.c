/*
 * rates.c
 *	  counter_rate.rates: its arguments and its rows.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/timestamp.h"
#include "utils/tuplestore.h"

#include "api/arguments.h"
#include "api/query_arguments.h"
#include "glue/options.h"
#include "glue/report.h"
#include "query/rates.h"

enum
{
	ARG_METHOD = BUCKET_ARG_COUNT,
	ARG_PER,
	ARG_TIMEZONE,
	ARG_OPTIONS,
	ARG_ORIGIN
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
		[OUT_INCREASE] = !row->has_increase, [OUT_RATE] = row->covered == 0};

	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	pfree(covered);
}

PG_FUNCTION_INFO_V1(counter_rate_rates);
Datum
counter_rate_rates(PG_FUNCTION_ARGS)
{
	RatesQuery query = {.method = CR_INTERPOLATE,
						.options = text_or_null(fcinfo, ARG_OPTIONS),
						.per = USECS_PER_SEC};

	InitMaterializedSRF(fcinfo, 0);
	if (!bucket_query_read(&query.buckets, fcinfo, ARG_TIMEZONE, ARG_ORIGIN))
		return (Datum) 0;
	if (is_given(fcinfo, ARG_METHOD))
		query.method = method_from_text(text_or_null(fcinfo, ARG_METHOD));
	if (is_given(fcinfo, ARG_PER))
		query.per = per_from_interval(PG_GETARG_INTERVAL_P(ARG_PER));
	rates_run(&query, put_row, fcinfo->resultinfo);
	return (Datum) 0;
}
