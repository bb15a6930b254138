/*
 * launcher.c
 *	  The process that starts all the other workers.
 *
 * It is connected to no database, so it stands in the way of no DROP DATABASE.
 * It starts when recovery ends, which covers a start, a crash and a promotion,
 * and sends a probe into each database to learn which streams run there.  From
 * then on it hears of changes through the job table.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_database.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "ingest/workers/jobs.h"
#include "ingest/workers/launcher.h"
#include "ingest/workers/requests.h"
#include "ingest/workers/scheduler.h"
#include "store/catalog/stream_state.h"

/* How often to look for room for more probes. */
#define RETRY_MS 1000

/* How long after a lost request all databases are probed again. */
#define RESCAN_MS 10000

PGDLLEXPORT void counter_rate_launcher_main(Datum arg);

static List *unprobed; /* OIDs of databases, in TopMemoryContext */
static TimestampTz next_look;

static BackgroundWorker
describe_worker(const char *role)
{
	BackgroundWorker worker = {.bgw_flags =
								   BGWORKER_SHMEM_ACCESS |
								   BGWORKER_BACKEND_DATABASE_CONNECTION,
							   .bgw_start_time = BgWorkerStart_RecoveryFinished,
							   .bgw_restart_time = BGW_NEVER_RESTART,
							   .bgw_library_name = "counter_rate"};

	snprintf(worker.bgw_name, BGW_MAXLEN, "counter_rate %s", role);
	snprintf(worker.bgw_type, BGW_MAXLEN, "counter_rate %s", role);
	snprintf(worker.bgw_function_name, BGW_MAXLEN, "counter_rate_%s_main",
			 role);
	return worker;
}

void
launcher_install(void)
{
	BackgroundWorker worker = describe_worker("launcher");

	jobs_install();
	stream_write_hook = request_maintenance_check;
	worker.bgw_restart_time = 1;
	if (process_shared_preload_libraries_in_progress && !IsBinaryUpgrade)
		RegisterBackgroundWorker(&worker);
}

static void
look_again_by(TimestampTz time)
{
	next_look = Min(next_look, time);
}

static TimestampTz
from_now(int milliseconds)
{
	return TimestampTzPlusMilliseconds(GetCurrentTimestamp(), milliseconds);
}

DatabaseAccess
database_access_of(Form_pg_database database)
{
	/* Below -1 is the mark of a DROP DATABASE that was cut short. */
	if (database->datconnlimit < -1)
		return DATABASE_GONE;
	if (database->datallowconn)
		return DATABASE_OPEN;
	return database->datistemplate ? DATABASE_GONE : DATABASE_CLOSED;
}

static DatabaseAccess
database_access(Oid database)
{
	MemoryContext caller = CurrentMemoryContext;
	DatabaseAccess access = DATABASE_GONE;
	HeapTuple row;

	StartTransactionCommand();
	row = SearchSysCache1(DATABASEOID, ObjectIdGetDatum(database));
	if (HeapTupleIsValid(row))
	{
		access = database_access_of((Form_pg_database) GETSTRUCT(row));
		ReleaseSysCache(row);
	}
	CommitTransactionCommand();
	MemoryContextSwitchTo(caller);
	return access;
}

static void
list_databases(void)
{
	MemoryContext caller = CurrentMemoryContext;
	TableScanDesc scan;
	Relation catalog;
	HeapTuple row;

	StartTransactionCommand();
	catalog = table_open(DatabaseRelationId, AccessShareLock);
	scan = table_beginscan_catalog(catalog, 0, NULL);
	while ((row = heap_getnext(scan, ForwardScanDirection)) != NULL)
	{
		Form_pg_database database = (Form_pg_database) GETSTRUCT(row);
		MemoryContext transaction = MemoryContextSwitchTo(TopMemoryContext);

		if (database_access_of(database) != DATABASE_GONE)
			unprobed = lappend_oid(unprobed, database->oid);
		MemoryContextSwitchTo(transaction);
	}
	table_endscan(scan);
	table_close(catalog, AccessShareLock);
	CommitTransactionCommand();
	MemoryContextSwitchTo(caller);
}

/* Make jobs for probes, leaving room for those that they will ask for. */
static void
queue_probes(void)
{
	static TimestampTz rescan_at = DT_NOEND;
	long room;

	LWLockAcquire(job_control->lock, LW_EXCLUSIVE);
	room = (jobs_capacity() - hash_get_num_entries(job_table)) / 2;
	if (job_control->overflowed)
		rescan_at = Min(rescan_at, from_now(RESCAN_MS));
	job_control->overflowed = false;
	LWLockRelease(job_control->lock);

	if (unprobed == NIL && rescan_at <= GetCurrentTimestamp())
	{
		rescan_at = DT_NOEND;
		list_databases();
	}
	look_again_by(unprobed != NIL ? from_now(RETRY_MS) : rescan_at);

	for (; unprobed != NIL && room > 0; room--)
	{
		job_request((JobKey){llast_oid(unprobed), InvalidOid, JOB_PROBE},
					WORK_RUN);
		unprobed = list_delete_last(unprobed);
	}
}

/* With the lock held.  Return false if there is no slot. */
static bool
register_worker(Job *job)
{
	int number = job->key.number;
	BackgroundWorker worker =
		describe_worker(number == JOB_BUILDER ? "builder"
						: number == JOB_PROBE ? "probe"
											  : "consumer");
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);
	bool registered;

	worker.bgw_notify_pid = MyProcPid;
	memcpy(worker.bgw_extra, &job->key, sizeof(JobKey));
	registered = RegisterDynamicBackgroundWorker(&worker, &job->handle);
	MemoryContextSwitchTo(caller);
	return registered;
}

/* A StartWorker, which gives the lock up to read the catalog. */
static StartResult
start_worker(Job *job)
{
	DatabaseAccess access;

	LWLockRelease(job_control->lock);
	access = database_access(job->key.database);
	LWLockAcquire(job_control->lock, LW_EXCLUSIVE);

	if (access == DATABASE_OPEN)
		return register_worker(job) ? START_DONE : START_NO_SLOT;
	if (access == DATABASE_GONE)
		hash_search(job_table, &job->key, HASH_REMOVE, NULL);
	else
	{
		job_note_trouble(job, JOB_RETRYING,
						 "the database does not allow connections");
		look_again_by(job->not_before);
	}
	return START_REFUSED;
}

/* Our workers go on without us.  The next launcher hears when they end. */
static void
forget_workers(int code, Datum arg)
{
	HASH_SEQ_STATUS iterator;
	Job *job;

	LWLockAcquire(job_control->lock, LW_EXCLUSIVE);
	job_control->launcher = NULL;
	hash_seq_init(&iterator, job_table);
	while ((job = hash_seq_search(&iterator)) != NULL)
		job->handle = NULL;
	LWLockRelease(job_control->lock);
}

void
counter_rate_launcher_main(Datum arg)
{
	MemoryContext pass = AllocSetContextCreate(
		TopMemoryContext, "counter_rate launcher", ALLOCSET_DEFAULT_SIZES);

	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	pqsignal(SIGTERM, die);
	BackgroundWorkerUnblockSignals();
	BackgroundWorkerInitializeConnection(NULL, NULL, 0);

	before_shmem_exit(forget_workers, 0);
	LWLockAcquire(job_control->lock, LW_EXCLUSIVE);
	job_control->launcher = MyLatch;
	LWLockRelease(job_control->lock);

	MemoryContextSwitchTo(pass);
	list_databases();
	for (;;)
	{
		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();
		if (ConfigReloadPending)
		{
			ConfigReloadPending = false;
			ProcessConfigFile(PGC_SIGHUP);
		}

		next_look = from_now(60 * 1000);
		queue_probes();
		look_again_by(schedule_jobs(start_worker));
		MemoryContextReset(pass);
		(void) WaitLatch(
			MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
			TimestampDifferenceMilliseconds(GetCurrentTimestamp(), next_look),
			PG_WAIT_EXTENSION);
	}
}
