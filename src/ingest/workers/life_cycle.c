/*
 * life_cycle.c
 *	  The segment machine, applied to a consumer's stored progress.
 */
#include "postgres.h"

#include "ingest/workers/life_cycle.h"
#include "ingest/workers/requests.h"
#include "store/catalog/segments.h"

static SegmentLimits
limits_of(const Stream *stream)
{
	const StreamSettings *settings = &stream->settings;

	return (SegmentLimits){.rows = settings->segment_rows,
						   .time = settings->segment_time,
						   .pauseless = settings->pauseless,
						   .temporary_ratio = settings->temporary_ratio,
						   .temporary_time = settings->temporary_timeout};
}

static SegmentState
state_of(const Progress *progress)
{
	SegmentState state = {PHASE_TEMPORARY, progress->segment_samples,
						  progress->opened_at};

	if (progress->committing == NO_SEGMENT)
		state.phase = PHASE_CONSUMING;
	else if (progress->segment == NO_SEGMENT)
		state.phase = PHASE_COMMITTING;
	return state;
}

bool
life_cycle_step(const Stream *stream, Progress *progress, SegmentEvent event,
				TimestampTz now)
{
	SegmentLimits limits = limits_of(stream);
	SegmentState before = state_of(progress);
	SegmentState after = segment_step(&limits, before, event, now);

	if (after.phase == before.phase)
		return false;

	if (before.phase == PHASE_CONSUMING)
	{
		segments_commit(stream->id, progress, now);
		progress->committing = progress->segment;
		progress->segment = NO_SEGMENT;
		request_at_commit(stream->relid, JOB_BUILDER, WORK_BUILD);
	}
	if (after.phase == PHASE_CONSUMING)
	{
		segments_seal(stream->id, progress->committing, now);
		progress->committing = NO_SEGMENT;
		life_cycle_set_waiting(progress, false, now);
	}
	if (after.phase != PHASE_COMMITTING && progress->segment == NO_SEGMENT)
		progress->segment = progress_next_segment(stream->relid, stream->id);
	progress->segment_samples = after.samples;
	progress->opened_at = after.opened_at;
	return true;
}

SegmentWait
life_cycle_wait(const Stream *stream, const Progress *progress, TimestampTz now)
{
	SegmentLimits limits = limits_of(stream);

	return segment_wait(&limits, state_of(progress), now);
}

int64
life_cycle_room(const Stream *stream, const Progress *progress, TimestampTz now)
{
	SegmentLimits limits = limits_of(stream);

	return segment_room(&limits, state_of(progress), now);
}

int64
life_cycle_time_left(const Stream *stream, const Progress *progress,
					 TimestampTz now)
{
	SegmentLimits limits = limits_of(stream);

	return segment_time_left(&limits, state_of(progress), now);
}

bool
life_cycle_set_waiting(Progress *progress, bool waiting, TimestampTz now)
{
	if (waiting == (progress->waiting_since != NEVER))
		return false;
	if (waiting)
		progress->waits++;
	else
		progress->waited_for += Max(now - progress->waiting_since, 0);
	progress->waiting_since = waiting ? now : NEVER;
	return true;
}

const char *
life_cycle_explain(SegmentWait wait)
{
	switch (wait)
	{
		case WAIT_NOT_PAUSELESS:
			return "pauseless consumption is not enabled";
		case WAIT_TEMPORARY_FULL:
			return "the temporary segment is full";
		case WAIT_TEMPORARY_TIMED_OUT:
			return "the temporary segment has timed out";
		case WAIT_NONE:
			break;
	}
	return NULL;
}
