/*
 * liveness.h
 *	  When the series of one group are alive, for the rate of their sum.
 *
 * A series is alive during its counted steps.  After its last sample it is
 * taken to go on at its latest speed, unless its next sample is overdue: that
 * is, unless the stream's newest sample is more than one and a half of its last
 * step later.  This counts only for time in which another series is alive.
 */
#ifndef QUERY_LIVENESS_H
#define QUERY_LIVENESS_H

#include "query/group_reader.h"
#include "query/metric_specs.h"

typedef struct Liveness Liveness;

/* For the groups of a source, whose requested samples those grids read. */
extern Liveness *liveness_begin(SeriesSource *source, GroupReader *groups,
								const SampleRequest *request,
								const MetricSpecs *specs);
extern void liveness_end(Liveness *liveness);

/* Tell of each series of a group its counted steps, and how its grid ended. */
extern void liveness_add_span(Liveness *liveness, CrTime from, CrTime to);
extern void liveness_add_ends(Liveness *liveness, const Series *series,
							  const CrGridEnds *ends);

/*
 * Then ask for buckets, in order.  Return for how many microseconds of [from,
 * to) any series is alive, and set what those that are taken to go on would
 * count in that time.
 */
extern uint64 liveness_measure(Liveness *liveness, CrTime from, CrTime to,
							   double *assumed);

/* The speed, a second, of those that are taken to go on just before a time. */
extern double liveness_assumed_speed(Liveness *liveness, CrTime time);

/* Forget the group. */
extern void liveness_clear(Liveness *liveness);

#endif
