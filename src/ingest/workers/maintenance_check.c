/*
 * maintenance_check.c
 *	  Builders come and go, so the consumer watches out for their work.
 */
#include "postgres.h"

#include "access/transam.h"
#include "utils/timestamp.h"

#include "ingest/workers/maintenance_check.h"
#include "ingest/workers/worker.h"
#include "store/catalog/inbox.h"
#include "store/maintenance/maintenance.h"

/* The inbox and the rejects are vacuumed after about this many bytes. */
#define BYTES_PER_VACUUM INT64CONST(1024 * 1024)

/* Each check of a stream without a worker costs a process. */
#define SHORTEST_DELAY (3 * USECS_PER_SEC)
#define LONGEST_DELAY (5 * USECS_PER_MINUTE)
#define CHECKS_PER_RETENTION 64

/*
 * Under an old snapshot each vacuum would read more in vain, and delay builds.
 * Shrinking takes a lock that publishers would meet, so it waits for a lull.
 */
static int
plan_vacuum(VacuumPlan *plan, const Stream *stream, bool lull)
{
	int work = 0;

	if (!plan->measured)
		plan->garbage = Max(plan->garbage, inbox_size(stream->id));
	plan->measured = true;

	if (TransactionIdIsValid(plan->after))
	{
		if (!inbox_can_vacuum(stream->id, plan->after))
			return 0;
		plan->after = InvalidTransactionId;
		plan->may_shrink = true;
		work = WORK_VACUUM;
	}
	if (plan->garbage >= BYTES_PER_VACUUM)
	{
		plan->garbage = 0;
		plan->after = ReadNextTransactionId();
	}
	else if (plan->may_shrink && lull)
	{
		plan->may_shrink = false;
		work = WORK_SHRINK;
	}
	return work;
}

void
maintenance_check(const Stream *stream, bool lull)
{
	int work = plan_vacuum(&my_job->vacuum, stream, lull);

	if (my_job->key.number == 0 && maintenance_is_due(stream))
		work |= WORK_MAINTENANCE;
	if (work)
		job_request(job_key(stream->relid, JOB_BUILDER), work);
}

/*
 * What a write has left to do falls due soon after it, so the delay grows with
 * the quiet.  Only retention can fall due quickly at any time.
 */
int64
maintenance_check_delay(const Stream *stream, int64 quiet)
{
	const Interval *retention = stream->settings.retention;
	int64 delay = Min(Max(quiet, SHORTEST_DELAY), LONGEST_DELAY);

	if (retention && retention->month == 0 && retention->day == 0)
		delay = Min(delay,
					Max(retention->time / CHECKS_PER_RETENTION, USECS_PER_SEC));
	return delay;
}
