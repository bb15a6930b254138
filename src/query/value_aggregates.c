/*
 * value_aggregates.c
 *	  What the server's avg, min, max and sum give for a stream's values.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/fmgroids.h"
#include "utils/numeric.h"

#include "glue/value.h"
#include "query/value_aggregates.h"

ValueAggregate
value_aggregate_identify(Oid function)
{
	switch (function)
	{
		case F_AVG_FLOAT8:
		case F_AVG_INT8:
		case F_AVG_NUMERIC:
			return VALUE_AGGREGATE_AVG;
		case F_MIN_FLOAT8:
		case F_MIN_INT8:
		case F_MIN_NUMERIC:
			return VALUE_AGGREGATE_MIN;
		case F_MAX_FLOAT8:
		case F_MAX_INT8:
		case F_MAX_NUMERIC:
			return VALUE_AGGREGATE_MAX;
		case F_SUM_FLOAT8:
		case F_SUM_INT8:
		case F_SUM_NUMERIC:
			return VALUE_AGGREGATE_SUM;
		default:
			return VALUE_AGGREGATE_NONE;
	}
}

static Datum
wide_to_numeric(CrWide number)
{
	const int64 base = INT64CONST(1000000000000000000);
	Datum high;

	if (number == (int64) number)
		return NumericGetDatum(int64_to_numeric((int64) number));
	high = DirectFunctionCall2(numeric_mul, wide_to_numeric(number / base),
							   wide_to_numeric(base));
	return DirectFunctionCall2(numeric_add, high,
							   wide_to_numeric(number % base));
}

/* To the server, NaN is greater than any number. */
static double
float_result(ValueAggregate aggregate, const CrReadings *readings, int64 rows)
{
	if (aggregate == VALUE_AGGREGATE_MIN && readings->count > 0)
		return readings->least.real;
	if (readings->count < (uint64) rows)
		return get_float8_nan();
	if (aggregate == VALUE_AGGREGATE_MAX)
		return readings->greatest.real;
	if (cr_readings_overflowed(CR_DOUBLE, readings))
		float_overflow_error();
	return readings->sum.real /
		   (aggregate == VALUE_AGGREGATE_AVG ? (double) rows : 1);
}

Datum
value_aggregate_result(ValueAggregate aggregate, Oid type,
					   const CrReadings *readings, int64 rows)
{
	if (type == FLOAT8OID)
		return Float8GetDatum(float_result(aggregate, readings, rows));
	if (aggregate == VALUE_AGGREGATE_MIN)
		return stored_value_to_datum(readings->least, type);
	if (aggregate == VALUE_AGGREGATE_MAX)
		return stored_value_to_datum(readings->greatest, type);
	if (aggregate == VALUE_AGGREGATE_SUM)
		return wide_to_numeric(readings->sum.whole);
	return DirectFunctionCall2(numeric_div,
							   wide_to_numeric(readings->sum.whole),
							   wide_to_numeric(rows));
}
