/*
 * aggregate_call.h
 *	  What a call of one of our aggregates over (ts, value) asks for.
 *
 * The aggregates and the scan that stands in for them both read it here.
 */
#ifndef GLUE_AGGREGATE_CALL_H
#define GLUE_AGGREGATE_CALL_H

#include "core/counter/summary.h"

typedef enum CounterAggregate
{
	COUNTER_AGGREGATE_NONE,
	COUNTER_AGGREGATE_INCREASE,
	COUNTER_AGGREGATE_RATE,
	COUNTER_AGGREGATE_AGG,
	COUNTER_AGGREGATE_SERIES,
	COUNTER_AGGREGATE_GAUGE_SERIES /* of the bits of any doubles */
} CounterAggregate;

/* What the arguments after the time and the value say. */
typedef struct AggregateArguments
{
	CrOptions options;
	int64 per; /* microseconds */
} AggregateArguments;

/* Which aggregate this is.  Those of one argument are NONE. */
extern CounterAggregate aggregate_identify(Oid aggfnoid);

extern bool function_is_options_of(Oid function);

/*
 * Read the 0 to 2 arguments after the value, each of type text or interval.
 * NULL options are the defaults; a NULL "per" is an error.
 */
extern AggregateArguments aggregate_arguments_read(CounterAggregate aggregate,
												   int count, const Oid *types,
												   const NullableDatum *values);

/* As a bytea, to travel in a row within one process. */
extern Datum aggregate_arguments_to_datum(AggregateArguments arguments);
extern AggregateArguments aggregate_arguments_from_datum(Datum datum);

/* Raise an error unless two rows of one group agree. */
extern void aggregate_arguments_check_same(const AggregateArguments *a,
										   const AggregateArguments *b);

/*
 * The result of counter_increase, counter_rate or counter_agg, after any
 * error or warning that the verdict calls for.
 */
extern NullableDatum aggregate_result(CounterAggregate aggregate,
									  const CrSummary *summary,
									  const CrVerdict *verdict, int64 per);

#endif
