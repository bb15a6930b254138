/*
 * vacuum.c
 *	  Vacuuming a stream's tables, and giving their space back.
 *
 * Staging and the runs are filled and emptied all the time, far too often for
 * autovacuum.  They keep their empty pages for the next segment: truncation
 * needs an exclusive lock, which can cancel queries on a standby.  Only when an
 * old snapshot or a backfill has blown them up, when much has been deleted, or
 * seal_stream asks, do they shrink.  Only the end of a table can be cut off, so
 * rows are first moved from there into the free space.
 */
#include "postgres.h"

#include "access/xact.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "store/maintenance/horizon.h"
#include "store/maintenance/vacuum.h"
#include "store/samples/runs.h"
#include "store/samples/staging.h"
#include "store/series/dictionary.h"
#include "store/table/compaction.h"
#include "store/table/table_ddl.h"
#include "store/table/table_vacuum.h"

/* Staging at its usual size: three segments, of 32 bytes a sample at most. */
#define USUAL_BYTES_PER_ROW 96
#define USUAL_SPARE_PAGES 32

/* The runs may have this share of free space, and room for one seal. */
#define USUAL_FREE_SHARE 4
#define SEALED_BYTES_PER_ROW 8

/* The dictionary is made anew when it takes this many times its rows' bytes. */
#define DICTIONARY_BLOAT 4
#define DICTIONARY_SPARE_BYTES (256 * 1024)

/* So is the runs' index, at this many times the bytes of its entries. */
#define INDEX_BLOAT 4
#define INDEX_BYTES_PER_ROW 40
#define INDEX_SPARE_PAGES 8

/* That reads all the runs while their readers wait, so they must be small. */
#define REINDEX_MAX_PAGES 8192

#define ROWS_PER_STEP 2048

bool
shrink_is_due(const Stream *stream, const MaintenanceState *state)
{
	return state->shrink_after != 0 &&
		   horizon_has_passed(stream, state->shrink_after);
}

void
vacuum_passing_rows(Maintenance *maintenance)
{
	const Stream *stream = maintenance_begin_vacuum(maintenance);

	if (stream != NULL)
	{
		MaintenanceState state = maintenance_state_read(stream, NULL);

		/* Under an old snapshot, each vacuum would read more in vain. */
		if (state.shrink_after == 0 || shrink_is_due(stream, &state))
		{
			storage_vacuum(&staging_table, stream->id, false);
			if (maintenance->worked)
			{
				storage_vacuum(&maintenance_state_table, stream->id, false);
				storage_vacuum(&maintenance_queue_table, stream->id, false);
			}
		}
	}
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

static double
bytes_in_runs(const Stream *stream)
{
	TableScan *scan =
		runs_scan(stream, NULL, FIRST_DAY, LAST_DAY, ForwardScanDirection);
	double bytes = 0;

	while (storage_next(scan))
		bytes += (double) run_from_row(scan).bytes;
	storage_finish(scan);
	return bytes;
}

static double
segment_rows(const Stream *stream)
{
	return (double) stream->settings.segment_rows * stream->settings.consumers;
}

static bool
are_runs_blown_up(const Stream *stream)
{
	double bytes = bytes_in_runs(stream);

	return is_larger(&pages_table, stream,
					 bytes + bytes / USUAL_FREE_SHARE +
						 segment_rows(stream) * SEALED_BYTES_PER_ROW);
}

static bool
is_dictionary_blown_up(const Stream *stream)
{
	DictionaryScan *scan = dictionary_open(stream, AccessShareLock, NULL);
	int64 size = storage_total_size(scan->rows->table);
	int64 allowed = DICTIONARY_SPARE_BYTES;

	while (size > allowed && dictionary_next(scan))
		allowed = scan->is_page
					  ? allowed + DICTIONARY_BLOAT * (int64) scan->size
					  : PG_INT64_MAX;
	dictionary_close(scan);
	return size > allowed;
}

/* Only staging is measured every time, as the others grow with the history. */
static bool
is_blown_up(const Maintenance *maintenance)
{
	const Stream *stream = maintenance->stream;

	return is_larger(&staging_table, stream,
					 segment_rows(stream) * USUAL_BYTES_PER_ROW) ||
		   (maintenance->vacuumed && !dictionary_has_old(stream, NULL) &&
			are_runs_blown_up(stream)) ||
		   (maintenance->forgot && is_dictionary_blown_up(stream));
}

/* Return false if it has to be tried again. */
static bool
shrink(const Stream *stream, bool all)
{
	bool staging = storage_vacuum(&staging_table, stream->id, true);
	bool pages = storage_vacuum(&pages_table, stream->id, true);

	if (all || (staging && pages))
		storage_vacuum_all(stream->id, true);
	return staging && pages;
}

/* Move the runs' last rows forward.  Return whether any were. */
static bool
move_rows(Maintenance *maintenance)
{
	Compaction compaction = {.end = InvalidBlockNumber};
	bool more = true;

	while (more && maintenance_begin(maintenance))
	{
		const Stream *stream = maintenance->stream;

		more = (compaction.moved > 0 || maintenance->thorough ||
				are_runs_blown_up(stream)) &&
			   storage_compact(&pages_table, stream->id, &compaction,
							   ROWS_PER_STEP);
		if (compaction.moved > 0)
		{
			maintenance->state.shrink_after = horizon_next_xid();
			maintenance->worked = true;
		}
		maintenance_commit(maintenance);
	}
	return compaction.moved > 0;
}

/* Vacuum and truncate if no snapshot is in the way; set whether all was. */
static bool
try_to_shrink(Maintenance *maintenance, bool *done)
{
	const Stream *stream;
	bool due;

	maintenance_await_horizon(maintenance);
	stream = maintenance_begin_vacuum(maintenance);
	due = stream != NULL && shrink_is_due(stream, &maintenance->state);
	*done = due && shrink(stream, maintenance->thorough);
	CommitTransactionCommand();
	return due;
}

/* Indexes never shrink, and the dictionary is small enough to be rewritten. */
static bool
renew_dictionary(const Stream *stream)
{
	return !is_dictionary_blown_up(stream) ||
		   (dictionary_guard(stream, false) &&
			storage_try_alter(&dictionary_table, stream->id,
							  AccessExclusiveLock,
							  "CLUSTER %1$s USING %1$s_id" INDEX_MARK));
}

static bool
is_index_blown_up(Table *pages)
{
	Relation index = storage_open_index(pages, "series");
	double size = (double) RelationGetNumberOfBlocks(index) - INDEX_SPARE_PAGES;

	/* The vacuum that came just before has counted them. */
	double rows = pages->relation->rd_rel->reltuples;

	index_close(index, AccessShareLock);
	return rows >= 0 &&
		   size * BLCKSZ > INDEX_BLOAT * INDEX_BYTES_PER_ROW * rows;
}

/* An index that is left as it is uses its empty pages for later runs. */
static bool
renew_index(const Stream *stream)
{
	Table *pages = storage_open(&pages_table, stream->id, AccessShareLock);
	bool due =
		storage_pages(pages) <= REINDEX_MAX_PAGES && is_index_blown_up(pages);

	storage_close(pages);
	return !due ||
		   storage_try_alter(&pages_table, stream->id, AccessExclusiveLock,
							 "SET LOCAL max_parallel_maintenance_workers = 0;"
							 "REINDEX TABLE %1$s");
}

void
give_space_back(Maintenance *maintenance)
{
	MaintenanceState *state = &maintenance->state;
	bool done;

	if (!maintenance_begin(maintenance))
		return;
	if (maintenance->thorough ||
		(state->shrink_after == 0 && is_blown_up(maintenance)))
		state->shrink_after = horizon_next_xid();
	maintenance_commit(maintenance);
	if (state->shrink_after == 0 ||
		(!maintenance->thorough && state->retry_at > GetCurrentTimestamp()))
		return;

	if (!try_to_shrink(maintenance, &done) ||
		(move_rows(maintenance) && !try_to_shrink(maintenance, &done)) ||
		!maintenance_begin(maintenance))
		return;
	storage_renew_empty(maintenance->stream->id);
	if (renew_dictionary(maintenance->stream) && done &&
		renew_index(maintenance->stream))
		state->shrink_after = 0;
	else
		state->retry_at = GetCurrentTimestamp() + RETRY_DELAY;
	maintenance_commit(maintenance);
}
