/*
 * shared_rows.c
 *	  Finding rows in the shared tables, whose first column is a stream's id.
 */
#include "postgres.h"

#include "store/table/shared_rows.h"

TableScan *
shared_scan(const TableDef *def, const char *index, LOCKMODE mode,
			Snapshot snapshot, int32 stream_id)
{
	TableKey key = {0, BTEqualStrategyNumber, Int32GetDatum(stream_id)};

	return storage_scan(storage_open(def, STORAGE_SHARED, mode), index,
						snapshot, &key, 1);
}

TableScan *
shared_scan_numbered(const TableDef *def, LOCKMODE mode, Snapshot snapshot)
{
	TableKey keys[] = {{0, BTEqualStrategyNumber},
					   {1, BTLessEqualStrategyNumber}};

	return storage_scan(storage_open(def, STORAGE_SHARED, mode), "key",
						snapshot, keys, lengthof(keys));
}

/*
 * A btree orders equal keys by their place in the heap, and versions that
 * cannot be pruned fill the heap from the front.  So going backward, the live
 * version is among the first.
 */
bool
shared_floor(TableScan *scan, int32 stream_id, int32 number)
{
	Datum values[] = {Int32GetDatum(stream_id), Int32GetDatum(number)};

	storage_rescan(scan, values, BackwardScanDirection);
	return storage_next(scan);
}

bool
shared_find(TableScan *scan, int32 stream_id, int32 number)
{
	return shared_floor(scan, stream_id, number) &&
		   DatumGetInt32(scan->values[1]) == number;
}

void
shared_delete(const TableDef *def, const char *index, int32 stream_id)
{
	TableScan *scan =
		shared_scan(def, index, RowExclusiveLock, NULL, stream_id);

	while (storage_next(scan))
		storage_delete(scan->table, &scan->tid);
	storage_finish(scan);
}
