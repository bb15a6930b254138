/*
 * aggregation.h
 *	  Aggregates over the samples of groups of series, bucket by bucket.
 *
 * The reducer, the arguments and the results are those of the SQL aggregates,
 * so figures and errors are too.
 */
#ifndef QUERY_AGGREGATION_H
#define QUERY_AGGREGATION_H

#include "core/gauge/readings.h"
#include "glue/aggregate_call.h"
#include "glue/calendar.h"
#include "query/series_groups.h"

/* A call of one of our aggregates over (ts, value). */
typedef struct CounterCall
{
	CounterAggregate aggregate;
	AggregateArguments given; /* unless it is counter_series */

	/* Or else each group has its own, as a Datum in this column. */
	bool by_group;
	int column;
} CounterCall;

/* What is known of the samples of one group in one bucket. */
typedef struct SampleTotals
{
	TimestampTz bucket;
	int64 count;
	CrTime first_time;
	CrTime last_time;
	CrReadings readings; /* if they were asked for */
} SampleTotals;

typedef struct Aggregation Aggregation;

/* It allocates in the memory context of its beginning. */
extern Aggregation *aggregation_begin(Reader *reader, CrValueType type,
									  SeriesGroups *groups, int call_count,
									  bool with_readings);
extern void aggregation_end(Aggregation *aggregation);

/* Whether any sample is left. */
extern bool aggregation_has_samples(Aggregation *aggregation);

/*
 * Say what to work out, before the first bucket is taken.  Without a calendar,
 * all of a group's samples are in one bucket.
 */
extern void aggregation_define(Aggregation *aggregation, Calendar *calendar,
							   const CounterCall *calls);

/* Take the next bucket that has samples, and return its group; or NULL. */
extern const SeriesGroup *aggregation_next(Aggregation *aggregation,
										   SampleTotals *totals);

/* A call's result for that bucket, in the current memory context. */
extern NullableDatum aggregation_result(Aggregation *aggregation, int call);

#endif
