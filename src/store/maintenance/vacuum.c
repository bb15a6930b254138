/*
 * vacuum.c
 *	  Vacuuming a stream's tables, and giving their space back.
 *
 * Staging and the layers are filled and emptied all the time, far too often for
 * autovacuum.  They keep their empty pages for the next segment: truncation
 * needs an exclusive lock, which can cancel queries on a standby.  Only when an
 * old snapshot or a backfill has blown them up, or seal_stream asks, do they
 * shrink.
 */
#include "postgres.h"

#include "access/transam.h"
#include "access/xact.h"
#include "storage/procarray.h"
#include "utils/timestamp.h"

#include "store/maintenance/maintenance.h"
#include "store/samples/runs.h"
#include "store/samples/staging.h"

/* Staging at its usual size: three segments, of 32 bytes a sample at most. */
#define USUAL_BYTES_PER_ROW 96
#define USUAL_SPARE_PAGES 32

/* How long thorough upkeep waits for the snapshots that hold its garbage. */
#define PATIENCE (USECS_PER_SEC / 2)

static int64
next_xid(void)
{
	return (int64) U64FromFullTransactionId(ReadNextFullTransactionId());
}

/* Whether vacuum can remove all that was deleted before this xid8. */
static bool
horizon_has_passed(const Stream *stream, int64 xid)
{
	Table *table = storage_open(&ledger_table, stream->id, AccessShareLock);
	TransactionId oldest = GetOldestNonRemovableTransactionId(table->relation);
	int64 next = next_xid();

	storage_close(table);

	/* One from the future came from another cluster, in a dump. */
	return xid > next || next - (uint32) ((uint32) next - oldest) >= xid;
}

bool
shrink_is_due(const Stream *stream, const Ledger *ledger)
{
	return ledger->shrink_after != 0 &&
		   horizon_has_passed(stream, ledger->shrink_after);
}

/* Start a transaction for vacuum, which needs none of our locks. */
static const Stream *
begin_vacuum(const Upkeep *upkeep)
{
	StartTransactionCommand();
	return stream_open(upkeep->relid, AccessShareLock, true);
}

/* Give the transactions that run now a moment to end. */
static void
await_horizon(Upkeep *upkeep)
{
	TimestampTz deadline = GetCurrentTimestamp() + PATIENCE;
	int64 xid = next_xid();

	while (upkeep->thorough && !upkeep->impatient)
	{
		const Stream *stream = begin_vacuum(upkeep);
		bool passed = stream == NULL || horizon_has_passed(stream, xid);

		CommitTransactionCommand();
		if (passed)
			return;
		upkeep_pause();
		upkeep->impatient = GetCurrentTimestamp() > deadline;
	}
}

void
vacuum_passing_rows(Upkeep *upkeep)
{
	const Stream *stream = begin_vacuum(upkeep);

	if (stream != NULL)
	{
		Ledger ledger = ledger_read(stream, NULL);

		/* Under an old snapshot, each vacuum would read more in vain. */
		if (ledger.shrink_after == 0 || shrink_is_due(stream, &ledger))
		{
			storage_vacuum(&staging_table, stream->id, false);
			if (upkeep->worked)
			{
				storage_vacuum(&packs_table, stream->id, false);
				storage_vacuum(&layers_table, stream->id, false);
				storage_vacuum(&chores_table, stream->id, false);
			}
		}
	}
	CommitTransactionCommand();
}

void
vacuum_chunks(Upkeep *upkeep)
{
	const Stream *stream;

	await_horizon(upkeep);
	stream = begin_vacuum(upkeep);
	if (stream != NULL)
		storage_vacuum(&chunks_table, stream->id, false);
	CommitTransactionCommand();
}

static bool
is_larger(const TableDef *def, const Stream *stream, double bytes)
{
	Table *table = storage_open(def, stream->id, AccessShareLock);
	int64 pages = storage_pages(table);

	storage_close(table);
	return (double) (pages - USUAL_SPARE_PAGES) * BLCKSZ > bytes;
}

static bool
is_blown_up(const Stream *stream)
{
	double usual = (double) stream->settings.segment_rows *
				   stream->settings.consumers * USUAL_BYTES_PER_ROW;
	double in_layers = 0;
	int count;
	Layer *layers = layers_read(stream, NULL, &count);

	for (int i = 0; i < count; i++)
		in_layers += (double) layers[i].bytes;
	return is_larger(&staging_table, stream, usual) ||
		   is_larger(&packs_table, stream, usual + 4 * in_layers);
}

/* Return false if it has to be tried again. */
static bool
shrink(const Stream *stream, bool all)
{
	bool staging = storage_vacuum(&staging_table, stream->id, true);
	bool packs = storage_vacuum(&packs_table, stream->id, true);

	if (all || (staging && packs))
		storage_vacuum_all(stream->id, true);
	return staging && packs;
}

void
give_space_back(Upkeep *upkeep)
{
	const Stream *stream;
	Ledger ledger;
	bool due;
	bool done;

	if (!upkeep_begin(upkeep))
		return;
	if (upkeep->thorough ||
		(upkeep->ledger.shrink_after == 0 && is_blown_up(upkeep->stream)))
		upkeep->ledger.shrink_after = next_xid();
	ledger = upkeep->ledger;
	upkeep_commit(upkeep);
	if (ledger.shrink_after == 0 ||
		(!upkeep->thorough && ledger.retry_at > GetCurrentTimestamp()))
		return;

	await_horizon(upkeep);
	stream = begin_vacuum(upkeep);
	due = stream != NULL && shrink_is_due(stream, &ledger);
	done = due && shrink(stream, upkeep->thorough);
	CommitTransactionCommand();

	if (!due || !upkeep_begin(upkeep))
		return;
	storage_renew_empty(upkeep->stream->id);
	if (done)
		upkeep->ledger.shrink_after = 0;
	else
		upkeep->ledger.retry_at = GetCurrentTimestamp() + RETRY_DELAY;
	upkeep_commit(upkeep);
}
