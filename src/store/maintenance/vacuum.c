/*
 * vacuum.c
 *	  Vacuuming a stream's tables, and giving their space back.
 *
 * Staging and the runs are filled and emptied all the time, far too often for
 * autovacuum.  They keep their empty pages for the next segment: truncation
 * needs an exclusive lock, which can cancel queries on a standby.  Only when an
 * old snapshot or a backfill has blown them up, or seal_stream asks, do they
 * shrink.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/timestamp.h"

#include "store/maintenance/horizon.h"
#include "store/maintenance/vacuum.h"
#include "store/samples/runs.h"
#include "store/samples/staging.h"

/* Staging at its usual size: three segments, of 32 bytes a sample at most. */
#define USUAL_BYTES_PER_ROW 96
#define USUAL_SPARE_PAGES 32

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
				storage_vacuum(&pages_table, stream->id, false);
				storage_vacuum(&runs_table, stream->id, false);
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

static bool
is_blown_up(const Stream *stream)
{
	double usual = (double) stream->settings.segment_rows *
				   stream->settings.consumers * USUAL_BYTES_PER_ROW;
	double in_runs = 0;
	int count;
	SortedRun *runs = runs_read(stream, NULL, &count);

	for (int i = 0; i < count; i++)
		in_runs += (double) runs[i].bytes;
	return is_larger(&staging_table, stream, usual) ||
		   is_larger(&pages_table, stream, usual + 4 * in_runs);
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

void
give_space_back(Maintenance *maintenance)
{
	const Stream *stream;
	MaintenanceState state;
	bool due;
	bool done;

	if (!maintenance_begin(maintenance))
		return;
	if (maintenance->thorough || (maintenance->state.shrink_after == 0 &&
								  is_blown_up(maintenance->stream)))
		maintenance->state.shrink_after = horizon_next_xid();
	state = maintenance->state;
	maintenance_commit(maintenance);
	if (state.shrink_after == 0 ||
		(!maintenance->thorough && state.retry_at > GetCurrentTimestamp()))
		return;

	maintenance_await_horizon(maintenance);
	stream = maintenance_begin_vacuum(maintenance);
	due = stream != NULL && shrink_is_due(stream, &state);
	done = due && shrink(stream, maintenance->thorough);
	CommitTransactionCommand();

	if (!due || !maintenance_begin(maintenance))
		return;
	storage_renew_empty(maintenance->stream->id);
	if (done)
		maintenance->state.shrink_after = 0;
	else
		maintenance->state.retry_at = GetCurrentTimestamp() + RETRY_DELAY;
	maintenance_commit(maintenance);
}
