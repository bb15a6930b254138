/*
 * rates.h
 *	  Each series' buckets, summed over groups of labels.
 */
#ifndef QUERY_RATES_H
#define QUERY_RATES_H

#include "core/counter/grid.h"
#include "glue/calendar.h"
#include "query/series_set.h"

typedef struct RatesQuery
{
	const Stream *stream;
	Snapshot snapshot;
	const char *metric;
	List *matches;	/* from label_filter_read */
	List *group_by; /* from label_groups_read */
	CrTime since;	/* as in CrGridSpec */
	CrTime until;
	const Interval *width;
	Calendar *calendar; /* of that width */
	CrMethod method;
	CrOptions options;
	int64 per; /* microseconds */
} RatesQuery;

typedef struct RatesRow
{
	Jsonb *labels;
	CrTime bucket;
	uint64 covered; /* microseconds; if 0, there is no increase or rate */
	double increase;
	double rate;
	int64 samples;
	int64 resets;
	int64 discarded;
	int64 series;
	int64 suspect;
} RatesRow;

typedef void (*RatesReceiver)(void *arg, const RatesRow *row);

/* Give the rows by group and then by bucket.  No privilege is checked. */
extern void rates_run(const RatesQuery *query, RatesReceiver receive,
					  void *arg);

#endif
