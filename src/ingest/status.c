/*
 * status.c
 *	  How a stream fares, from its tables and its workers' jobs.
 */
#include "postgres.h"

#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "ingest/source/share.h"
#include "ingest/source/source.h"
#include "ingest/status.h"
#include "ingest/workers/jobs.h"
#include "ingest/workers/life_cycle.h"
#include "store/catalog/inbox.h"
#include "store/catalog/stream_state.h"

static bool
is_consumed_here(const Stream *stream, int32 partition)
{
	for (int consumer = 0; consumer < stream->settings.consumers; consumer++)
		if (source_owns(stream, consumer, partition))
			return true;
	return false;
}

List *
status_positions(const Stream *stream)
{
	List *positions = positions_read(stream->id, GetActiveSnapshot());
	ListCell *cell;

	if (strcmp(stream->source, inbox_source.name) == 0)
	{
		Position *position = palloc0(sizeof(Position));

		position->position =
			positions ? ((Position *) linitial(positions))->position : "0";
		position->lag = inbox_count(stream->id, GetActiveSnapshot());
		return list_make1(position);
	}
	foreach (cell, positions)
	{
		int32 partition = ((Position *) lfirst(cell))->partition;

		if (partition == PARTITION_UNRESOLVED ||
			!is_consumed_here(stream, partition))
			positions = foreach_delete_current(positions, cell);
	}
	return positions;
}

/* The sum of the lags that are known; -1 if none is. */
static int64
total_lag(const Stream *stream)
{
	List *positions = status_positions(stream);
	int64 total = -1;
	ListCell *cell;

	foreach (cell, positions)
	{
		const Position *position = lfirst(cell);

		if (position->lag >= 0)
			total = Max(total, 0) + position->lag;
	}
	return total;
}

/* Sum the counts of all consumers.  Return why one is waiting, or NULL. */
static const char *
total_progress(const Stream *stream, bool paused, Progress *total)
{
	List *consumers = progress_list(stream->id, GetActiveSnapshot());
	TimestampTz now = GetCurrentTimestamp();
	const char *wait_reason = NULL;
	ListCell *cell;

	*total = (Progress){.last_sample_time = NEVER, .last_commit_at = NEVER};
	foreach (cell, consumers)
	{
		Progress *progress = lfirst(cell);

		if (!paused && life_cycle_set_waiting(progress, false, now) &&
			wait_reason == NULL)
			wait_reason =
				life_cycle_explain(life_cycle_wait(stream, progress, now));
		total->messages += progress->messages;
		total->samples += progress->samples;
		total->rejected += progress->rejected;
		total->ignored += progress->ignored;
		total->waits += progress->waits;
		total->waited_for += progress->waited_for;
		total->last_sample_time =
			Max(total->last_sample_time, progress->last_sample_time);
		total->last_commit_at =
			Max(total->last_commit_at, progress->last_commit_at);
	}
	return wait_reason;
}

/* The job of the consumer that fares worst, or of the probe to find it. */
static Job
worst_consumer(const Stream *stream)
{
	Job worst = {.health = JOB_WELL};

	if (jobs_are_impossible())
		return (Job){.health = JOB_FAILED, .error = NOT_PRELOADED};
	for (int number = 0; number < stream->settings.consumers; number++)
	{
		Job job;

		if ((job_peek(job_key(stream->relid, number), &job) ||
			 job_peek(job_key(InvalidOid, JOB_PROBE), &job)) &&
			job.health > worst.health)
			worst = job;
	}
	return worst;
}

static const char *
state_name(bool paused, JobHealth health, bool waiting)
{
	if (paused)
		return "paused";
	if (health != JOB_WELL)
		return health == JOB_FAILED ? "failed" : "retrying";
	return waiting ? "waiting" : "consuming";
}

StreamStatus
status_read(const Stream *stream)
{
	bool paused = stream_state_read(stream->id, GetActiveSnapshot()).paused;
	Job job = paused ? (Job){.health = JOB_WELL} : worst_consumer(stream);
	StreamStatus status = {.lag = total_lag(stream)};

	status.wait_reason = total_progress(stream, paused, &status.total);
	status.state = state_name(paused, job.health, status.wait_reason != NULL);
	if (job.health == JOB_WELL)
		job_peek(job_key(stream->relid, JOB_BUILDER), &job);
	if (job.health != JOB_WELL)
		status.last_error = pstrdup(job.error);
	return status;
}
