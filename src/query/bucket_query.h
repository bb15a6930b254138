/*
 * bucket_query.h
 *	  What every query for groups of series, bucket by bucket, says.
 */
#ifndef QUERY_BUCKET_QUERY_H
#define QUERY_BUCKET_QUERY_H

#include "fmgr.h"

#include "glue/calendar.h"
#include "query/source.h"

typedef struct BucketQuery
{
	FunctionCallInfo call; /* that gives its rows, for workers to repeat */
	SeriesSource *source;
	List *matchers; /* of Matcher */
	List *group_by; /* from label_groups_read */
	char *replica;	/* a label, or NULL */

	/* The range [since, until), of which either end may be infinite. */
	CrTime since;
	CrTime until;
	const Interval *width;
	Calendar *calendar; /* of that width */
	int64 lookback;		/* microseconds, or 0 for none */
} BucketQuery;

#endif
