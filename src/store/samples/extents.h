/*
 * extents.h
 *	  The first and the last day on which each series may have samples.
 *
 * They spare the search for a series' neighbour a walk through all history.
 * Maintenance takes a day into them as it closes it.  So a sealed sample lies
 * in an open day, or within its series' extent.  An extent never shrinks.
 *
 * They are kept among the runs' pages, as a sample at the start of either day.
 */
#ifndef STORE_SAMPLES_EXTENTS_H
#define STORE_SAMPLES_EXTENTS_H

#include "store/samples/runs.h"

typedef struct Extent
{
	Day first;
	Day last; /* less than the first if the series has none */
} Extent;

/* Keys from this on are no series' numbers, and may have samples on any day. */
#define EXTENT_KEY_LIMIT (INT64CONST(1) << 36)

/* Set the extents of some keys, which rise. */
extern void extents_read(Table *pages, Snapshot snapshot, const int64 *keys,
						 int count, Extent *extents);

/* The days that are not in the extents yet, rising. */
extern int64 *extents_open_days(const Stream *stream, Snapshot snapshot,
								int *count);

/*
 * The rest is for the holder of LOCK_RUNS, and adds the bytes that it deletes
 * to "garbage".  Take in a day's series from this number on.  If they are many,
 * a task is left for the others.
 */
extern void extents_add_day(const Stream *stream, Day day, int64 from,
							int64 *garbage);

/* Go on with one such task.  Return false if there is none. */
extern bool extents_resume(const Stream *stream, int64 *garbage);

/* The numbers rise. */
extern void extents_forget(const Stream *stream, const int64 *numbers,
						   int count, int64 *garbage);

#endif
