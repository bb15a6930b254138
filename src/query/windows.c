/*
 * windows.c
 *	  The stretches of time that buckets' figures are over, under "lookback".
 */
#include "postgres.h"

#include "common/int.h"
#include "miscadmin.h"

#include "query/windows.h"

struct Windows
{
	int64 lookback;
	CrTime *edges; /* bucket i is [edges[i], edges[i + 1]) */
	int count;	   /* of buckets */
	int passes;
	int pass; /* it has the buckets pass, pass + passes, and so on */

	/* The stretch last asked for, and its bucket, or -1 between windows. */
	CrTime start;
	CrTime end;
	int bucket;
};

static CrTime
look_back(CrTime end, int64 lookback)
{
	CrTime start;

	if (pg_sub_s64_overflow(Min(end, END_TIMESTAMP), lookback, &start))
		return CR_TIME_MIN;
	return Max(start, CR_TIME_MIN);
}

CrTime
windows_since(const BucketQuery *query)
{
	if (query->lookback == 0 || TIMESTAMP_NOT_FINITE(query->since))
		return query->since;
	return Min(query->since,
			   look_back(calendar_next(query->calendar, query->since),
						 query->lookback));
}

static CrTime
window_start(const Windows *windows, int bucket)
{
	return look_back(windows->edges[bucket + 1], windows->lookback);
}

Windows *
windows_create(const BucketQuery *query, CrTime first, CrTime last)
{
	Windows *windows = palloc(sizeof(Windows));
	size_t capacity = 256;
	int oldest = 0; /* the first window that the newest overlaps */

	*windows = (Windows){query->lookback, palloc(capacity * sizeof(CrTime)),
						 .pass = -1};
	windows->edges[0] = calendar_bucket(query->calendar, first);
	while (windows->edges[windows->count] <= last)
	{
		int newest = windows->count++;

		CHECK_FOR_INTERRUPTS();
		if ((size_t) windows->count == capacity)
		{
			capacity *= 2;
			windows->edges =
				repalloc(windows->edges, capacity * sizeof(CrTime));
		}
		windows->edges[newest + 1] =
			calendar_next(query->calendar, windows->edges[newest]);
		while (windows->edges[oldest + 1] <= window_start(windows, newest))
			oldest++;
		windows->passes = Max(windows->passes, newest - oldest + 1);
	}
	return windows;
}

bool
windows_next_pass(Windows *windows)
{
	windows->start = windows->end = 0;
	return ++windows->pass < windows->passes;
}

/* The pass's first bucket that ends after a time; it may be past the last. */
static int
search(const Windows *windows, CrTime time)
{
	int low = 0;
	int high = (windows->count - 1 - windows->pass) / windows->passes + 1;

	while (low < high)
	{
		int middle = low + (high - low) / 2;

		if (windows->edges[windows->pass + middle * windows->passes + 1] > time)
			high = middle;
		else
			low = middle + 1;
	}
	return windows->pass + low * windows->passes;
}

static void
locate(Windows *windows, CrTime time)
{
	CrTime last_edge = windows->edges[windows->count];
	int bucket;

	if (time >= windows->start && time < windows->end)
		return;
	bucket = search(windows, time);
	windows->bucket = -1;
	windows->start = bucket == windows->pass
						 ? time
						 : windows->edges[bucket - windows->passes + 1];
	if (time >= last_edge)
	{
		windows->start = last_edge;
		windows->end = DT_NOEND;
	}
	else if (bucket >= windows->count)
		windows->end = last_edge;
	else if (time < window_start(windows, bucket))
		windows->end = window_start(windows, bucket);
	else
	{
		windows->bucket = bucket;
		windows->start = window_start(windows, bucket);
		windows->end = windows->edges[bucket + 1];
	}
}

CrTime
windows_start(Windows *windows, CrTime time)
{
	locate(windows, time);
	return windows->start;
}

CrTime
windows_end(Windows *windows, CrTime time)
{
	locate(windows, time);
	return windows->end;
}

bool
windows_bucket(Windows *windows, CrTime time, CrTime *bucket)
{
	locate(windows, time);
	if (windows->bucket >= 0)
		*bucket = windows->edges[windows->bucket];
	return windows->bucket >= 0;
}
