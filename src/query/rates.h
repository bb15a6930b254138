/*
 * rates.h
 *	  Each series' buckets, summed over groups of labels.
 */
#ifndef QUERY_RATES_H
#define QUERY_RATES_H

#include "core/counter/grid.h"
#include "query/bucket_query.h"

typedef struct RatesQuery
{
	BucketQuery buckets;
	CrMethod method;
	const char *options; /* to lay over the stream's for each metric, or NULL */
	int64 per;			 /* microseconds */
} RatesQuery;

typedef struct RatesRow
{
	CrTime bucket;
	Jsonb *labels;
	uint64 covered; /* microseconds; if 0, there is no rate */
	bool has_increase;
	double increase;
	double rate;
	int64 samples;
	int64 resets;
	int64 discarded;
	int64 series;
	int64 suspect;
} RatesRow;

typedef void (*RatesReceiver)(void *arg, const RatesRow *row);

/* Give the rows by group and then by bucket. */
extern void rates_run(const RatesQuery *query, RatesReceiver receive,
					  void *arg);

#endif
