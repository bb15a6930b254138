/*
 * control.c
 *	  What users ask of a stream's workers: to start, stop, move or read.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "ingest/control.h"
#include "ingest/intake.h"
#include "ingest/seek.h"
#include "ingest/source/source.h"
#include "ingest/start.h"
#include "ingest/workers/life_cycle.h"
#include "ingest/workers/requests.h"
#include "store/catalog/gaps.h"
#include "store/catalog/inbox.h"
#include "store/catalog/metrics.h"
#include "store/catalog/rejects.h"
#include "store/catalog/release.h"
#include "store/catalog/segments.h"
#include "store/catalog/stream_state.h"
#include "store/catalog/tokens.h"

void
control_require_launcher(void)
{
	if (job_control == NULL)
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg(NOT_PRELOADED),
				 errhint("Add it to that parameter, and restart the server.")));
}

/* Give each consumer that is new its first segment. */
static void
add_consumers(const Stream *stream)
{
	for (int consumer = list_length(progress_list(stream->id, NULL));
		 consumer < stream->settings.consumers; consumer++)
	{
		Progress progress = {
			.consumer = consumer,
			.segment = progress_next_segment(stream->relid, stream->id),
			.opened_at = GetCurrentTimestamp(),
			.last_sample_time = NEVER,
			.last_commit_at = NEVER,
			.waiting_since = NEVER};

		progress_write(stream->id, &progress);
	}
}

/* Have the consumers look at the stream, even those that are backing off. */
static void
tell_consumers(const Stream *stream, bool start)
{
	int count = list_length(progress_list(stream->id, NULL));

	for (int consumer = 0; consumer < count; consumer++)
		request_at_commit(stream->relid, consumer,
						  start && consumer < stream->settings.consumers
							  ? WORK_RUN | ASK_AFRESH
							  : WORK_RUN | ASK_AFRESH | ASK_IF_SCHEDULED);
}

/* Ask for the builder if a segment is committing, or has lost its consumer. */
static void
tell_builder(const Stream *stream)
{
	List *consumers = progress_list(stream->id, NULL);
	ListCell *cell;

	foreach (cell, consumers)
	{
		const Progress *progress = lfirst(cell);

		if (progress->committing != NO_SEGMENT ||
			progress->consumer >= stream->settings.consumers)
			request_at_commit(stream->relid, JOB_BUILDER,
							  WORK_BUILD | ASK_AFRESH);
	}
}

void
control_stream_created(const Stream *stream)
{
	control_require_launcher();
	inbox_create_storage(stream->id);
	rejects_create_storage(stream->id);
	if (release_is_installed("1.1.0"))
	{
		(void) inbox_add_labels_column(stream->id);
		(void) rejects_add_labels_column(stream->id);
	}
	add_consumers(stream);
	start_store(stream);
	stream_state_write(stream->id, false);
	tell_consumers(stream, true);
}

/* The inbox and the rejects must be able to hold a message's labels. */
static void
require_labels(const Stream *stream)
{
	if (rejects_have_labels_column(stream->id))
		return;
	release_require("1.1.0", "a message with labels");
	ereport(
		ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		errmsg("stream \"%s\" cannot take labels until its storage is migrated",
			   stream->name),
		errhint("Call counter_rate.seal_stream, which migrates it at once."));
}

/* Nothing would read the inbox of a stream that has another source. */
static void
check_inbox_is_empty(const Stream *stream)
{
	InboxKey key;

	if (inbox_last(stream->id, &key))
		ereport(
			ERROR,
			(errcode(ERRCODE_OBJECT_IN_USE),
			 errmsg("stream \"%s\" has messages in its inbox", stream->name),
			 errhint(
				 "Stop publishing and call wait_for_stream before you change the source.")));
}

void
control_stream_altered(const Stream *before, const Stream *after)
{
	bool moves = !source_keeps_positions(before, after);
	StreamState state;

	if (after->settings.consumers > before->settings.consumers)
		lock_workers_out(after->relid);
	else
		lock_ingest_exclusive(after->relid);
	if (after->settings.redis_labels != NIL)
		require_labels(after);
	if (moves)
	{
		check_inbox_is_empty(after);
		positions_delete(after->id);
		start_store(after);
	}
	add_consumers(after);

	state = stream_state_read(after->id, NULL);
	tell_consumers(after, !state.paused);
	if (!state.restored)
		tell_builder(after);
}

void
control_stream_dropped(Oid relid, int32 stream_id)
{
	int consumers = list_length(progress_list(stream_id, NULL));

	/* Each job ends when its worker finds the stream gone. */
	for (int number = JOB_BUILDER; number < consumers; number++)
		request_at_commit(relid, number,
						  WORK_RUN | ASK_AFRESH | ASK_IF_SCHEDULED);
	stream_state_delete(stream_id);
	progress_delete(stream_id);
	segments_delete(stream_id);
	positions_delete(stream_id);
	gaps_delete(stream_id);
	tokens_delete_all(stream_id);
	metrics_delete(stream_id);
}

/* A wait that was in a dump has no known end, so it adds no time. */
static void
forget_waits(const Stream *stream)
{
	int count = list_length(progress_list(stream->id, NULL));

	lock_workers_out(stream->relid);
	for (int consumer = 0; consumer < count; consumer++)
	{
		Progress *progress = progress_lock(stream->relid, stream->id, consumer);

		if (life_cycle_set_waiting(progress, false, progress->waiting_since))
			progress_write(stream->id, progress);
	}
}

void
control_pause(const Stream *stream)
{
	lock_ingest_exclusive(stream->relid);
	if (!stream_state_read(stream->id, NULL).paused)
	{
		stream_state_write(stream->id, true);
		tell_consumers(stream, false);
	}
}

void
control_resume(const Stream *stream)
{
	control_require_launcher();
	if (stream_state_read(stream->id, NULL).restored)
		forget_waits(stream);
	lock_ingest_exclusive(stream->relid);
	stream_state_write(stream->id, false);
	tell_consumers(stream, true);
	tell_builder(stream);
}

void
control_seek(const Stream *stream, const char *target, int32 partition)
{
	const SourceType *type = source_type(stream);
	Seek seek;

	if (type->resolve == NULL)
		ereport(ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg("cannot seek in the %s of stream \"%s\"", type->name,
						stream->name),
				 errdetail("Its messages are deleted as they are consumed.")));

	seek = seek_plan(stream, target, partition);
	lock_ingest_exclusive(stream->relid);
	seek_apply(stream, &seek);
	stream_state_write(stream->id, stream_state_read(stream->id, NULL).paused);
	tell_consumers(stream, false);
}

static void
retry_reject(const Reject *reject, void *intake)
{
	intake_reject(intake, reject);
}

/* The samples are late ones, and are stored as a backfill is. */
int64
control_retry_rejects(const Stream *stream)
{
	Parser *parser = parser_create(stream);
	Batch *batch = batch_create(stream);
	int64 retried = 0;
	int consumers;

	lock_workers_out(stream->relid);
	consumers = list_length(progress_list(stream->id, NULL));
	for (int consumer = 0; consumer < consumers; consumer++)
	{
		Progress *progress = progress_lock(stream->relid, stream->id, consumer);
		Intake intake;

		intake_begin(&intake, stream, parser, batch, progress, BATCH_BACKFILL);
		rejects_take(stream->id, consumer, retry_reject, &intake);
		intake_end(&intake);
		if (intake.messages > 0)
			progress_write(stream->id, progress);
		retried += intake.messages;
	}
	request_maintenance_check(stream->relid);
	return retried;
}

void
control_publish(const Stream *stream, const bytea *message, Slice labels)
{
	if (source_type(stream) != &inbox_source)
		ereport(
			ERROR,
			(errcode(ERRCODE_WRONG_OBJECT_TYPE),
			 errmsg("stream \"%s\" does not read an inbox", stream->name),
			 errhint("Send the message to its broker, or INSERT samples.")));
	if (labels.size > 0)
		require_labels(stream);
	inbox_add(stream->id, message, labels);
	request_at_commit(stream->relid, 0, WORK_RUN | ASK_IF_SCHEDULED);
}
