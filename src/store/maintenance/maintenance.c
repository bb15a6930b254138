/*
 * maintenance.c
 *	  The order of upkeep's parts, and the transactions that they run in.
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
upkeep_pause(void)
{
	pg_usleep(PAUSE_MICROSECONDS);
	CHECK_FOR_INTERRUPTS();
}

static bool
must_yield(Upkeep *upkeep)
{
	if (upkeep->yield && upkeep->yield())
		upkeep->stopped = upkeep->yielded = true;
	return upkeep->stopped;
}

/*
 * Another holds a lock that we need.  Only thorough upkeep tries again, and it
 * soon makes way: seals must not wait behind it for a DELETE to end.
 */
static bool
wait_for_turn(Upkeep *upkeep)
{
	if (!upkeep->thorough || ++upkeep->waits > MAX_WAITS)
	{
		upkeep->stopped = true;
		upkeep->yielded = upkeep->thorough;
		return false;
	}
	upkeep_pause();
	return true;
}

bool
upkeep_begin(Upkeep *upkeep)
{
	/* Take one real step at least, or a busy stream would get none. */
	if (upkeep->stopped || (upkeep->worked && must_yield(upkeep)))
		return false;
	for (;;)
	{
		StartTransactionCommand();
		upkeep->stream = stream_open(upkeep->relid, AccessShareLock, true);
		if (upkeep->stream == NULL)
			upkeep->stopped = true;
		else if (sample_lock(upkeep->relid, LOCK_CHUNKS, ExclusiveLock, false))
			break;
		CommitTransactionCommand();
		if (upkeep->stopped || !wait_for_turn(upkeep))
			return false;
	}
	PushActiveSnapshot(GetTransactionSnapshot());
	upkeep->ledger = upkeep->stored = ledger_read(upkeep->stream, NULL);
	upkeep->expiry = expiry_now(upkeep->stream, upkeep->thorough);
	return true;
}

void
upkeep_commit(Upkeep *upkeep)
{
	if (memcmp(&upkeep->ledger, &upkeep->stored, sizeof(Ledger)) != 0)
		ledger_write(upkeep->stream, &upkeep->ledger);
	PopActiveSnapshot();
	CommitTransactionCommand();
	upkeep->stream = NULL;

	/* Let the next step's chunks take the place of those just replaced. */
	if (upkeep->garbage > 0 && upkeep->garbage >= upkeep->garbage_limit)
	{
		vacuum_chunks(upkeep);
		upkeep->garbage = 0;
	}
}

Chunks *
upkeep_open_chunks(Upkeep *upkeep)
{
	Chunks *chunks = chunks_open(upkeep->stream, RowExclusiveLock, NULL);

	upkeep->garbage_limit =
		Max(storage_pages(chunks->table) * BLCKSZ / GARBAGE_SHARE,
			GARBAGE_MIN_BYTES);
	return chunks;
}

void
upkeep_close_chunks(Upkeep *upkeep, Chunks *chunks)
{
	upkeep->ledger.samples += chunks->samples_added;
	upkeep->garbage += chunks->bytes_deleted;
	chunks_close(chunks);
}

bool
upkeep_step_is_full(const Upkeep *upkeep, const Chunks *chunks, int64 samples)
{
	return samples >= STEP_SAMPLES ||
		   upkeep->garbage + chunks->bytes_deleted >= upkeep->garbage_limit;
}

/* Looking is put off while an old snapshot keeps staging blown up. */
static bool
find_crumbs(const Stream *stream, const Ledger *ledger, int64 *segment)
{
	return (ledger->shrink_after == 0 || shrink_is_due(stream, ledger)) &&
		   staging_has_crumbs(stream, segment);
}

/* Seal the rows that a seal had to leave to a DELETE, and crumbs. */
static void
tidy_staging(Upkeep *upkeep)
{
	bool found = true;

	while (found && upkeep_begin(upkeep))
	{
		Chores chores = chores_read(upkeep->stream, CHORE_SEGMENT, 1);
		int64 segment = chores.count > 0 ? chores.subjects[0] : 0;

		found = chores.count > 0 ||
				find_crumbs(upkeep->stream, &upkeep->ledger, &segment);
		if (found)
		{
			chores_delete(upkeep->stream, &chores);
			samples_seal(upkeep->stream, segment, NULL);
			upkeep->worked = true;
		}
		upkeep_commit(upkeep);
	}
}

bool
samples_need_upkeep(const Stream *stream)
{
	LOCKTAG lock = sample_lock_tag(stream->relid, LOCK_CHUNKS);
	Expiry expiry = expiry_now(stream, false);
	Ledger ledger;
	int64 segment;
	int holders;

	/* An open DELETE would only send us away again. */
	pfree(GetLockConflicts(&lock, ExclusiveLock, &holders));
	if (holders > 0)
		return false;

	ledger = ledger_read(stream, NULL);
	if (ledger.sweep_from != NO_SWEEP || ledger.oldest < expiry.due ||
		merges_are_due(stream, expiry) ||
		chores_read(stream, CHORE_SEGMENT, 1).count > 0 ||
		find_crumbs(stream, &ledger, &segment))
		return true;
	return ledger.retry_at <= GetCurrentTimestamp() &&
		   (shrink_is_due(stream, &ledger) ||
			chores_read(stream, CHORE_SERIES, 1).count > 0);
}

/* After an error, the abort releases LOCK_UPKEEP. */
bool
samples_upkeep(Oid relid, bool thorough, bool (*yield)(void))
{
	MemoryContext caller = CurrentMemoryContext;
	Upkeep upkeep = {.relid = relid, .thorough = thorough, .yield = yield};

	while (!sample_lock(relid, LOCK_UPKEEP, ExclusiveLock, false))
		if (!wait_for_turn(&upkeep))
			return !upkeep.yielded;
	upkeep.memory = AllocSetContextCreate(caller, "counter_rate upkeep",
										  ALLOCSET_DEFAULT_SIZES);

	if (!thorough)
		vacuum_passing_rows(&upkeep);
	tidy_staging(&upkeep);
	merge_layers(&upkeep);
	expire_chunks(&upkeep);
	forget_series(&upkeep);
	if ((!thorough || upkeep.stopped) && upkeep.worked)
		vacuum_passing_rows(&upkeep);
	give_space_back(&upkeep);

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(upkeep.memory);
	sample_unlock(relid, LOCK_UPKEEP, ExclusiveLock);
	return !upkeep.yielded;
}
