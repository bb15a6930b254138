/*
 * value_aggregates.h
 *	  What the server's avg, min, max and sum give for a stream's values.
 */
#ifndef QUERY_VALUE_AGGREGATES_H
#define QUERY_VALUE_AGGREGATES_H

#include "core/gauge/readings.h"

typedef enum ValueAggregate
{
	VALUE_AGGREGATE_NONE,
	VALUE_AGGREGATE_AVG,
	VALUE_AGGREGATE_MIN,
	VALUE_AGGREGATE_MAX,
	VALUE_AGGREGATE_SUM
} ValueAggregate;

/* Which of them a function is, for any type that a stream's values can have. */
extern ValueAggregate value_aggregate_identify(Oid function);

/*
 * The result for one or more rows of that type.  Those that "readings" does not
 * count are NaN.
 */
extern Datum value_aggregate_result(ValueAggregate aggregate, Oid type,
									const CrReadings *readings, int64 rows);

#endif
