/*
 * gauges.h
 *	  Seeded gauges of every type, stored as a stream would store them.
 */
#ifndef TEST_GAUGES_H
#define TEST_GAUGES_H

#include "core/codec/cursor.h"
#include "shapes.h"

typedef struct Gauge
{
	CrValueType type;
	Shaped series;
	CrBuffer fragments; /* of CrFragment */
	Shaped loose;		/* the samples that are in none of those */
} Gauge;

/*
 * From one to "most" samples, with gaps, ties and, among floats, infinities,
 * NaNs and stale marks.  Finite floats are quarters, so that they sum exactly.
 */
extern Gauge gauge_random(size_t most);

/* Any samples, over sample pages and loose. */
extern Gauge gauge_store(CrValueType type, Shaped series);

/* A sample's time, or one near it. */
extern CrTime gauge_random_time(const Gauge *gauge);

extern CrCursor *gauge_open(const Gauge *gauge, CrTime since, CrTime until,
							bool neighbours);

#endif
