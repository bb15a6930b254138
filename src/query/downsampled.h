/*
 * downsampled.h
 *	  Warnings for a query that asks for detail which downsampling has removed.
 */
#ifndef QUERY_DOWNSAMPLED_H
#define QUERY_DOWNSAMPLED_H

#include "core/counter/options.h"
#include "core/downsample/omission.h"
#include "glue/calendar.h"
#include "store/samples/runs.h"

/* The downsampled part of a range. */
typedef struct Downsampled
{
	const char *name; /* of the relation that the user named */
	SortedRun *runs;
	int count; /* 0 if all is raw */
} Downsampled;

/* Both ends are included.  The stream may be NULL. */
extern Downsampled downsampled_find(const Stream *stream, Snapshot snapshot,
									const char *name, CrTime since,
									CrTime until);

/* The first run that a time cuts a bucket of, or NULL. */
extern const SortedRun *downsampled_cut_at(const Downsampled *downsampled,
										   CrTime edge);

/* The same for the edges of a calendar's buckets in a range, less "shift". */
extern const SortedRun *downsampled_cut_by(const Downsampled *downsampled,
										   Calendar *calendar, CrTime since,
										   CrTime until, int64 shift);

/* These say which run is concerned.  Given NULL, the first does nothing. */
extern void warn_of_cut(const Downsampled *downsampled, const SortedRun *run);
extern void warn_of_downsampling(const Downsampled *downsampled,
								 const SortedRun *run, const char *message,
								 const char *hint);

/* Warn, and return true, if an omission may hold a longer step than max_gap. */
extern bool warn_of_hidden_gap(CrOmissions omissions, uint64 max_gap);

/*
 * Thinning keeps a counter's falls out of its omissions.  One that is in an
 * omission came late, or is a gauge's, and where it began is unknown.
 */
extern void warn_of_hidden_fall(CrTime time);

/*
 * Do that, and return true, if one of these samples ends such a fall.
 * "previous" carries the last of them from call to call.
 */
extern bool warn_of_hidden_falls(CrKind kind, const CrOptions *options,
								 CrSample *previous, const CrSample *samples,
								 size_t count, CrOmissions omissions);

/* For an INSERT, whose samples' times are in this range. */
extern void notify_of_late_samples(const Stream *stream, CrTime since,
								   CrTime until);

/* For a seek or a new source, whose messages' times are not yet known. */
extern void notify_of_replay(const Stream *stream);

#endif
