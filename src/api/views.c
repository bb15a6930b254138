/*
 * views.c
 *	  The rows of the views streams, positions, segments, rejects and gaps.
 *
 * Each function is about one stream, and gives no rows to a user who may not
 * read it.  What comes from tables is read in the query's snapshot, so the
 * counts agree with the samples that the same query sees.
 */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "glue/compat.h"
#include "ingest/source/share.h"
#include "ingest/source/source.h"
#include "ingest/workers/jobs.h"
#include "ingest/workers/life_cycle.h"
#include "store/catalog/gaps.h"
#include "store/catalog/inbox.h"
#include "store/catalog/rejects.h"
#include "store/catalog/segments.h"
#include "store/catalog/stream_state.h"
#include "store/samples/samples.h"

#define MAX_COLUMNS 20

/* A function's result, and the row that is being filled from left to right. */
typedef struct Rows
{
	ReturnSetInfo *result;
	Datum values[MAX_COLUMNS];
	bool nulls[MAX_COLUMNS];
	int filled;
} Rows;

PG_FUNCTION_INFO_V1(counter_rate_readable_streams);
PG_FUNCTION_INFO_V1(counter_rate_status_rows);
PG_FUNCTION_INFO_V1(counter_rate_position_rows);
PG_FUNCTION_INFO_V1(counter_rate_segment_rows);
PG_FUNCTION_INFO_V1(counter_rate_reject_rows);
PG_FUNCTION_INFO_V1(counter_rate_gap_rows);

static void
put(Rows *rows, Datum value, bool known)
{
	Assert(rows->filled < MAX_COLUMNS);
	rows->values[rows->filled] = value;
	rows->nulls[rows->filled++] = !known;
}

static void
put_int(Rows *rows, int32 value)
{
	put(rows, Int32GetDatum(value), true);
}

/* A negative count is not known. */
static void
put_count(Rows *rows, int64 count)
{
	put(rows, Int64GetDatum(count), count >= 0);
}

static void
put_text(Rows *rows, const char *string)
{
	put(rows, string ? CStringGetTextDatum(string) : 0, string != NULL);
}

static void
put_time(Rows *rows, TimestampTz time)
{
	put(rows, TimestampTzGetDatum(time), time != NEVER);
}

static void
end_row(Rows *rows)
{
	Assert(rows->filled == rows->result->setDesc->natts);
	tuplestore_putvalues(rows->result->setResult, rows->result->setDesc,
						 rows->values, rows->nulls);
	rows->filled = 0;
}

static Rows
begin_rows(FunctionCallInfo fcinfo)
{
	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
	return (Rows){.result = (ReturnSetInfo *) fcinfo->resultinfo};
}

/* NULL if the stream is gone, or not the user's to read. */
static Stream *
open_readable(Oid relid)
{
	return samples_may_read(relid) ? stream_open(relid, AccessShareLock, true)
								   : NULL;
}

Datum
counter_rate_readable_streams(PG_FUNCTION_ARGS)
{
	Rows rows = begin_rows(fcinfo);
	List *streams = stream_list();
	ListCell *cell;

	foreach (cell, streams)
	{
		if (!samples_may_read(lfirst_oid(cell)))
			continue;
		put(&rows, ObjectIdGetDatum(lfirst_oid(cell)), true);
		end_row(&rows);
	}
	return 0;
}

static bool
is_consumed_here(const Stream *stream, int32 partition)
{
	for (int consumer = 0; consumer < stream->settings.consumers; consumer++)
		if (source_owns(stream, consumer, partition))
			return true;
	return false;
}

/* A list of Position.  An inbox's lag is counted afresh. */
static List *
current_positions(const Stream *stream)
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

Datum
counter_rate_position_rows(PG_FUNCTION_ARGS)
{
	Rows rows = begin_rows(fcinfo);
	Stream *stream = open_readable(PG_GETARG_OID(0));
	List *positions = stream ? current_positions(stream) : NIL;
	ListCell *cell;

	foreach (cell, positions)
	{
		const Position *position = lfirst(cell);

		put_int(&rows, position->partition);
		put_text(&rows, position->position);
		put_count(&rows, position->lag);
		end_row(&rows);
	}
	return 0;
}

/* The sum of the lags that are known; -1 if none is. */
static int64
total_lag(const Stream *stream)
{
	List *positions = current_positions(stream);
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

static void
put_status(Rows *rows, const Stream *stream)
{
	bool paused = stream_state_read(stream->id, GetActiveSnapshot()).paused;
	Job job = paused ? (Job){.health = JOB_WELL} : worst_consumer(stream);
	Progress total;
	const char *wait_reason = total_progress(stream, paused, &total);
	Interval waited_for = {.time = total.waited_for};

	put_text(rows, stream->source);
	put_text(rows, state_name(paused, job.health, wait_reason != NULL));
	put_count(rows, total.messages);
	put_count(rows, total.samples);
	put_count(rows, total.rejected);
	put_count(rows, total.ignored);
	put_count(rows, total_lag(stream));
	put_time(rows, total.last_sample_time);
	put_time(rows, total.last_commit_at);
	put_count(rows, total.waits);
	put(rows, IntervalPGetDatum(&waited_for), true);
	if (job.health == JOB_WELL)
		job_peek(job_key(stream->relid, JOB_BUILDER), &job);
	put_text(rows, job.health != JOB_WELL ? job.error : NULL);
	put_text(rows, wait_reason);
	put_text(rows, stream->format);
	put(rows, JsonbPGetDatum(stream->settings.given),
		stream->settings.given != NULL);
	end_row(rows);
}

Datum
counter_rate_status_rows(PG_FUNCTION_ARGS)
{
	Rows rows = begin_rows(fcinfo);
	Stream *stream = open_readable(PG_GETARG_OID(0));

	if (stream)
		put_status(&rows, stream);
	return 0;
}

static void
put_segment(Rows *rows, const Segment *segment, const char *state,
			const Job *builder)
{
	bool building =
		builder->building == segment->number && segment->sealed_at == NEVER;

	put_count(rows, segment->number);
	put_text(rows, state);
	put_count(rows, segment->samples);
	put_time(rows, segment->opened_at);
	put_time(rows, segment->committed_at);
	put_time(rows, segment->sealed_at);
	put_int(rows, segment->consumer);
	put_time(rows, building ? builder->build_started_at : NEVER);
	put_count(rows, building ? builder->built_samples : -1);
	end_row(rows);
}

static void
put_segments(Rows *rows, const Stream *stream)
{
	List *segments = segments_list(stream->id, GetActiveSnapshot());
	List *consumers = progress_list(stream->id, GetActiveSnapshot());
	Job builder = {.building = NO_SEGMENT};
	ListCell *cell;

	job_peek(job_key(stream->relid, JOB_BUILDER), &builder);
	foreach (cell, segments)
	{
		const Segment *segment = lfirst(cell);

		put_segment(rows, segment,
					segment->sealed_at == NEVER ? "committing" : "sealed",
					&builder);
	}
	foreach (cell, consumers)
	{
		const Progress *progress = lfirst(cell);
		Segment open = {.number = progress->segment,
						.consumer = progress->consumer,
						.samples = progress->segment_samples,
						.opened_at = progress->opened_at,
						.committed_at = NEVER,
						.sealed_at = NEVER};

		if (open.number != NO_SEGMENT &&
			(open.consumer < stream->settings.consumers || open.samples > 0))
			put_segment(rows, &open,
						progress->committing == NO_SEGMENT ? "consuming"
														   : "temporary",
						&builder);
	}
}

Datum
counter_rate_segment_rows(PG_FUNCTION_ARGS)
{
	Rows rows = begin_rows(fcinfo);
	Stream *stream = open_readable(PG_GETARG_OID(0));

	if (stream)
		put_segments(&rows, stream);
	return 0;
}

static void
put_reject(const Reject *reject, void *arg)
{
	Rows *rows = arg;
	bytea *message = cstring_to_text_with_len(reject->data, (int) reject->size);

	put_int(rows, reject->partition);
	put_text(rows, reject->position);
	put(rows, PointerGetDatum(message), true);
	put_time(rows, reject->message_time);
	put_text(rows, reject->reason);
	put_time(rows, reject->rejected_at);
	end_row(rows);
	pfree(message);
}

Datum
counter_rate_reject_rows(PG_FUNCTION_ARGS)
{
	Rows rows = begin_rows(fcinfo);
	Stream *stream = open_readable(PG_GETARG_OID(0));

	if (stream)
		rejects_visit(stream->id, GetActiveSnapshot(), put_reject, &rows);
	return 0;
}

Datum
counter_rate_gap_rows(PG_FUNCTION_ARGS)
{
	Rows rows = begin_rows(fcinfo);
	Stream *stream = open_readable(PG_GETARG_OID(0));
	List *gaps = stream ? gaps_list(stream->id, GetActiveSnapshot()) : NIL;
	ListCell *cell;

	foreach (cell, gaps)
	{
		const SkippedGap *gap = lfirst(cell);

		put_int(&rows, gap->partition);
		put_text(&rows, gap->from);
		put_text(&rows, gap->to);
		put_text(&rows, gap->reason);
		put_time(&rows, gap->skipped_at);
		end_row(&rows);
	}
	return 0;
}
