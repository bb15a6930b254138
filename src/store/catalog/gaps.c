/*
 * gaps.c
 *	  The record of positions that a source had lost, and a stream went past.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "store/catalog/gaps.h"
#include "store/table/shared_rows.h"

/* The stream, and then the members of SkippedGap in their order. */
static const TableDef gaps = {
	"gaps", {INT4OID, INT4OID, TEXTOID, TEXTOID, TEXTOID, TIMESTAMPTZOID}};

void
gaps_add(int32 stream_id, const SkippedGap *gap)
{
	Table *table = storage_open(&gaps, STORAGE_SHARED, RowExclusiveLock);
	Datum values[] = {
		Int32GetDatum(stream_id),		  Int32GetDatum(gap->partition),
		CStringGetTextDatum(gap->from),	  CStringGetTextDatum(gap->to),
		CStringGetTextDatum(gap->reason), TimestampTzGetDatum(gap->skipped_at)};

	storage_insert(table, values, NULL);
	storage_close(table);
}

List *
gaps_list(int32 stream_id, Snapshot snapshot)
{
	TableScan *scan =
		shared_scan(&gaps, "key", AccessShareLock, snapshot, stream_id);
	List *list = NIL;

	while (storage_next(scan))
	{
		SkippedGap *gap = palloc(sizeof(SkippedGap));

		*gap = (SkippedGap){.partition = DatumGetInt32(scan->values[1]),
							.from = TextDatumGetCString(scan->values[2]),
							.to = TextDatumGetCString(scan->values[3]),
							.reason = TextDatumGetCString(scan->values[4]),
							.skipped_at = DatumGetTimestampTz(scan->values[5])};
		list = lappend(list, gap);
	}
	storage_finish(scan);
	return list;
}

void
gaps_delete(int32 stream_id)
{
	shared_delete(&gaps, "key", stream_id);
}
