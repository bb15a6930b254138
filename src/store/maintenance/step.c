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
#include "store/samples/sample_locks.h"
#include "store/samples/samples.h"

#define PAUSE_MICROSECONDS 2000
#define MAX_WAITS 100

/* Chunks are vacuumed whenever this share of them has been replaced. */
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
	if (maintenance->yield && maintenance->yield())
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

/* The tables come first, so that we never wait with LOCK_CHUNKS held. */
static bool
lock_storage(const Stream *stream)
{
	samples_lock_for_writing(stream);
	return sample_lock(stream->relid, LOCK_CHUNKS, ExclusiveLock, false);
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

static void
vacuum_chunks(Maintenance *maintenance)
{
	const Stream *stream;

	maintenance_await_horizon(maintenance);
	stream = maintenance_begin_vacuum(maintenance);
	if (stream != NULL)
		storage_vacuum(&chunks_table, stream->id, false);
	CommitTransactionCommand();
}

void
maintenance_commit(Maintenance *maintenance)
{
	if (memcmp(&maintenance->state, &maintenance->stored,
			   sizeof(MaintenanceState)) != 0)
		maintenance_state_write(maintenance->stream, &maintenance->state);
	PopActiveSnapshot();
	CommitTransactionCommand();
	maintenance->stream = NULL;

	/* Let the next step's chunks take the place of those just replaced. */
	if (maintenance->garbage > 0 &&
		maintenance->garbage >= maintenance->garbage_limit)
	{
		vacuum_chunks(maintenance);
		maintenance->garbage = 0;
	}
}

Chunks *
maintenance_open_chunks(Maintenance *maintenance)
{
	Chunks *chunks = chunks_open(maintenance->stream, RowExclusiveLock, NULL);

	maintenance->garbage_limit =
		Max(storage_pages(chunks->table) * BLCKSZ / GARBAGE_SHARE,
			GARBAGE_MIN_BYTES);
	return chunks;
}

void
maintenance_close_chunks(Maintenance *maintenance, Chunks *chunks)
{
	maintenance->state.samples += chunks->samples_added;
	maintenance->garbage += chunks->bytes_deleted;
	chunks_close(chunks);
}

bool
maintenance_step_is_full(const Maintenance *maintenance, const Chunks *chunks,
						 int64 samples)
{
	return samples >= STEP_SAMPLES ||
		   maintenance->garbage + chunks->bytes_deleted >=
			   maintenance->garbage_limit;
}
