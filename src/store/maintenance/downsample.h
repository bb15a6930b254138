/*
 * downsample.h
 *	  Which days the setting "downsample" asks to be thinned.
 *
 * A day is thinned, by a merge, once all of it is older than a tier's age.
 */
#ifndef STORE_MAINTENANCE_DOWNSAMPLE_H
#define STORE_MAINTENANCE_DOWNSAMPLE_H

#include "store/maintenance/step.h"
#include "store/samples/runs.h"

/* The width that the setting gives a day now, or 0. */
extern int64 downsample_width(const Stream *stream, Day day);

/*
 * Whether that leaves something to do about all the day's runs.  It does not if
 * the day has been thinned to a width that this is no multiple of.
 */
extern bool downsample_is_needed(int64 width, const SortedRun *runs, int count);

/* Open the days that have come of age, so that merge_runs looks at them. */
extern bool downsample_is_due(const Stream *stream);
extern void downsample_open_days(Maintenance *maintenance);

/* What is stored of the days from one tier's age to the next. */
typedef struct TierProgress
{
	CrTime until; /* those days are before this */
	int32 days;
	int32 days_left;	/* that are still to be thinned */
	int64 samples_left; /* about, in those */
	int64 bytes;
} TierProgress;

/* One for each tier, in their order. */
extern TierProgress *downsample_progress(const Stream *stream,
										 Snapshot snapshot);

#endif
