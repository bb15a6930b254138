/*
 * bucket_range.h
 *	  The buckets that a group has rows for, and the limit on their number.
 */
#ifndef QUERY_BUCKET_RANGE_H
#define QUERY_BUCKET_RANGE_H

#include "datatype/timestamp.h"

#include "query/series_set.h"

#define MAX_BUCKETS 10000000

/* One end of the range, and the series that put it there, if any did. */
typedef struct RangeEnd
{
	CrTime time;
	const Series *series;
} RangeEnd;

/* The buckets from that of "first" to that of "last", unless that is before. */
typedef struct BucketRange
{
	RangeEnd first;
	RangeEnd last;

	/* The rest is private. */
	CrTime since;
	CrTime until;
	double longest;
} BucketRange;

/*
 * A range that has the given ends of [since, until), and takes the infinite
 * ones from series.  Here and below, too many buckets are an error.
 */
extern BucketRange bucket_range_make(CrTime since, CrTime until,
									 const Interval *width);

/* A series has rows from this time on, or up to it. */
extern void bucket_range_from(BucketRange *range, const Series *series,
							  CrTime time);
extern void bucket_range_to(BucketRange *range, const Series *series,
							CrTime time);

#endif
