/*
 * step.c
 *	  The transactions that maintenance runs in.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "store/maintenance/horizon.h"
#include "store/maintenance/step.h"
#include "store/samples/runs.h"
#include "store/samples/sample_locks.h"
#include "store/samples/samples.h"
#include "store/table/table_vacuum.h"

#define PAUSE_MICROSECONDS 2000
#define MAX_WAITS 100

/*
 * A vacuum reads the whole index.  So that its cost for each sample stays level
 * as the history grows, it waits until this share of the runs has been
 * replaced.
 */
#define GARBAGE_SHARE 64
#define GARBAGE_MIN_BYTES (128 * 1024)

/* How long thorough maintenance waits for snapshots that hold its garbage. */
#define PATIENCE (USECS_PER_SEC / 2)

void
maintenance_pause(void)
{
	pg_usleep(PAUSE_MICROSECONDS);
	CHECK_FOR_INTERRUPTS();
}

static bool
must_yield(Maintenance *maintenance)
{
	if (maintenance->yield())
		maintenance->stopped = maintenance->yielded = true;
	return maintenance->stopped;
}

/*
 * Another holds a lock that we need.  Only thorough maintenance tries again,
 * and it soon makes way: seals must not wait behind it for a DELETE to end.
 */
bool
maintenance_wait_for_turn(Maintenance *maintenance)
{
	if (!maintenance->thorough || ++maintenance->waits > MAX_WAITS)
	{
		maintenance->stopped = true;
		maintenance->yielded = maintenance->thorough;
		return false;
	}
	maintenance_pause();
	return true;
}

/* The tables come first, so that we never wait with LOCK_RUNS held. */
static bool
lock_storage(const Stream *stream)
{
	samples_lock_for_writing(stream);
	return sample_lock(stream->relid, LOCK_RUNS, ExclusiveLock, false);
}

bool
maintenance_begin(Maintenance *maintenance)
{
	/* Take one real step at least, or a busy stream would get none. */
	if (maintenance->stopped ||
		(maintenance->worked && must_yield(maintenance)))
		return false;
	for (;;)
	{
		StartTransactionCommand();
		maintenance->stream =
			stream_open(maintenance->relid, AccessShareLock, true);
		if (maintenance->stream == NULL)
			maintenance->stopped = true;
		else if (lock_storage(maintenance->stream))
			break;
		CommitTransactionCommand();
		if (maintenance->stopped || !maintenance_wait_for_turn(maintenance))
			return false;
	}
	PushActiveSnapshot(GetTransactionSnapshot());
	maintenance->state = maintenance->stored =
		maintenance_state_read(maintenance->stream, NULL);
	maintenance->expiry =
		expiry_now(maintenance->stream, maintenance->thorough);
	return true;
}

const Stream *
maintenance_begin_vacuum(const Maintenance *maintenance)
{
	StartTransactionCommand();
	return stream_open(maintenance->relid, AccessShareLock, true);
}

void
maintenance_await_horizon(Maintenance *maintenance)
{
	TimestampTz deadline = GetCurrentTimestamp() + PATIENCE;
	int64 xid = horizon_next_xid();

	while (maintenance->thorough && !maintenance->impatient)
	{
		const Stream *stream = maintenance_begin_vacuum(maintenance);
		bool passed = stream == NULL || horizon_has_passed(stream, xid);

		CommitTransactionCommand();
		if (passed)
			return;
		maintenance_pause();
		maintenance->impatient = GetCurrentTimestamp() > deadline;
	}
}

bool
garbage_is_due(const Stream *stream, const MaintenanceState *state)
{
	Table *table;
	int64 bytes;

	if (state->garbage < GARBAGE_MIN_BYTES)
		return false;
	table = storage_open(&pages_table, stream->id, AccessShareLock);
	bytes = storage_pages(table) * BLCKSZ;
	storage_close(table);
	return state->garbage >= bytes / GARBAGE_SHARE;
}

/* An old snapshot or a cancellation leaves work for the next vacuum. */
static void
vacuum_runs(Maintenance *maintenance)
{
	const Stream *stream;

	maintenance_await_horizon(maintenance);
	stream = maintenance_begin_vacuum(maintenance);
	if (stream != NULL)
	{
		storage_vacuum(&pages_table, stream->id, false);
		storage_vacuum(&runs_table, stream->id, false);
	}
	CommitTransactionCommand();
	maintenance->vacuumed = true;
}

void
maintenance_commit(Maintenance *maintenance)
{
	bool vacuum = garbage_is_due(maintenance->stream, &maintenance->state);

	if (vacuum)
		maintenance->state.garbage = 0;
	if (memcmp(&maintenance->state, &maintenance->stored,
			   sizeof(MaintenanceState)) != 0)
		maintenance_state_write(maintenance->stream, &maintenance->state);
	PopActiveSnapshot();
	CommitTransactionCommand();
	maintenance->stream = NULL;
	if (vacuum)
		vacuum_runs(maintenance);
}
