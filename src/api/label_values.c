/*
 * label_values.c
 *	  counter_rate.label_values: its arguments and its rows.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/timestamp.h"
#include "utils/tuplestore.h"

#include "api/arguments.h"
#include "query/label_values.h"
#include "query/source_open.h"

enum
{
	ARG_STREAM,
	ARG_LABEL,
	ARG_METRIC,
	ARG_SINCE,
	ARG_UNTIL
};

static void
put_value(void *arg, Slice value)
{
	ReturnSetInfo *result = arg;
	Datum datum =
		PointerGetDatum(cstring_to_text_with_len(value.data, value.size));

	tuplestore_putvalues(result->setResult, result->setDesc, &datum,
						 &(bool){false});
	pfree(DatumGetPointer(datum));
}

PG_FUNCTION_INFO_V1(counter_rate_label_values);
Datum
counter_rate_label_values(PG_FUNCTION_ARGS)
{
	LabelValuesQuery query = {.label = text_or_null(fcinfo, ARG_LABEL),
							  .since = time_or(fcinfo, ARG_SINCE, DT_NOBEGIN),
							  .until = time_or(fcinfo, ARG_UNTIL, DT_NOEND)};
	const char *metric = text_or_null(fcinfo, ARG_METRIC);

	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
	if (PG_ARGISNULL(ARG_STREAM) || query.label == NULL)
		return (Datum) 0;
	query.source = source_open(PG_GETARG_OID(ARG_STREAM));
	if (metric != NULL)
		query.matchers = source_matchers(query.source, metric);
	label_values_run(&query, put_value, fcinfo->resultinfo);
	return (Datum) 0;
}
