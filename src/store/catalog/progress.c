/*
 * progress.c
 *	  The open segment and the counts of each of a stream's consumers.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "store/catalog/progress.h"
#include "store/catalog/stream_state.h"
#include "store/table/shared_rows.h"

/* The stream, and then the members of Progress in their order. */
static const TableDef progress_table = {
	"progress",
	{INT4OID, INT4OID, INT8OID, INT8OID, TIMESTAMPTZOID, INT8OID, INT8OID,
	 INT8OID, INT8OID, INT8OID, INT8OID, TIMESTAMPTZOID, TIMESTAMPTZOID,
	 INT8OID, INT8OID, TIMESTAMPTZOID}};

static Progress *
from_row(const Datum *values)
{
	Progress *progress = palloc0(sizeof(Progress));

	progress->consumer = DatumGetInt32(values[1]);
	progress->segment = DatumGetInt64(values[2]);
	progress->segment_samples = DatumGetInt64(values[3]);
	progress->opened_at = DatumGetTimestampTz(values[4]);
	progress->committing = DatumGetInt64(values[5]);
	progress->messages = DatumGetInt64(values[6]);
	progress->samples = DatumGetInt64(values[7]);
	progress->rejected = DatumGetInt64(values[8]);
	progress->ignored = DatumGetInt64(values[9]);
	progress->reject_weight = DatumGetInt64(values[10]);
	progress->last_sample_time = DatumGetTimestampTz(values[11]);
	progress->last_commit_at = DatumGetTimestampTz(values[12]);
	progress->waits = DatumGetInt64(values[13]);
	progress->waited_for = DatumGetInt64(values[14]);
	progress->waiting_since = DatumGetTimestampTz(values[15]);
	return progress;
}

Progress *
progress_lock(Oid relid, int32 stream_id, int consumer)
{
	Progress *progress;
	TableScan *scan;

	lock_progress(relid, consumer);
	scan = shared_scan_numbered(&progress_table, RowExclusiveLock, NULL);
	if (!shared_find(scan, stream_id, consumer))
		ereport(
			ERROR,
			(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			 errmsg("stream has no progress record for consumer %d", consumer),
			 errhint("If a restore is running, wait for it to finish.")));
	progress = from_row(scan->values);
	storage_finish(scan);
	return progress;
}

void
progress_write(int32 stream_id, const Progress *progress)
{
	TableScan *scan =
		shared_scan_numbered(&progress_table, RowExclusiveLock, NULL);
	Datum values[] = {Int32GetDatum(stream_id),
					  Int32GetDatum(progress->consumer),
					  Int64GetDatum(progress->segment),
					  Int64GetDatum(progress->segment_samples),
					  TimestampTzGetDatum(progress->opened_at),
					  Int64GetDatum(progress->committing),
					  Int64GetDatum(progress->messages),
					  Int64GetDatum(progress->samples),
					  Int64GetDatum(progress->rejected),
					  Int64GetDatum(progress->ignored),
					  Int64GetDatum(progress->reject_weight),
					  TimestampTzGetDatum(progress->last_sample_time),
					  TimestampTzGetDatum(progress->last_commit_at),
					  Int64GetDatum(progress->waits),
					  Int64GetDatum(progress->waited_for),
					  TimestampTzGetDatum(progress->waiting_since)};

	if (shared_find(scan, stream_id, progress->consumer))
		storage_update(scan->table, &scan->tid, values, NULL);
	else
		storage_insert(scan->table, values, NULL);
	storage_finish(scan);
}

List *
progress_list(int32 stream_id, Snapshot snapshot)
{
	TableScan *scan =
		shared_scan_numbered(&progress_table, AccessShareLock, snapshot);
	int32 highest = PG_INT32_MAX;
	List *list = NIL;

	while (highest >= 0 && shared_floor(scan, stream_id, highest))
	{
		Progress *progress = from_row(scan->values);

		list = lcons(progress, list);
		highest = progress->consumer - 1;
	}
	storage_finish(scan);
	return list;
}

/*
 * The latest segment is always in some consumer's row, as one is sealed only
 * when a later one has opened or opens with it.
 */
int64
progress_next_segment(Oid relid, int32 stream_id)
{
	int64 latest = NO_SEGMENT;
	ListCell *cell;
	List *list;

	lock_all_consumers(relid);
	list = progress_list(stream_id, NULL);
	foreach (cell, list)
	{
		Progress *progress = lfirst(cell);

		latest = Max(latest, Max(progress->segment, progress->committing));
	}
	return latest + 1;
}

void
progress_delete(int32 stream_id)
{
	shared_delete(&progress_table, "key", stream_id);
}
