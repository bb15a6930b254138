/*
 * retention.c
 *	  Dropping the days that are past the retention.
 */
#include "postgres.h"

#include "store/maintenance/forget.h"
#include "store/maintenance/retention.h"
#include "store/samples/runs.h"

#define ROWS_PER_STEP 4096

static TableScan *
scan_expired(const Stream *stream, Expiry expiry)
{
	return runs_scan(stream, NULL, FIRST_DAY, day_of(expiry.cutoff) - 1,
					 ForwardScanDirection);
}

bool
expiry_is_due(const Stream *stream, Expiry expiry)
{
	TableScan *runs;
	bool due;

	if (day_of(expiry.cutoff) == FIRST_DAY)
		return false;
	runs = scan_expired(stream, expiry);
	due = storage_next(runs);
	storage_finish(runs);
	return due;
}

static void
drop_runs(Maintenance *maintenance)
{
	const Stream *stream = maintenance->stream;
	Table *pages = storage_open(&pages_table, stream->id, RowExclusiveLock);
	TableScan *runs = scan_expired(stream, maintenance->expiry);
	int rows = 0;

	while (rows < ROWS_PER_STEP && storage_next(runs))
	{
		int64 id = run_from_row(runs).id;
		TableScan *scan = run_scan(pages, runs->snapshot, id, 0);

		for (; rows < ROWS_PER_STEP && storage_next(scan); rows++)
		{
			PageRow row = page_row(scan);

			maintenance->state.garbage += page_row_bytes(&row);
			storage_delete(pages, &scan->tid);
		}
		storage_end_scan(scan);
		if (rows++ < ROWS_PER_STEP)
			run_delete(stream, id);
	}
	storage_finish(runs);
	storage_close(pages);
	forget_sweep_all(stream);
}

void
expire_days(Maintenance *maintenance)
{
	bool more = true;

	while (more && maintenance_begin(maintenance))
	{
		more = expiry_is_due(maintenance->stream, maintenance->expiry);
		if (more)
			drop_runs(maintenance);
		maintenance->worked |= more;
		maintenance_commit(maintenance);
	}
}
