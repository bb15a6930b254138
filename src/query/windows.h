/*
 * windows.h
 *	  The stretches of time that buckets' figures are over, under "lookback".
 *
 * A bucket's window is the lookback before its end, so windows may overlap.
 * They are dealt into passes, in each of which they do not.  A pass divides all
 * of time into its windows and the stretches between them, as a calendar does
 * into buckets.  So whatever works bucket by bucket works on a pass.
 */
#ifndef QUERY_WINDOWS_H
#define QUERY_WINDOWS_H

#include "query/bucket_query.h"

typedef struct Windows Windows;

/* Where the samples begin that a query's buckets need, with any lookback. */
extern CrTime windows_since(const BucketQuery *query);

/*
 * The windows of the buckets from that of "first" to that of "last", which
 * bucket_range.h has kept from being too many.  It takes 8 bytes for each.
 */
extern Windows *windows_create(const BucketQuery *query, CrTime first,
							   CrTime last);

/* Begin the first or the next pass, or return false after the last. */
extern bool windows_next_pass(Windows *windows);

/* As calendar_bucket and calendar_next, in the current pass. */
extern CrTime windows_start(Windows *windows, CrTime time);
extern CrTime windows_end(Windows *windows, CrTime time);

/* Set the bucket whose window holds a time, or return false if none does. */
extern bool windows_bucket(Windows *windows, CrTime time, CrTime *bucket);

#endif
