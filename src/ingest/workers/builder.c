/*
 * builder.c
 *	  The worker that seals a stream's segments and keeps its tables in shape.
 *
 * A stream has one builder at most, which lives only while it has work.  So no
 * seal runs beside maintenance of the same stream, and maintenance makes way
 * when a build is asked for.
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "miscadmin.h"
#include "utils/timestamp.h"

#include "ingest/workers/life_cycle.h"
#include "ingest/workers/requests.h"
#include "ingest/workers/worker.h"
#include "store/catalog/inbox.h"
#include "store/catalog/rejects.h"
#include "store/maintenance/maintenance.h"
#include "store/samples/staging.h"
#include "store/table/table.h"
#include "store/table/table_vacuum.h"

/* So that seal_stream returns on a stream that always has a build to do. */
#define THOROUGH_YIELDS 8

#define LINGER_NAPS 20
#define LINGER_NAP (5 * MILLISECOND)

PGDLLEXPORT void counter_rate_builder_main(Datum arg);

static bool thorough; /* the maintenance in progress is for seal_stream */
static int thorough_yields;
static volatile Oid vacuum_seen;

/* The number of consumers that the stream has ever had; 0 if it is gone. */
static int
count_consumers(void)
{
	Stream *stream = worker_begin(WITH_NO_LOCK);
	int count = stream ? list_length(progress_list(stream->id, NULL)) : 0;

	worker_commit();
	return count;
}

static void
write_step(const Stream *stream, Progress *progress, SegmentEvent event)
{
	if (!life_cycle_step(stream, progress, event, GetCurrentTimestamp()))
		return;
	progress_write(stream->id, progress);
	request_at_commit(stream->relid, progress->consumer,
					  WORK_RUN | ASK_IF_SCHEDULED);
}

/* Whether seal_stream has asked for the segment, or its consumer is no more. */
static bool
is_to_flush(const Stream *stream, const Progress *progress, int64 up_to)
{
	return progress->committing == NO_SEGMENT &&
		   (progress->segment <= up_to ||
			progress->consumer >= stream->settings.consumers);
}

/* Commit a consumer's segment if due.  Return its committing one, if any. */
static int64
flush(int consumer, int64 up_to)
{
	Stream *stream = worker_begin(WITH_BUILD_LOCK);
	int64 committing = NO_SEGMENT;

	if (stream)
	{
		Progress *progress =
			list_nth(progress_list(stream->id, NULL), consumer);

		if (is_to_flush(stream, progress, up_to))
		{
			progress = progress_lock(stream->relid, stream->id, consumer);
			if (is_to_flush(stream, progress, up_to))
				write_step(stream, progress, SEGMENT_FLUSH);
		}
		committing = progress->committing;
	}
	worker_commit();
	return committing;
}

static void
show_build(int64 segment)
{
	TimestampTz now = GetCurrentTimestamp();

	LWLockAcquire(job_control->lock, LW_EXCLUSIVE);
	my_job->building = segment;
	my_job->built_samples = 0;
	my_job->build_started_at = now;
	LWLockRelease(job_control->lock);
}

static void
show_progress(int64 done)
{
	LWLockAcquire(job_control->lock, LW_EXCLUSIVE);
	my_job->built_samples = done;
	LWLockRelease(job_control->lock);
}

/* One transaction moves the samples, and promotes the temporary segment. */
static void
build(int consumer, int64 segment)
{
	Stream *stream = worker_begin(WITH_BUILD_LOCK);

	if (stream)
	{
		worker_report(
			true, psprintf("building segment %lld of", (long long) segment));
		show_build(segment);
		samples_seal(stream, segment, show_progress);

		/* The consumer will wait for our commit, so make that short. */
		XLogFlush(XactLastRecEnd);
		write_step(stream, progress_lock(stream->relid, stream->id, consumer),
				   SEGMENT_BUILT);
	}
	worker_commit();
	show_build(NO_SEGMENT);
}

static bool
are_builds_held(void)
{
	worker_serve_signals();
	return max_builders == 0;
}

/*
 * Twice for each consumer: a segment that is temporary can be committed only
 * after the one before it is sealed.  Return false if builds have come to be
 * held.
 */
static bool
build_all(int consumers, int64 flush_up_to)
{
	for (int round = 0; round < 2; round++)
		for (int consumer = 0; consumer < consumers; consumer++)
		{
			int64 segment = flush(consumer, flush_up_to);

			if (are_builds_held())
				return false;
			if (segment != NO_SEGMENT)
				build(consumer, segment);
		}
	return true;
}

/* Safe in a signal handler. */
static bool
is_in_the_way(void)
{
	int work = ((volatile Job *) my_job)->work;

	if (thorough)
		return thorough_yields < THOROUGH_YIELDS && (work & WORK_BUILD);
	return (work & WORK_URGENT) || worker_must_yield();
}

/* Settings are reloaded only between transactions. */
static bool
should_yield(void)
{
	return (!IsTransactionState() && are_builds_held()) || is_in_the_way();
}

/*
 * Maintenance makes way between its steps, but a vacuum is one step however
 * large the table.  So one that has lasted from one check to the next is
 * cancelled, as autovacuum is for a lock.
 */
static bool
should_cancel_vacuum(void)
{
	bool is_long = OidIsValid(vacuum_seen) && vacuum_seen == cancellable_vacuum;

	vacuum_seen = cancellable_vacuum;
	return is_long && is_in_the_way();
}

static void
vacuum_messages(bool shrink)
{
	Stream *stream = worker_begin(WITH_NO_LOCK);

	if (stream)
	{
		worker_report(true, "vacuuming");
		inbox_vacuum(stream->id, shrink);
		rejects_vacuum(stream->id, shrink);
	}
	worker_commit();
}

static void
run_maintenance(void *finished)
{
	*(bool *) finished =
		maintenance_run(my_job->key.relid, thorough, should_yield);
}

/* Return false if it had to make way. */
static bool
maintain(bool thoroughly)
{
	bool finished = false;

	worker_report(true, "compacting");
	thorough = thoroughly;
	vacuum_seen = InvalidOid;
	(void) worker_run_cancellable(run_maintenance, &finished,
								  should_cancel_vacuum);
	cancellable_vacuum = InvalidOid;
	if (!finished && thorough && is_in_the_way())
		thorough_yields++;
	return finished;
}

/* Do what has been asked for so far.  Return false if we are to end. */
static bool
run_round(void)
{
	int work = worker_take_work();
	int consumers;
	Job asked;

	if (work == 0)
		return false;

	worker_set_state(WORKER_BUSY);

	/* This round also serves a request to seal that is newer than "work". */
	job_peek(my_job->key, &asked);
	consumers = count_consumers();
	if (work & WORK_FLUSH)
		for (int consumer = 0; consumer < consumers; consumer++)
			flush(consumer, asked.flush_up_to);
	worker_did(WORK_FLUSH);
	if (!asked.may_build || are_builds_held())
		return false;

	if ((work & (WORK_BUILD | WORK_SEAL)) &&
		!build_all(consumers,
				   work & WORK_SEAL ? asked.flush_up_to : NO_SEGMENT))
		return false;
	if (work & (WORK_VACUUM | WORK_SHRINK))
		vacuum_messages(work & WORK_SHRINK);
	worker_did(WORK_VACUUM | WORK_SHRINK);

	/* Every build leaves staging to be vacuumed. */
	if (consumers > 0 && (work & (WORK_BUILD | WORK_SEAL | WORK_MAINTENANCE)) &&
		!maintain(work & WORK_SEAL))
	{
		worker_did(WORK_BUILD);
		job_request(my_job->key, WORK_MAINTENANCE);
		return true;
	}

	LWLockAcquire(job_control->lock, LW_EXCLUSIVE);
	if (work & WORK_SEAL)
		my_job->seal_done = asked.seal_asked;
	my_job->taken = 0;
	LWLockRelease(job_control->lock);
	thorough_yields = 0;
	return true;
}

/*
 * Starting a worker costs more than building a small segment, so stay for a
 * moment.  Return whether more work has come, and is ours to do.
 */
static bool
linger(void)
{
	worker_report(false, "waiting for a segment of");
	worker_set_state(WORKER_IDLE);
	for (int naps = 0; naps < LINGER_NAPS; naps++)
	{
		ResetLatch(MyLatch);
		if (worker_must_yield() || are_builds_held())
			break;
		if (worker_is_asked(WORK_ANY))
			return true;
		worker_nap(WL_LATCH_SET, LINGER_NAP);
	}
	return false;
}

static void
run_rounds(void *arg)
{
	while (run_round())
	{
		worker_reset_memory();
		worker_note_success();
		if (!linger())
			break;
	}
}

void
counter_rate_builder_main(Datum arg)
{
	worker_start();
	worker_try(run_rounds, NULL);
	worker_exit();
}
