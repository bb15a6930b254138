/*
 * maintenance.c
 *	  The order of maintenance's parts, and the transactions that they run in.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "store/maintenance/maintenance.h"
#include "store/samples/sample_locks.h"
#include "store/samples/samples.h"
#include "store/samples/staging.h"

#define PAUSE_MICROSECONDS 2000
#define MAX_WAITS 100

/* Chunks are vacuumed whenever this share of them has been replaced. */
#define GARBAGE_SHARE 64
#define GARBAGE_MIN_BYTES (128 * 1024)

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
static bool
wait_for_turn(Maintenance *maintenance)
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
		else if (sample_lock(maintenance->relid, LOCK_CHUNKS, ExclusiveLock,
							 false))
			break;
		CommitTransactionCommand();
		if (maintenance->stopped || !wait_for_turn(maintenance))
			return false;
	}
	PushActiveSnapshot(GetTransactionSnapshot());
	maintenance->state = maintenance->stored =
		maintenance_state_read(maintenance->stream, NULL);
	maintenance->expiry =
		expiry_now(maintenance->stream, maintenance->thorough);
	return true;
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

/* Looking is put off while an old snapshot keeps staging blown up. */
static bool
find_small_pages(const Stream *stream, const MaintenanceState *state,
				 int64 *segment)
{
	return (state->shrink_after == 0 || shrink_is_due(stream, state)) &&
		   staging_has_small_pages(stream, segment);
}

/* Seal the rows that a seal had to leave to a DELETE, and small pages. */
static void
tidy_staging(Maintenance *maintenance)
{
	bool found = true;

	while (found && maintenance_begin(maintenance))
	{
		MaintenanceTasks tasks =
			maintenance_queue_read(maintenance->stream, TASK_SEGMENT, 1);
		int64 segment = tasks.count > 0 ? tasks.subjects[0] : 0;

		found =
			tasks.count > 0 || find_small_pages(maintenance->stream,
												&maintenance->state, &segment);
		if (found)
		{
			maintenance_queue_delete(maintenance->stream, &tasks);
			samples_seal(maintenance->stream, segment, NULL);
			maintenance->worked = true;
		}
		maintenance_commit(maintenance);
	}
}

bool
maintenance_is_due(const Stream *stream)
{
	LOCKTAG lock = sample_lock_tag(stream->relid, LOCK_CHUNKS);
	Expiry expiry = expiry_now(stream, false);
	MaintenanceState state;
	int64 segment;
	int holders;

	/* An open DELETE would only send us away again. */
	pfree(GetLockConflicts(&lock, ExclusiveLock, &holders));
	if (holders > 0)
		return false;

	state = maintenance_state_read(stream, NULL);
	if (state.sweep_from != NO_SWEEP || state.oldest < expiry.due ||
		merges_are_due(stream, expiry) ||
		maintenance_queue_read(stream, TASK_SEGMENT, 1).count > 0 ||
		find_small_pages(stream, &state, &segment))
		return true;
	return state.retry_at <= GetCurrentTimestamp() &&
		   (shrink_is_due(stream, &state) ||
			maintenance_queue_read(stream, TASK_SERIES, 1).count > 0);
}

/* After an error, the abort releases LOCK_MAINTENANCE. */
bool
maintenance_run(Oid relid, bool thorough, bool (*yield)(void))
{
	MemoryContext caller = CurrentMemoryContext;
	Maintenance maintenance = {
		.relid = relid, .thorough = thorough, .yield = yield};

	while (!sample_lock(relid, LOCK_MAINTENANCE, ExclusiveLock, false))
		if (!wait_for_turn(&maintenance))
			return !maintenance.yielded;
	maintenance.memory = AllocSetContextCreate(
		caller, "counter_rate maintenance", ALLOCSET_DEFAULT_SIZES);

	if (!thorough)
		vacuum_passing_rows(&maintenance);
	tidy_staging(&maintenance);
	merge_runs(&maintenance);
	expire_chunks(&maintenance);
	forget_series(&maintenance);
	if ((!thorough || maintenance.stopped) && maintenance.worked)
		vacuum_passing_rows(&maintenance);
	give_space_back(&maintenance);

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(maintenance.memory);
	sample_unlock(relid, LOCK_MAINTENANCE, ExclusiveLock);
	return !maintenance.yielded;
}
