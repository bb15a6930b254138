/*
 * jobs.h
 *	  What the workers are to do and how they fare, in shared memory.
 *
 * A job is what one worker does: it is a consumer, a stream's builder, or the
 * probe of a database.  There may be far more jobs than worker slots, so a job
 * has a worker only while it needs one and it is its turn.  A consumer's job
 * lasts for as long as its stream is not paused.
 *
 * A request only tells a worker to look; what there is to do is in the tables.
 * So a needless request is harmless, and nothing here need survive a crash.
 */
#ifndef INGEST_WORKERS_JOBS_H
#define INGEST_WORKERS_JOBS_H

#include "datatype/timestamp.h"
#include "postmaster/bgworker.h"
#include "storage/latch.h"
#include "storage/lwlock.h"
#include "utils/hsearch.h"

/* A job's number is a consumer's, from 0, or one of these. */
#define JOB_BUILDER (-1)
#define JOB_PROBE (-2)

/* Kinds of work */
#define WORK_RUN 0x01		  /* for a consumer or a probe */
#define WORK_FLUSH 0x02		  /* commit segments, even if builds must wait */
#define WORK_BUILD 0x04		  /* seal the committing segments */
#define WORK_SEAL 0x08		  /* all that seal_stream waits for */
#define WORK_MAINTENANCE 0x10 /* compact, and apply retention */
#define WORK_VACUUM 0x20	  /* vacuum the inbox and the rejects */
#define WORK_SHRINK 0x40	  /* and give their space back */
#define WORK_ANY 0xFF

/* Work that a consumer or a user may be waiting for */
#define WORK_URGENT (WORK_FLUSH | WORK_BUILD | WORK_SEAL)

/* Ways to ask */
#define ASK_IF_SCHEDULED 0x100 /* not if the stream is paused */
#define ASK_AFRESH 0x200	   /* forget failures, and try at once */
#define ASK_QUIETLY 0x400	   /* do not wake a worker that is there */

#define JOB_ERROR_SIZE 512

typedef struct JobKey
{
	Oid database;
	Oid relid; /* InvalidOid for a probe */
	int32 number;
} JobKey;

typedef enum JobHealth
{
	JOB_WELL,
	JOB_STARVED, /* of a worker slot */
	JOB_RETRYING,
	JOB_FAILED /* until the owner acts */
} JobHealth;

/* What the scheduler must know to choose a worker that is to give way. */
typedef enum WorkerState
{
	WORKER_STARTING, /* it has had no chance to do anything yet */
	WORKER_BUSY,
	WORKER_CAUGHT_UP, /* but it had messages a moment ago */
	WORKER_IDLE		  /* or waiting for a build, a lock or a retry */
} WorkerState;

/* When to vacuum the inbox and the rejects. */
typedef struct VacuumPlan
{
	bool measured;		 /* the garbage of before this job is counted */
	int64 garbage;		 /* bytes that no vacuum is planned for */
	TransactionId after; /* when the horizon passes this, if valid */
	bool may_shrink;
} VacuumPlan;

typedef struct Job
{
	JobKey key;
	int work;  /* asked for, and not yet seen by the worker */
	int taken; /* seen; it is asked for again if the worker goes first */
	TimestampTz queued_at;

	/* Unless 0, the job stays without work, and gets a worker at this time. */
	TimestampTz wake_at;
	bool wants_spare_slot; /* or sooner, if no other job needs the slot */

	BackgroundWorkerHandle *handle; /* in the launcher's memory */
	bool attached;					/* the handle's worker has come here */
	Latch *latch;					/* of the worker, while there is one */
	bool polling;					/* it was started without known work */
	WorkerState state;
	TimestampTz turn_began_at;
	TimestampTz yield_asked_at; /* unless 0, the worker is to end soon */

	JobHealth health;
	int failures; /* in a row */
	TimestampTz not_before;
	TimestampTz logged_at;
	char error[JOB_ERROR_SIZE];

	/* For consumers.  Only the job's worker writes these, without the lock. */
	TimestampTz active_at; /* of the latest message or request */
	VacuumPlan vacuum;

	/* The rest is for builders. */
	bool may_build;	   /* it is one of counter_rate.max_builders */
	int64 flush_up_to; /* the last segment that seal_stream has asked for */
	uint64 seal_asked; /* the numbers of requests */
	uint64 seal_done;
	int64 building; /* a segment, or 0 */
	int64 built_samples;
	TimestampTz build_started_at;
} Job;

typedef struct JobControl
{
	LWLock *lock; /* guards this and all jobs */
	Latch *launcher;
	uint64 last_seal_request;
	bool overflowed; /* a request was lost for want of room */
} JobControl;

/* NULL unless the library was preloaded. */
extern JobControl *job_control;
extern HTAB *job_table;

/* The parameters counter_rate.* */
extern int max_builders;
extern int reserved_worker_slots;
extern int inbox_idle_timeout; /* in milliseconds */

/* Define the parameters and, at preload, ask for shared memory. */
extern void jobs_install(void);

/* How many jobs there is room for. */
extern int jobs_capacity(void);

/* "ask" holds work, and ways to ask.  False if there is no room for the job. */
extern bool job_request(JobKey key, int ask);

/* Ask for WORK_SEAL, and get a number by which to see that it is done. */
extern uint64 job_request_seal(Oid relid, int64 last_segment);
extern bool job_seal_is_done(Oid relid, uint64 request);

/* Copy a job, if there is one. */
extern bool job_peek(JobKey key, Job *copy);

/*
 * With the lock held: note trouble and, for JOB_RETRYING, back off.  Return
 * whether it is worth a line in the log.
 */
extern bool job_note_trouble(Job *job, JobHealth health, const char *error);

#define NOT_PRELOADED "streams need counter_rate in shared_preload_libraries"

/* Whether this server has no launcher, and is no standby either. */
extern bool jobs_are_impossible(void);

/* A key in this database. */
extern JobKey job_key(Oid relid, int number);

#endif
