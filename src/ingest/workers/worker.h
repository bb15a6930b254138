/*
 * worker.h
 *	  What consumers, builders and probes have in common.
 */
#ifndef INGEST_WORKERS_WORKER_H
#define INGEST_WORKERS_WORKER_H

#include "ingest/workers/jobs.h"
#include "store/catalog/stream.h"
#include "store/catalog/stream_state.h"

/* Durations are in microseconds. */
#define MILLISECOND INT64CONST(1000)

/* This worker's job.  Its key may be read without the lock. */
extern Job *my_job;

/* Take up the job that the launcher has named, and connect to its database. */
extern void worker_start(void);

/* Only connect, for a worker that has no job. */
extern void worker_connect(Oid database);

/* Serve interrupts and reloads.  Call it outside a transaction. */
extern void worker_serve_signals(void);

/* All the work that has been asked for and is not yet done. */
extern int worker_take_work(void);
extern void worker_did(int work);

/* Whether such work has been asked for since it was last taken. */
extern bool worker_is_asked(int work);

/* Tell the scheduler. */
extern void worker_set_state(WorkerState state);

/* Whether another job needs our place.  Safe in a signal handler. */
extern bool worker_must_yield(void);

/*
 * Outside a transaction, call "body", and meanwhile "should_cancel" a few times
 * a second, from a signal handler.  If that says so, abort what "body" is doing
 * and return false.
 */
extern bool worker_run_cancellable(void (*body)(void *), void *arg,
								   bool (*should_cancel)(void));

/* Free all that was allocated outside transactions and other contexts. */
extern void worker_reset_memory(void);

/*
 * Start a transaction as the stream's owner, with an active snapshot, and open
 * the stream.  If the stream is gone, return NULL.  Either way, worker_commit
 * must follow.  A worker that must yield while it waits for the locks ends.
 */
extern Stream *worker_begin(WorkerLock lock);
extern void worker_commit(void);

/* Tell pg_stat_activity: "<doing> stream <name>". */
extern void worker_report(bool active, const char *doing);

/*
 * Call "body".  If it raises an error, abort the transaction, note the error
 * in the job, which then backs off, and return false.
 */
extern bool worker_try(void (*body)(void *), void *arg);

/* Note that the job cannot go on until the owner acts, or that all is well. */
extern void worker_note_failure(const char *error);
extern void worker_note_success(void);

/* Sleep.  "events" is WL_LATCH_SET to wake early, or else 0. */
extern void worker_nap(int events, int64 duration);

/* Sleep until the job has backed off long enough, or end if we must yield. */
extern void worker_back_off(void);

/*
 * End, with all work done that was taken, and have another worker started at
 * "wake_at".  If that is 0, the job ends too.
 */
extern void worker_finish(TimestampTz wake_at, bool wants_spare_slot)
	__attribute__((noreturn));

/* End.  The launcher starts another worker if work is left. */
extern void worker_exit(void) __attribute__((noreturn));

#endif
