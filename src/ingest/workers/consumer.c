/*
 * consumer.c
 *	  The worker that reads a stream's source into staging.
 *
 * Each pass is one transaction, which commits a batch of samples with its
 * positions, rejects and counts.  After an error all that is in memory is
 * thrown away, and the source is opened again at the committed positions.  The
 * consumer of an inbox also takes the writes that come by HTTP.
 *
 * The worker ends when its inbox is idle or another stream needs its slot.  The
 * job stays, and gets a new worker on a request or by its timer.
 */
#include "postgres.h"

#include "access/twophase.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "ingest/intake.h"
#include "ingest/start.h"
#include "ingest/workers/life_cycle.h"
#include "ingest/workers/maintenance_check.h"
#include "ingest/workers/worker.h"
#include "ingest/writes.h"
#include "store/catalog/gaps.h"
#include "store/catalog/stream_state.h"

/* How often to look for what nobody announces, such as COMMIT PREPARED. */
#define POLL_INTERVAL USECS_PER_SEC

/* A quiet broker is asked this often at least, while we have no worker. */
#define LONGEST_POLL (10 * USECS_PER_SEC)

/* How long a broker may take to send its first message, and then its next. */
#define LONGEST_START (5 * USECS_PER_SEC)
#define ANSWER_TIME (250 * MILLISECOND)

#define MAINTENANCE_INTERVAL USECS_PER_SEC
#define WAIT_LOG_INTERVAL (10 * USECS_PER_SEC)

/* Whatever batch.timeout allows, as a pause and a seal wait for a batch. */
#define LONGEST_BATCH (250 * MILLISECOND)

/* The senders of writes wait for the commit, so those gather only this long. */
#define WRITE_GATHERING (2 * MILLISECOND)

/* The clock is read after this many bytes; a message counts as some more. */
#define BYTES_PER_CLOCK (64 * 1024)
#define BYTES_PER_MESSAGE 256

typedef struct Consumer
{
	Oid relid;
	int number;

	/* These are for one definition and epoch, and live in "memory". */
	MemoryContext memory;
	Stream *stream; /* NULL while they are closed */
	int64 epoch;
	Parser *parser;
	Batch *batch;
	Source *source;
	char *failure; /* why we have stopped at a gap, or NULL */
	TimestampTz opened_at;

	TimestampTz heard_at; /* of the latest message, or else the first answer */
	bool had_messages;

	TimestampTz maintenance_checked_at;
	TimestampTz wait_logged_at;
} Consumer;

/* What a pass came to. */
typedef struct Pass
{
	TimestampTz started_at;
	int64 messages;
	bool had_writes;
	bool idle;			  /* the source had no more at hand */
	bool behind;		  /* but more is known to be on its way */
	bool lag_unknown;	  /* or may be */
	bool waiting;		  /* for a build */
	bool may_be_prepared; /* a publisher may commit, and not tell us */
	int64 time_left;	  /* until a segment times out */
} Pass;

PGDLLEXPORT void counter_rate_consumer_main(Datum arg);

static void
close_source(Consumer *consumer)
{
	Source *source = consumer->source;

	consumer->source = NULL;
	if (source)
		source->type->close(source);
}

static void
close_all(Consumer *consumer)
{
	close_source(consumer);
	consumer->stream = NULL;
	consumer->failure = NULL;
	consumer->heard_at = 0;
	consumer->had_messages = false;
	MemoryContextReset(consumer->memory);
}

static void
open_all(Consumer *consumer, int64 epoch)
{
	MemoryContext caller = MemoryContextSwitchTo(consumer->memory);
	Stream *stream = stream_open(consumer->relid, AccessShareLock, false);
	Job job;

	/* A probe asks only for the first consumer. */
	if (consumer->number == 0)
		for (int other = 1; other < stream->settings.consumers; other++)
			if (!job_peek(job_key(consumer->relid, other), &job))
				job_request(job_key(consumer->relid, other), WORK_RUN);

	consumer->parser = parser_create(stream);
	consumer->batch = batch_create(stream);
	consumer->source = source_type(stream)->open(stream, consumer->number,
												 start_positions(stream));
	consumer->stream = stream;
	consumer->epoch = epoch;
	consumer->opened_at = GetCurrentTimestamp();
	MemoryContextSwitchTo(caller);
}

static bool
is_current(const Consumer *consumer, const Stream *stream, StreamState state)
{
	return consumer->stream && consumer->stream->id == stream->id &&
		   consumer->stream->revision == stream->revision &&
		   consumer->stream->owner == stream->owner &&
		   consumer->epoch == state.epoch;
}

/*
 * Half of batch.timeout is for a message to wait until a batch begins, and half
 * for the batch.
 */
static int64
batch_duration(const Consumer *consumer)
{
	return Min(consumer->stream->settings.batch_timeout / 2, LONGEST_BATCH);
}

/* Skip a gap and record it, or stop there.  Return whether to go on. */
static bool
meet_gap(Consumer *consumer, const Gap *gap)
{
	SkippedGap skipped = {gap->partition, gap->from, gap->to, gap->reason,
						  GetCurrentTimestamp()};

	if (!consumer->stream->settings.skip_gaps)
	{
		consumer->failure = MemoryContextStrdup(
			consumer->memory,
			psprintf(
				"gap in partition %d from position %s to %s: %s; use seek_stream, or set on.gap to skip",
				gap->partition, gap->from, gap->to, gap->reason));
		return false;
	}
	gaps_add(consumer->stream->id, &skipped);
	consumer->source->type->skip(consumer->source, gap);
	return true;
}

/* Take a message, or meet a gap.  Return false if the source has no more. */
static bool
take_message(Consumer *consumer, Intake *intake, size_t *bytes)
{
	Source *source = consumer->source;
	Message message = {0};
	Gap gap;
	SourceEvent event = source->type->next(source, &message, &gap);

	if (likely(event == SOURCE_MESSAGE))
		intake_message(intake, &message, source);
	else if (event == SOURCE_IDLE || !meet_gap(consumer, &gap))
		return false;
	*bytes += message.size + BYTES_PER_MESSAGE;
	return true;
}

/* Take messages until the segment is full, time is up or none is at hand. */
static void
consume(Consumer *consumer, Progress *progress, Pass *pass, TimestampTz now)
{
	const Stream *stream = consumer->stream;
	Source *source = consumer->source;
	int64 room = life_cycle_room(stream, progress, now);
	TimestampTz deadline =
		now + Min(batch_duration(consumer),
				  life_cycle_time_left(stream, progress, now));
	int64 reject_weight = progress->reject_weight;
	size_t clock_due = BYTES_PER_CLOCK;
	size_t bytes = 0;
	bool has_more = true;
	Intake intake;

	intake_begin(&intake, stream, consumer->parser, consumer->batch, progress,
				 progress->segment);
	while (intake.samples < room)
	{
		bool wrote =
			source->type == &inbox_source && writes_take(my_job->key, &intake);

		pass->had_writes |= wrote;
		has_more = has_more && take_message(consumer, &intake, &bytes);
		if (!has_more && !wrote)
		{
			pass->idle = true;
			break;
		}
		if (unlikely(wrote || bytes >= clock_due))
		{
			CHECK_FOR_INTERRUPTS();
			if (GetCurrentTimestamp() >= deadline)
				break;
			clock_due = bytes + BYTES_PER_CLOCK;
		}
	}
	intake_end(&intake);

	progress->messages += intake.messages;
	progress->rejected += intake.rejected;
	progress->ignored += intake.ignored;
	pass->messages = intake.messages;
	if (intake.messages > 0)
		my_job->active_at = now;
	my_job->vacuum.garbage += progress->reject_weight - reject_weight;
	if (source->type == &inbox_source)
		my_job->vacuum.garbage += (int64) bytes;
}

static void
store_positions(Consumer *consumer, Pass *pass)
{
	List *positions = consumer->source->type->positions(consumer->source);
	ListCell *cell;

	positions_write(consumer->stream->id, positions);
	if (consumer->source->type == &inbox_source)
		return;
	foreach (cell, positions)
	{
		int64 lag = ((Position *) lfirst(cell))->lag;

		pass->behind |= lag > 0;
		pass->lag_unknown |= lag < 0;
	}
}

/* Count a wait that begins or ends.  Return whether one did. */
static bool
note_wait(Consumer *consumer, Progress *progress, SegmentWait wait,
		  TimestampTz now)
{
	if (!life_cycle_set_waiting(progress, wait != WAIT_NONE, now))
		return false;
	if (wait != WAIT_NONE && now - consumer->wait_logged_at > WAIT_LOG_INTERVAL)
	{
		consumer->wait_logged_at = now;
		ereport(
			LOG,
			(errmsg(
				"stream \"%s\" is waiting for the build of segment %lld: %s",
				consumer->stream->name, (long long) progress->committing,
				life_cycle_explain(wait))));
	}
	return true;
}

/* The body of a pass's transaction, for a stream that is to run. */
static void
run_batch(Consumer *consumer, const Stream *stream, StreamState state,
		  Pass *pass)
{
	Progress *progress =
		progress_lock(consumer->relid, stream->id, consumer->number);
	SegmentWait wait;
	TimestampTz now;
	bool changed;

	if (!is_current(consumer, stream, state))
	{
		close_all(consumer);
		open_all(consumer, state.epoch);
	}

	now = GetCurrentTimestamp();
	changed = life_cycle_step(stream, progress, SEGMENT_TICK, now);
	if (consumer->source)
	{
		/* Look first: one that commits meanwhile is then seen by the batch. */
		pass->may_be_prepared = max_prepared_xacts > 0 &&
								consumer->source->type == &inbox_source &&
								stream_has_writers(stream->relid);

		/* A change of segment is committed before anything follows it. */
		if (!changed)
			consume(consumer, progress, pass, now);
		store_positions(consumer, pass);
	}

	now = GetCurrentTimestamp();
	changed |= life_cycle_step(stream, progress, SEGMENT_TICK, now);
	wait = life_cycle_wait(stream, progress, now);
	changed |= note_wait(consumer, progress, wait, now);
	if (changed || pass->messages > 0)
		progress_write(stream->id, progress);

	pass->waiting = wait != WAIT_NONE;
	pass->time_left = life_cycle_time_left(stream, progress, now);
	if (now - consumer->maintenance_checked_at >= MAINTENANCE_INTERVAL)
	{
		consumer->maintenance_checked_at = now;
		maintenance_check(stream,
						  now - my_job->active_at >= MAINTENANCE_INTERVAL);
	}
}

/* A paused stream waits for nothing. */
static void
stop_waiting(const Consumer *consumer, const Stream *stream)
{
	Progress *progress =
		progress_lock(stream->relid, stream->id, consumer->number);

	if (life_cycle_set_waiting(progress, false, GetCurrentTimestamp()))
		progress_write(stream->id, progress);
}

/* Return false if this consumer is no longer to run. */
static bool
run_pass(Consumer *consumer, Pass *pass)
{
	Stream *stream = worker_begin(WITH_INGEST_LOCK);
	bool runs = false;

	if (stream && consumer->number < stream->settings.consumers)
	{
		StreamState state = stream_state_read(stream->id, NULL);

		runs = !state.paused;
		worker_report(true, runs ? "consuming" : "pausing");
		if (runs)
			run_batch(consumer, stream, state, pass);
		else if (!state.restored)
			stop_waiting(consumer, stream);
	}
	if (!runs)
		writes_refuse(my_job->key);
	worker_commit();
	write_queue_commit();
	return runs;
}

static void
note_health(Consumer *consumer, const Pass *pass)
{
	if (consumer->failure)
	{
		close_source(consumer);
		worker_note_failure(consumer->failure);
	}

	/* Just after opening, idleness may only mean that nothing has come yet. */
	else if (pass->messages > 0 ||
			 (consumer->source->ready &&
			  pass->started_at - consumer->opened_at >= POLL_INTERVAL))
		worker_note_success();
}

/* Whether the source may hold messages that we have yet to take. */
static bool
has_backlog(const Consumer *consumer, const Pass *pass, TimestampTz now)
{
	if (consumer->failure || pass->waiting)
		return false;
	return !consumer->source->ready || !pass->idle || pass->behind ||
		   (pass->lag_unknown && now - consumer->heard_at < ANSWER_TIME);
}

static WorkerState
state_after(Consumer *consumer, const Pass *pass, TimestampTz now)
{
	bool ready = consumer->failure || consumer->source->ready;

	if (pass->messages > 0 || (ready && consumer->heard_at == 0))
		consumer->heard_at = now;
	consumer->had_messages |= pass->messages > 0;

	if (has_backlog(consumer, pass, now))
		return consumer->had_messages ||
					   now - consumer->opened_at > LONGEST_START
				   ? WORKER_BUSY
				   : WORKER_STARTING;
	return consumer->had_messages && !pass->waiting &&
				   now - consumer->heard_at < POLL_INTERVAL
			   ? WORKER_CAUGHT_UP
			   : WORKER_IDLE;
}

/* Whether messages may come that nobody will tell us of. */
static bool
must_poll(const Consumer *consumer, const Pass *pass)
{
	return consumer->source &&
		   (consumer->source->type != &inbox_source || pass->may_be_prepared);
}

/* How long an inbox's consumer is yet to stay, if nothing comes. */
static int64
idle_time_left(const Consumer *consumer, const Pass *pass, TimestampTz now)
{
	if (consumer->failure || must_poll(consumer, pass))
		return PG_INT64_MAX;
	return my_job->active_at + inbox_idle_timeout * MILLISECOND - now;
}

/* End the worker, and set the job's timer for what no request will announce. */
static void
suspend(const Consumer *consumer, const Pass *pass)
{
	TimestampTz now = GetCurrentTimestamp();
	int64 quiet = now - my_job->active_at;
	int64 delay =
		Min(pass->time_left, maintenance_check_delay(consumer->stream, quiet));

	if (pass->may_be_prepared)
		delay = Min(delay, POLL_INTERVAL);
	else if (must_poll(consumer, pass))
		delay = Min(delay, Min(Max(quiet, POLL_INTERVAL), LONGEST_POLL));
	if (consumer->failure == NULL)
		worker_note_success();
	worker_finish(now + delay, must_poll(consumer, pass));
}

/* Tell the scheduler how we fare, and end if the slot is not to stay ours. */
static void
consider_leaving(Consumer *consumer, Pass *pass)
{
	TimestampTz now = GetCurrentTimestamp();
	int64 stay = idle_time_left(consumer, pass, now);

	worker_set_state(state_after(consumer, pass, now));
	if (!has_backlog(consumer, pass, now))
	{
		if (worker_must_yield() || (stay <= 0 && !worker_is_asked(WORK_ANY)))
			suspend(consumer, pass);
		pass->time_left = Min(pass->time_left, Max(stay, 0));
	}
	else if (worker_must_yield())
	{
		job_request(my_job->key, WORK_RUN);
		worker_exit();
	}
	else if (pass->lag_unknown)
		pass->time_left = Min(pass->time_left, ANSWER_TIME);
}

/* Wait until another pass is worth making. */
static void
rest(Consumer *consumer, const Pass *pass)
{
	Source *source = consumer->source;
	int64 duration = Min(pass->time_left, POLL_INTERVAL);

	if (source == NULL || pass->waiting)
	{
		worker_report(false, source ? "waiting for a build of"
									: "stopped at a gap in");

		/* Keep the connection served and the lag fresh. */
		if (source)
			source->type->wait(source, 0);
		if (!worker_is_asked(WORK_RUN))
			worker_nap(WL_LATCH_SET, duration);
		return;
	}
	if (!pass->idle)
		return;

	worker_report(false, "waiting for messages of");

	/* Let messages gather, or a trickle would be one commit for each. */
	if (pass->messages > 0 && !pass->behind)
		worker_nap(0,
				   Min(pass->started_at - GetCurrentTimestamp(), 0) +
					   Min(batch_duration(consumer),
						   pass->had_writes ? WRITE_GATHERING : LONGEST_BATCH));
	if (worker_is_asked(WORK_RUN) || worker_must_yield())
		duration = 0;
	source->type->wait(source, (duration + MILLISECOND - 1) / MILLISECOND);
}

/* Returns only by an error. */
static void
run_passes(void *arg)
{
	Consumer *consumer = arg;

	worker_back_off();
	worker_set_state(WORKER_STARTING);
	for (;;)
	{
		Pass pass = {.started_at = GetCurrentTimestamp()};

		worker_reset_memory();
		ResetLatch(MyLatch);
		worker_serve_signals();
		if (worker_is_asked(WORK_ANY))
			my_job->active_at = pass.started_at;
		worker_take_work();
		if (!run_pass(consumer, &pass))
		{
			worker_note_success();
			worker_finish(0, false);
		}
		note_health(consumer, &pass);
		consider_leaving(consumer, &pass);
		rest(consumer, &pass);
	}
}

void
counter_rate_consumer_main(Datum arg)
{
	Consumer consumer = {0};

	worker_start();
	consumer.relid = my_job->key.relid;
	consumer.number = my_job->key.number;
	consumer.memory = AllocSetContextCreate(
		TopMemoryContext, "counter_rate consumer", ALLOCSET_DEFAULT_SIZES);

	for (;;)
	{
		(void) worker_try(run_passes, &consumer);
		write_queue_fail();
		close_all(&consumer);
		worker_report(false, "waiting to retry");
		worker_set_state(WORKER_IDLE);
	}
}
