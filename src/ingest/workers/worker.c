/*
 * worker.c
 *	  What consumers, builders and probes have in common.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "storage/proc.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timeout.h"
#include "utils/timestamp.h"

#include "ingest/workers/worker.h"

#define CANCEL_CHECK_MS 200

/* How long a job that gave up waiting for a lock stays out of the queue. */
#define LOCK_RETRY_MS 1000

Job *my_job;

static NameData stream_name = {"?"};
static bool leaving; /* by worker_exit */
static MemoryContext worker_memory;
static MemoryContext outer_memory; /* of the caller of worker_begin */

static TimeoutId cancel_timer;
static bool (*cancel_condition)(void);
static volatile sig_atomic_t cancelled;
static volatile sig_atomic_t got_sigint; /* since worker_commit began */

/*
 * Settings of the server or the database that would break a worker, or change
 * what a message means.  lock_timeout is not among them: it makes a worker say
 * what holds it up.
 */
static const char *const pinned_settings[][2] = {
	{"role", "none"},
	{"search_path", "pg_catalog, pg_temp"},
	{"default_transaction_isolation", "read committed"},
	{"default_transaction_read_only", "off"},
	{"statement_timeout", "0"},
	{"transaction_timeout", "0"},
	{"exit_on_error", "off"},
	{"DateStyle", "ISO, YMD"},
	{"IntervalStyle", "postgres"},
	{"TimeZone", "UTC"},
	{"timezone_abbreviations", "Default"},
};

static void
leave_job(int code, Datum arg)
{
	LWLockAcquire(job_control->lock, LW_EXCLUSIVE);
	if (!leaving)
		job_note_trouble(my_job, JOB_RETRYING,
						 "the worker was stopped; see the server log");
	my_job->work |= my_job->taken;
	my_job->taken = 0;
	my_job->latch = NULL;
	my_job->building = 0;
	my_job->queued_at = GetCurrentTimestamp();
	if (job_control->launcher)
		SetLatch(job_control->launcher);
	LWLockRelease(job_control->lock);
}

/* After a launcher has been restarted, a job may be gone or have a worker. */
static void
take_job(void)
{
	JobKey key;
	Job *job;

	memcpy(&key, MyBgworkerEntry->bgw_extra, sizeof(key));
	LWLockAcquire(job_control->lock, LW_EXCLUSIVE);
	job = hash_search(job_table, &key, HASH_FIND, NULL);
	if (job && job->latch == NULL)
	{
		my_job = job;
		job->latch = MyLatch;
		job->attached = true;
	}
	LWLockRelease(job_control->lock);

	if (my_job == NULL)
		proc_exit(0);
	before_shmem_exit(leave_job, 0);
}

static void
check_for_cancel(void)
{
	if (!cancelled && cancel_condition())
		cancelled = InterruptPending = QueryCancelPending = true;
}

static void
handle_sigint(SIGNAL_ARGS)
{
	got_sigint = true;
	StatementCancelHandler(postgres_signal_arg);
}

/*
 * Before PostgreSQL 17 only a role with LOGIN can connect, so we come in as the
 * bootstrap superuser, and worker_begin gives that up.
 */
void
worker_connect(Oid database)
{
	BackgroundWorkerInitializeConnectionByOid(database, InvalidOid, 0);
	for (size_t i = 0; i < lengthof(pinned_settings); i++)
		if (GetConfigOption(pinned_settings[i][0], true, false) != NULL)
			SetConfigOption(pinned_settings[i][0], pinned_settings[i][1],
							PGC_SUSET, PGC_S_OVERRIDE);
}

void
worker_start(void)
{
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	pqsignal(SIGINT, handle_sigint);
	pqsignal(SIGTERM, die);
	take_job();
	BackgroundWorkerUnblockSignals();

	worker_connect(my_job->key.database);
	cancel_timer = RegisterTimeout(USER_TIMEOUT, check_for_cancel);
	worker_memory = AllocSetContextCreate(
		TopMemoryContext, "counter_rate worker", ALLOCSET_DEFAULT_SIZES);
	MemoryContextSwitchTo(worker_memory);
}

void
worker_reset_memory(void)
{
	MemoryContextSwitchTo(worker_memory);
	MemoryContextReset(worker_memory);
}

void
worker_serve_signals(void)
{
	CHECK_FOR_INTERRUPTS();
	if (ConfigReloadPending)
	{
		ConfigReloadPending = false;
		ProcessConfigFile(PGC_SIGHUP);
	}
}

int
worker_take_work(void)
{
	int work;

	LWLockAcquire(job_control->lock, LW_EXCLUSIVE);
	work = my_job->taken |= my_job->work;
	my_job->work = 0;
	LWLockRelease(job_control->lock);
	return work;
}

void
worker_did(int work)
{
	LWLockAcquire(job_control->lock, LW_EXCLUSIVE);
	my_job->taken &= ~work;
	LWLockRelease(job_control->lock);
}

bool
worker_is_asked(int work)
{
	LWLockAcquire(job_control->lock, LW_SHARED);
	work &= my_job->work;
	LWLockRelease(job_control->lock);
	return work != 0;
}

void
worker_set_state(WorkerState state)
{
	LWLockAcquire(job_control->lock, LW_EXCLUSIVE);
	if (my_job->state == WORKER_STARTING)
		my_job->turn_began_at = GetCurrentTimestamp();
	my_job->state = state;
	LWLockRelease(job_control->lock);
}

bool
worker_must_yield(void)
{
	return ((volatile Job *) my_job)->yield_asked_at != 0;
}

bool
worker_run_cancellable(void (*body)(void *), void *arg,
					   bool (*should_cancel)(void))
{
	MemoryContext caller = CurrentMemoryContext;

	cancelled = false;
	cancel_condition = should_cancel;
	enable_timeout_every(
		cancel_timer,
		TimestampTzPlusMilliseconds(GetCurrentTimestamp(), CANCEL_CHECK_MS),
		CANCEL_CHECK_MS);
	PG_TRY();
	{
		body(arg);
		disable_timeout(cancel_timer, false);
		CHECK_FOR_INTERRUPTS();
	}
	PG_CATCH();
	{
		disable_timeout(cancel_timer, false);
		if (!cancelled || geterrcode() != ERRCODE_QUERY_CANCELED)
			PG_RE_THROW();
		FlushErrorState();
		AbortOutOfAnyTransaction();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(caller);
	return !cancelled;
}

static void
wait_for_locks(void *lock)
{
	lock_wait_for_worker(my_job->key.relid, *(WorkerLock *) lock);
}

/* An owner's open transaction must not keep our slot from other streams. */
static void
begin_with_locks(WorkerLock lock)
{
	for (;;)
	{
		WorkerState state = my_job->state;

		StartTransactionCommand();
		if (lock_try_for_worker(my_job->key.relid, lock))
			return;
		CommitTransactionCommand();

		worker_set_state(WORKER_IDLE);
		if (!worker_run_cancellable(wait_for_locks, &lock, worker_must_yield))
			break;
		worker_set_state(state);
	}
	LWLockAcquire(job_control->lock, LW_EXCLUSIVE);
	my_job->not_before =
		TimestampTzPlusMilliseconds(GetCurrentTimestamp(), LOCK_RETRY_MS);
	LWLockRelease(job_control->lock);
	worker_exit();
}

/*
 * Become a role for good, also to pg_stat_activity and pg_terminate_backend.
 * Outside a transaction, since an abort would bring the former one back.
 */
static void
become(Oid role, bool is_superuser)
{
	volatile PgBackendStatus *status = MyBEEntry;

	SetSessionAuthorization(role, is_superuser);
	SetCurrentRoleId(InvalidOid, false);
	MyProc->roleId = role;
	PGSTAT_BEGIN_WRITE_ACTIVITY(status);
	status->st_userid = role;
	PGSTAT_END_WRITE_ACTIVITY(status);
}

Stream *
worker_begin(WorkerLock lock)
{
	Oid relid = my_job->key.relid;

	outer_memory = CurrentMemoryContext;
	for (;;)
	{
		Stream *stream;
		bool is_superuser;
		Oid owner;

		SetCurrentStatementStartTimestamp();
		begin_with_locks(lock);
		PushActiveSnapshot(GetTransactionSnapshot());
		stream = stream_open(relid, AccessShareLock, true);
		if (stream == NULL)
			return NULL;
		namestrcpy(&stream_name, stream->name);
		if (stream->owner == GetUserId() && stream->owner == MyProc->roleId)
			return stream;

		owner = stream->owner;
		is_superuser = superuser_arg(owner);
		worker_commit();
		become(owner, is_superuser);
	}
}

/*
 * A cancel ends the wait for a synchronous standby, and the server then forgets
 * it.  Keep it pending, lest the commit be confirmed to a sender.
 */
void
worker_commit(void)
{
	bool was_pending;

	got_sigint = false;
	was_pending = QueryCancelPending;
	PopActiveSnapshot();
	CommitTransactionCommand();
	if (was_pending || got_sigint)
		InterruptPending = QueryCancelPending = true;
	MemoryContextSwitchTo(outer_memory);

	/* Autovacuum goes by these statistics. */
	pgstat_report_stat(false);
}

void
worker_report(bool active, const char *doing)
{
	char text[256];

	snprintf(text, sizeof(text), "%s stream %s", doing, NameStr(stream_name));
	pgstat_report_activity(active ? STATE_RUNNING : STATE_IDLE, text);
}

static bool
note_trouble(JobHealth health, const char *error)
{
	bool loggable;

	LWLockAcquire(job_control->lock, LW_EXCLUSIVE);
	if (health == JOB_FAILED)
	{
		loggable = my_job->health != JOB_FAILED;
		job_note_trouble(my_job, health, error);
	}
	else
		loggable = job_note_trouble(my_job, health, error);
	LWLockRelease(job_control->lock);
	return loggable;
}

static void
recover_from_error(void)
{
	ErrorData *error;
	char *text;

	HOLD_INTERRUPTS();
	error = CopyErrorData();
	FlushErrorState();
	AbortOutOfAnyTransaction();
	LWLockReleaseAll();
	pgstat_report_wait_end();
	MemoryContextSwitchTo(GetMemoryChunkContext(error));
	RESUME_INTERRUPTS();

	text = error->detail ? psprintf("%s: %s", error->message, error->detail)
						 : pstrdup(error->message);
	if (note_trouble(JOB_RETRYING, text))
		ereport(WARNING,
				(errcode(error->sqlerrcode),
				 my_job->key.number == JOB_PROBE
					 ? errmsg("could not look for streams: %s", error->message)
					 : errmsg("%s of stream \"%s\" will retry: %s",
							  MyBgworkerEntry->bgw_type, NameStr(stream_name),
							  error->message),
				 error->detail ? errdetail_internal("%s", error->detail) : 0,
				 error->hint ? errhint("%s", error->hint) : 0));
	pfree(text);
	FreeErrorData(error);
}

bool
worker_try(void (*body)(void *), void *arg)
{
	MemoryContext caller = CurrentMemoryContext;
	volatile bool succeeded = true;

	PG_TRY();
	{
		body(arg);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(caller);
		succeeded = false;
	}
	PG_END_TRY();
	if (!succeeded)
		recover_from_error();
	return succeeded;
}

void
worker_note_failure(const char *error)
{
	if (note_trouble(JOB_FAILED, error))
		ereport(WARNING, (errmsg("stream \"%s\" has stopped: %s",
								 NameStr(stream_name), error)));
}

void
worker_note_success(void)
{
	LWLockAcquire(job_control->lock, LW_EXCLUSIVE);
	my_job->health = JOB_WELL;
	my_job->failures = 0;
	LWLockRelease(job_control->lock);
}

void
worker_nap(int events, int64 duration)
{
	if (duration > 0)
		(void) WaitLatch(MyLatch, events | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
						 (duration + MILLISECOND - 1) / MILLISECOND,
						 PG_WAIT_EXTENSION);
}

void
worker_back_off(void)
{
	int64 duration;

	do
	{
		ResetLatch(MyLatch);
		worker_serve_signals();
		LWLockAcquire(job_control->lock, LW_SHARED);
		duration = my_job->not_before - GetCurrentTimestamp();
		LWLockRelease(job_control->lock);
		if (worker_must_yield())
			worker_exit();
		worker_nap(WL_LATCH_SET, duration);
	} while (duration > 0);
}

void
worker_finish(TimestampTz wake_at, bool wants_spare_slot)
{
	LWLockAcquire(job_control->lock, LW_EXCLUSIVE);
	my_job->taken = 0;
	my_job->wake_at = wake_at;
	my_job->wants_spare_slot = wants_spare_slot;
	LWLockRelease(job_control->lock);
	worker_exit();
}

void
worker_exit(void)
{
	leaving = true;
	proc_exit(0);
}
