/*
 * levels.c
 *	  counter_rate.levels: its arguments and its rows.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/timestamp.h"
#include "utils/tuplestore.h"

#include "api/arguments.h"
#include "api/query_arguments.h"
#include "glue/text.h"
#include "query/levels.h"

enum
{
	ARG_COMBINE = BUCKET_ARG_COUNT,
	ARG_TIMEZONE,
	ARG_ORIGIN
};

enum
{
	OUT_BUCKET,
	OUT_LABELS,
	OUT_FIGURES,
	OUT_SAMPLES = OUT_FIGURES + LEVEL_FIGURES,
	OUT_SERIES,
	OUT_COUNT
};

static void
put_row(void *arg, Jsonb *labels, const LevelsRow *row)
{
	ReturnSetInfo *result = arg;
	Datum values[OUT_COUNT] = {
		[OUT_BUCKET] = TimestampTzGetDatum(row->bucket),
		[OUT_LABELS] = PointerGetDatum(labels),
		[OUT_SAMPLES] = Int64GetDatum(row->samples),
		[OUT_SERIES] = Int64GetDatum(row->series),
	};
	bool nulls[OUT_COUNT] = {false};

	for (int i = 0; i < LEVEL_FIGURES; i++)
	{
		values[OUT_FIGURES + i] = Float8GetDatum(row->figures[i]);
		nulls[OUT_FIGURES + i] = row->series == 0;
	}
	nulls[OUT_FIGURES + LEVEL_AVG] |= row->lacks_avg;
	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

static Combine
combine_from_text(char *text)
{
	static const char *const names[] = {[COMBINE_SUM] = "sum",
										[COMBINE_AVG] = "avg",
										[COMBINE_MIN] = "min",
										[COMBINE_MAX] = "max"};

	text = text_trimmed(text, strlen(text));
	for (size_t i = 0; i < lengthof(names); i++)
		if (pg_strcasecmp(text, names[i]) == 0)
			return (Combine) i;
	ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("invalid value for combine: \"%s\"", text),
					errhint("Use sum, avg, min or max.")));
}

PG_FUNCTION_INFO_V1(counter_rate_levels);
Datum
counter_rate_levels(PG_FUNCTION_ARGS)
{
	Combine combine = COMBINE_SUM;
	BucketQuery query;

	InitMaterializedSRF(fcinfo, 0);
	if (!bucket_query_read(&query, fcinfo, ARG_TIMEZONE, ARG_ORIGIN))
		return (Datum) 0;
	if (is_given(fcinfo, ARG_COMBINE))
		combine = combine_from_text(text_or_null(fcinfo, ARG_COMBINE));
	levels_run(&query, combine, put_row, fcinfo->resultinfo);
	return (Datum) 0;
}
