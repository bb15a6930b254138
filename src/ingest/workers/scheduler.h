/*
 * scheduler.h
 *	  Sharing a few worker slots among many jobs.
 */
#ifndef INGEST_WORKERS_SCHEDULER_H
#define INGEST_WORKERS_SCHEDULER_H

#include "ingest/workers/jobs.h"

typedef enum StartResult
{
	START_DONE,
	START_NO_SLOT,
	START_REFUSED /* the job is put off, or removed */
} StartResult;

/* Called with the lock held.  Sets the job's handle if it starts a worker. */
typedef StartResult (*StartWorker)(Job *job);

/*
 * For the launcher: remove the jobs that are done, start workers for those
 * whose turn it is, and ask workers to yield to those that must wait.  Return
 * when to do so again, unless the latch is set before.
 */
extern TimestampTz schedule_jobs(StartWorker start);

#endif
