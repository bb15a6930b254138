/*
 * segment_machine.h
 *	  The life cycle of one consumer's segments, as a pure function.
 *
 * Times and durations are in microseconds.
 */
#ifndef INGEST_WORKERS_SEGMENT_MACHINE_H
#define INGEST_WORKERS_SEGMENT_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct SegmentLimits
{
	int64_t rows;
	int64_t time;
	bool pauseless;
	double temporary_ratio;
	int64_t temporary_time;
} SegmentLimits;

/* Which segments there are, besides the sealed ones. */
typedef enum SegmentPhase
{
	PHASE_CONSUMING, /* a consuming one */
	PHASE_TEMPORARY, /* a committing one and a temporary one */
	PHASE_COMMITTING /* a committing one alone */
} SegmentPhase;

typedef struct SegmentState
{
	SegmentPhase phase;
	int64_t samples; /* of the consuming or temporary segment */
	int64_t opened_at;
} SegmentState;

typedef enum SegmentEvent
{
	SEGMENT_TICK,  /* time has passed, samples came, or the limits changed */
	SEGMENT_FLUSH, /* commit the consuming segment, however small */
	SEGMENT_BUILT  /* the committing segment is sealed */
} SegmentEvent;

/* Why the consumer may take no message. */
typedef enum SegmentWait
{
	WAIT_NONE,
	WAIT_NOT_PAUSELESS,
	WAIT_TEMPORARY_FULL,
	WAIT_TEMPORARY_TIMED_OUT
} SegmentWait;

/* The state after an event.  Leaving PHASE_CONSUMING commits its segment. */
extern SegmentState segment_step(const SegmentLimits *limits,
								 SegmentState state, SegmentEvent event,
								 int64_t now);

/* These three are for a state that has had its tick. */
extern SegmentWait segment_wait(const SegmentLimits *limits, SegmentState state,
								int64_t now);

/* The segment ends with the message that brings this many more samples. */
extern int64_t segment_room(const SegmentLimits *limits, SegmentState state,
							int64_t now);

/* How long until the clock alone changes something; INT64_MAX for never. */
extern int64_t segment_time_left(const SegmentLimits *limits,
								 SegmentState state, int64_t now);

#endif
