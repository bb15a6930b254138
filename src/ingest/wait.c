/*
 * wait.c
 *	  Waiting until a stream's workers have caught up, or have sealed it.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/lmgr.h"
#include "storage/proc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "glue/compat.h"
#include "ingest/control.h"
#include "ingest/source/source.h"
#include "ingest/start.h"
#include "ingest/wait.h"
#include "ingest/workers/jobs.h"
#include "store/catalog/inbox.h"
#include "store/catalog/progress.h"
#include "store/maintenance/migrate.h"

#define LONGEST_NAP_MS 20
#define BROKER_RETRY_MS 500

/*
 * A timeout of zero asks for one look, and the broker must be heard for that.
 */
#define SINGLE_LOOK_MS 1000

typedef struct Wait
{
	Oid relid;
	TimestampTz deadline;
	long nap_ms;
	bool snapshot_is_spent;
	MemoryContext memory; /* lasts from one look to the next */

	/*
	 * For a broker: the positions that we had and then those to reach, and
	 * where the partitions begin that have none.
	 */
	bool resolved;
	TimestampTz broker_deadline;
	TimestampTz resolve_after;
	List *at_call;
	List *ends;
	List *starts;

	InboxRange unconsumed;
	uint64 seal_request;
} Wait;

/* Whether we hold a lock that only a change of the stream takes. */
static bool
has_changed(Oid relid)
{
	LOCKTAG tag;

	SET_LOCKTAG_RELATION(tag, MyDatabaseId, relid);
	for (LOCKMODE mode = RowExclusiveLock; mode <= MaxLockMode; mode++)
		if (compat_lock_held(&tag, mode))
			return true;
	return false;
}

static void
check_waiting_can_work(Oid relid, const char *function)
{
	if (IsolationUsesXactSnapshot())
		ereport(
			ERROR,
			(errcode(ERRCODE_INVALID_TRANSACTION_STATE),
			 errmsg("%s cannot wait above the isolation level READ COMMITTED",
					function),
			 errdetail("The transaction would not see what it waited for.")));
	if (has_changed(relid))
		ereport(
			ERROR,
			(errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
			 errmsg(
				 "%s cannot wait for stream \"%s\" in a transaction that has changed it",
				 function, get_rel_name(relid)),
			 errdetail("Workers see only what is committed."),
			 errhint("Commit first.")));
}

static Wait
begin_wait(WaitRequest request, const char *function)
{
	TimestampTz now = GetCurrentTimestamp();

	check_waiting_can_work(request.relid, function);
	return (Wait){.relid = request.relid,
				  .deadline = request.deadline,
				  .broker_deadline =
					  request.deadline > now
						  ? request.deadline
						  : TimestampTzPlusMilliseconds(now, SINGLE_LOOK_MS),
				  .snapshot_is_spent = request.snapshot_is_spent,
				  .memory = CurrentMemoryContext};
}

/*
 * Look once, with the stream locked only meanwhile: a DROP that queued behind
 * our lock would hold up the very workers that we wait for.
 */
static bool
look(Wait *wait, bool (*is_over)(Wait *, const Stream *))
{
	MemoryContext memory = AllocSetContextCreate(
		wait->memory, "counter_rate wait", ALLOCSET_DEFAULT_SIZES);
	ResourceOwner caller = CurrentResourceOwner;
	ResourceOwner locks = ResourceOwnerCreate(caller, "counter_rate wait");
	bool over;

	MemoryContextSwitchTo(memory);
	CurrentResourceOwner = locks;
	over = is_over(wait, stream_open(wait->relid, AccessShareLock, false));
	CurrentResourceOwner = caller;
	MemoryContextSwitchTo(wait->memory);

	ResourceOwnerRelease(locks, RESOURCE_RELEASE_BEFORE_LOCKS, false, false);
	ResourceOwnerRelease(locks, RESOURCE_RELEASE_LOCKS, false, false);
	ResourceOwnerRelease(locks, RESOURCE_RELEASE_AFTER_LOCKS, false, false);
	ResourceOwnerDelete(locks);
	MemoryContextDelete(memory);
	return over;
}

/* Sleep for a little longer each time.  Return false if time is up. */
static bool
nap(Wait *wait)
{
	if (GetCurrentTimestamp() >= wait->deadline)
		return false;

	/*
	 * Our statement's snapshot would keep vacuum from all that is deleted while
	 * we wait, the staged samples included.  Withdraw it if it is of no more
	 * use.  The next snapshot that we take sets xmin again.
	 */
	InvalidateCatalogSnapshot();
	if (wait->snapshot_is_spent)
		MyProc->xmin = InvalidTransactionId;

	wait->nap_ms = Min(wait->nap_ms + 1, LONGEST_NAP_MS);
	(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
					 wait->nap_ms, PG_WAIT_EXTENSION);
	ResetLatch(MyLatch);
	CHECK_FOR_INTERRUPTS();
	return true;
}

static bool
inbox_is_consumed(Wait *wait, const Stream *stream)
{
	InboxScan *scan;
	bool found;

	if (!wait->resolved)
	{
		InboxKey last;

		if (!inbox_last(stream->id, &last))
			return true;
		wait->unconsumed.last_transaction = last.transaction;
		wait->resolved = true;
	}
	scan = inbox_scan(stream->id, wait->unconsumed, AccessShareLock);
	found = inbox_next(scan, &wait->unconsumed.first);
	inbox_end_scan(scan);
	return !found;
}

/* A broker that is down may be back before the timeout. */
static bool
resolve_ends(Wait *wait, const Stream *stream)
{
	MemoryContext caller;

	if (wait->resolved || GetCurrentTimestamp() < wait->resolve_after)
		return wait->resolved;
	caller = MemoryContextSwitchTo(wait->memory);
	wait->at_call = positions_read(stream->id, NULL);
	wait->resolved =
		start_try_resolve(stream, "latest", wait->broker_deadline, &wait->ends);
	MemoryContextSwitchTo(caller);
	wait->resolve_after =
		TimestampTzPlusMilliseconds(GetCurrentTimestamp(), BROKER_RETRY_MS);
	return wait->resolved;
}

/* A partition without a position is at its earliest. */
static Position *
find_start(Wait *wait, const Stream *stream, int32 partition)
{
	if (wait->starts == NIL && GetCurrentTimestamp() >= wait->resolve_after)
	{
		MemoryContext caller = MemoryContextSwitchTo(wait->memory);

		start_try_resolve(stream, "earliest", wait->broker_deadline,
						  &wait->starts);
		MemoryContextSwitchTo(caller);
		wait->resolve_after =
			TimestampTzPlusMilliseconds(GetCurrentTimestamp(), BROKER_RETRY_MS);
	}
	return positions_find(wait->starts, partition);
}

/*
 * A position that was past the end at the call is one in a topic or key that
 * has since been made anew.  It says nothing until the consumer has left it.
 */
static bool
has_reached(const Wait *wait, const SourceType *type, const Position *position,
			const Position *end)
{
	const Position *before = positions_find(wait->at_call, end->partition);

	if (before && !type->reached(end, before) &&
		strcmp(position->position, before->position) == 0)
		return false;
	return type->reached(position, end);
}

static bool
has_failed(const Stream *stream)
{
	Job job;

	for (int number = 0; number < stream->settings.consumers; number++)
		if (job_peek(job_key(stream->relid, number), &job) &&
			job.health == JOB_FAILED)
			return true;
	return false;
}

static bool
source_is_consumed(Wait *wait, const Stream *stream)
{
	const SourceType *type = source_type(stream);
	List *positions;
	ListCell *cell;

	if (type == &inbox_source)
		return inbox_is_consumed(wait, stream);
	if (!resolve_ends(wait, stream) || has_failed(stream))
		return false;

	positions = positions_read(stream->id, NULL);
	foreach (cell, wait->ends)
	{
		const Position *end = lfirst(cell);
		Position *position = positions_find(positions, end->partition);

		if (position == NULL)
			position = find_start(wait, stream, end->partition);
		if (position == NULL || !has_reached(wait, type, position, end))
			return false;
	}
	return true;
}

/* A consumer without a worker would not hear of a broker's new messages. */
static bool
wake_consumers(Wait *wait, const Stream *stream)
{
	if (job_control == NULL || source_type(stream) == &inbox_source)
		return false;
	for (int number = 0; number < stream->settings.consumers; number++)
		job_request(job_key(stream->relid, number),
					WORK_RUN | ASK_IF_SCHEDULED | ASK_QUIETLY);
	return false;
}

bool
wait_until_consumed(WaitRequest request)
{
	Wait wait;

	if (jobs_are_impossible())
		control_require_launcher();
	wait = begin_wait(request, "wait_for_stream()");
	look(&wait, wake_consumers);
	while (!look(&wait, source_is_consumed))
		if (!nap(&wait))
			return false;
	return true;
}

static bool
ask_for_seal(Wait *wait, const Stream *stream)
{
	List *consumers = progress_list(stream->id, NULL);
	int64 last_segment = NO_SEGMENT;
	ListCell *cell;

	if (migration_waits_for_us(stream))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_IN_USE),
			errmsg(
				"seal_stream() cannot migrate stream \"%s\" in a transaction that has used it",
				stream->name),
			errhint("Call it in a transaction of its own."));
	foreach (cell, consumers)
		last_segment = Max(last_segment, ((Progress *) lfirst(cell))->segment);
	wait->seal_request = job_request_seal(wait->relid, last_segment);
	return false;
}

bool
wait_until_sealed(WaitRequest request)
{
	Wait wait;

	control_require_launcher();
	wait = begin_wait(request, "seal_stream()");
	look(&wait, ask_for_seal);
	while (!job_seal_is_done(wait.relid, wait.seal_request))
		if (!nap(&wait))
			return false;

	/* A builder is also done when its stream is dropped, which is an error. */
	stream_open(wait.relid, AccessShareLock, false);
	return true;
}
