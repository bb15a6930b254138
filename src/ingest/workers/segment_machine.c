/*
 * segment_machine.c
 *	  The life cycle of one consumer's segments, as a pure function.
 */
#include "ingest/workers/segment_machine.h"

#include <float.h>
#include <math.h>

static int64_t
temporary_rows(const SegmentLimits *limits)
{
	/* Round up, but not for a rounding error: 0.07 * 100 is a hair above 7. */
	double rows = ceil(limits->temporary_ratio * (double) limits->rows *
					   (1 - 2 * DBL_EPSILON));

	return rows < 0x1p63 ? (int64_t) rows : INT64_MAX;
}

/* A clock that was set back gives an age of zero. */
static int64_t
age(SegmentState state, int64_t now)
{
	return now > state.opened_at ? now - state.opened_at : 0;
}

static SegmentState
empty_segment(SegmentPhase phase, int64_t now)
{
	return (SegmentState){.phase = phase, .opened_at = now};
}

SegmentState
segment_step(const SegmentLimits *limits, SegmentState state,
			 SegmentEvent event, int64_t now)
{
	switch (state.phase)
	{
		case PHASE_CONSUMING:
			if (event == SEGMENT_BUILT || state.samples == 0)
				break;
			if (event == SEGMENT_FLUSH || state.samples >= limits->rows ||
				age(state, now) >= limits->time)
				return empty_segment(limits->pauseless ? PHASE_TEMPORARY
													   : PHASE_COMMITTING,
									 now);
			break;
		case PHASE_TEMPORARY:
			if (event == SEGMENT_BUILT)
				state.phase = PHASE_CONSUMING;
			break;
		case PHASE_COMMITTING:
			if (event == SEGMENT_BUILT)
				return empty_segment(PHASE_CONSUMING, now);
			if (limits->pauseless)
				return empty_segment(PHASE_TEMPORARY, now);
			break;
	}
	return state;
}

SegmentWait
segment_wait(const SegmentLimits *limits, SegmentState state, int64_t now)
{
	if (state.phase == PHASE_CONSUMING)
		return WAIT_NONE;
	if (state.phase == PHASE_COMMITTING || !limits->pauseless)
		return WAIT_NOT_PAUSELESS;
	if (state.samples >= temporary_rows(limits))
		return WAIT_TEMPORARY_FULL;
	if (age(state, now) >= limits->temporary_time)
		return WAIT_TEMPORARY_TIMED_OUT;
	return WAIT_NONE;
}

int64_t
segment_room(const SegmentLimits *limits, SegmentState state, int64_t now)
{
	if (segment_wait(limits, state, now) != WAIT_NONE)
		return 0;
	if (state.phase == PHASE_TEMPORARY)
		return temporary_rows(limits) - state.samples;

	/* Only an empty segment outlives its time, and its first sample ends it. */
	return age(state, now) >= limits->time ? 1 : limits->rows - state.samples;
}

int64_t
segment_time_left(const SegmentLimits *limits, SegmentState state, int64_t now)
{
	int64_t limit =
		state.phase == PHASE_CONSUMING ? limits->time : limits->temporary_time;

	if (segment_wait(limits, state, now) != WAIT_NONE ||
		age(state, now) >= limit)
		return INT64_MAX;
	return limit - age(state, now);
}
