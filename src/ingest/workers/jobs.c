/*
 * jobs.c
 *	  What the workers are to do and how they fare, in shared memory.
 */
#include "postgres.h"

#include <limits.h>

#include "access/xlog.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/shmem.h"
#include "utils/guc.h"
#include "utils/timestamp.h"

#include "ingest/workers/jobs.h"

#define FIRST_BACKOFF_MS 100
#define LONGEST_BACKOFF_MS 5000

/* The same trouble is logged no more often than this. */
#define LOG_INTERVAL_MS (60 * 1000)

JobControl *job_control;
HTAB *job_table;
int max_builders = 2;
int reserved_worker_slots = 2;
int inbox_idle_timeout = 5000;

static shmem_request_hook_type next_request_hook;
static shmem_startup_hook_type next_startup_hook;

int
jobs_capacity(void)
{
	return 4096 + 2 * max_worker_processes;
}

static void
request_memory(void)
{
	if (next_request_hook)
		next_request_hook();
	RequestAddinShmemSpace(add_size(
		sizeof(JobControl), hash_estimate_size(jobs_capacity(), sizeof(Job))));
	RequestNamedLWLockTranche("counter_rate", 1);
}

static void
attach_memory(void)
{
	HASHCTL shape = {.keysize = sizeof(JobKey), .entrysize = sizeof(Job)};
	bool found;

	if (next_startup_hook)
		next_startup_hook();
	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	job_control = ShmemInitStruct("counter_rate", sizeof(JobControl), &found);
	if (!found)
		*job_control =
			(JobControl){.lock = &GetNamedLWLockTranche("counter_rate")->lock};
	job_table =
		ShmemInitHash("counter_rate jobs", jobs_capacity(), jobs_capacity(),
					  &shape, HASH_ELEM | HASH_BLOBS | HASH_FIXED_SIZE);
	LWLockRelease(AddinShmemInitLock);
}

void
jobs_install(void)
{
	DefineCustomIntVariable(
		"counter_rate.max_builders",
		"Sets the maximum number of segments that are built at once.",
		"At 0, builds queue.", &max_builders, 2, 0, 1024, PGC_SIGHUP, 0, NULL,
		NULL, NULL);
	DefineCustomIntVariable(
		"counter_rate.reserved_worker_slots",
		"Sets the number of worker slots that streams leave free.",
		"They are for parallel queries and other extensions.",
		&reserved_worker_slots, 2, 0, 1024, PGC_SIGHUP, 0, NULL, NULL, NULL);
	DefineCustomIntVariable(
		"counter_rate.inbox_idle_timeout",
		"Sets how long the consumer of an idle inbox keeps its worker slot.",
		"It leaves sooner if another stream needs the slot.",
		&inbox_idle_timeout, 5000, 0, INT_MAX, PGC_SIGHUP, GUC_UNIT_MS, NULL,
		NULL, NULL);
	if (!process_shared_preload_libraries_in_progress)
		return;

	next_request_hook = shmem_request_hook;
	shmem_request_hook = request_memory;
	next_startup_hook = shmem_startup_hook;
	shmem_startup_hook = attach_memory;
}

bool
jobs_are_impossible(void)
{
	return job_control == NULL && !RecoveryInProgress();
}

JobKey
job_key(Oid relid, int number)
{
	return (JobKey){MyDatabaseId, relid, number};
}

/* Wake the job's worker, or the launcher if this is news to it. */
static void
add_work(Job *job, int ask)
{
	bool is_news = (ask & (WORK_ANY | ASK_AFRESH) & ~job->work) != 0;

	if (job->work == 0)
		job->queued_at = GetCurrentTimestamp();
	job->work |= ask & WORK_ANY;
	if (job->latch && !(ask & ASK_QUIETLY))
		SetLatch(job->latch);
	else if (job->latch == NULL && is_news && job_control->launcher)
		SetLatch(job_control->launcher);
}

static Job *
find_or_add(JobKey key)
{
	bool found;
	Job *job = hash_search(job_table, &key, HASH_ENTER_NULL, &found);

	if (job == NULL)
	{
		job_control->overflowed = true;
		if (job_control->launcher)
			SetLatch(job_control->launcher);
	}
	else if (!found)
		*job = (Job){.key = key};
	return job;
}

/* This raises no error, as it is called after a commit. */
bool
job_request(JobKey key, int ask)
{
	Job *job;

	LWLockAcquire(job_control->lock, LW_EXCLUSIVE);
	job = ask & ASK_IF_SCHEDULED ? hash_search(job_table, &key, HASH_FIND, NULL)
								 : find_or_add(key);
	if (job)
	{
		if (ask & ASK_AFRESH)
		{
			if (job->health != JOB_STARVED)
				job->health = JOB_WELL;
			job->failures = 0;
			job->not_before = 0;
		}
		add_work(job, ask);
	}
	LWLockRelease(job_control->lock);
	return job != NULL;
}

uint64
job_request_seal(Oid relid, int64 last_segment)
{
	uint64 request = 0;
	Job *job;

	LWLockAcquire(job_control->lock, LW_EXCLUSIVE);
	job = find_or_add(job_key(relid, JOB_BUILDER));
	if (job)
	{
		add_work(job, WORK_FLUSH | WORK_SEAL);
		job->flush_up_to = Max(job->flush_up_to, last_segment);
		job->seal_asked = request = ++job_control->last_seal_request;
	}
	LWLockRelease(job_control->lock);

	if (job == NULL)
		ereport(ERROR, (errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
						errmsg("too many streams are running"),
						errhint("Pause some streams.")));
	return request;
}

/* A job is removed only when it has no work left. */
bool
job_seal_is_done(Oid relid, uint64 request)
{
	Job job;

	return !job_peek(job_key(relid, JOB_BUILDER), &job) ||
		   job.seal_done >= request || job.seal_asked < request;
}

bool
job_peek(JobKey key, Job *copy)
{
	Job *job;

	if (job_control == NULL)
		return false;
	LWLockAcquire(job_control->lock, LW_SHARED);
	job = hash_search(job_table, &key, HASH_FIND, NULL);
	if (job)
		*copy = *job;
	LWLockRelease(job_control->lock);
	return job != NULL;
}

bool
job_note_trouble(Job *job, JobHealth health, const char *error)
{
	int length = pg_mbcliplen(error, (int) strlen(error), JOB_ERROR_SIZE - 1);
	bool is_new = strncmp(job->error, error, length) != 0;
	TimestampTz now = GetCurrentTimestamp();

	job->health = health;
	strlcpy(job->error, error, length + 1);
	if (health == JOB_RETRYING)
	{
		int backoff = FIRST_BACKOFF_MS << Min(job->failures, 16);

		job->not_before =
			TimestampTzPlusMilliseconds(now, Min(backoff, LONGEST_BACKOFF_MS));
		job->failures = Min(job->failures + 1, PG_INT32_MAX - 1);
	}

	/* Some messages differ each time, so news alone is not enough. */
	if (!(is_new && job->failures <= 2) &&
		!TimestampDifferenceExceeds(job->logged_at, now, LOG_INTERVAL_MS))
		return false;
	job->logged_at = now;
	return true;
}
