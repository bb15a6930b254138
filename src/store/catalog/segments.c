/*
 * segments.c
 *	  The record of a stream's committing segments and its latest sealed ones.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "store/catalog/segments.h"
#include "store/table/shared_rows.h"

#define SEGMENTS_KEPT 1000

enum
{
	SEGMENT_STREAM,
	SEGMENT_NUMBER,
	SEGMENT_CONSUMER,
	SEGMENT_SAMPLES,
	SEGMENT_OPENED_AT,
	SEGMENT_COMMITTED_AT,
	SEGMENT_SEALED_AT,
	SEGMENT_COLUMNS
};

static const TableDef segments = {"segments",
								  {INT4OID, INT8OID, INT4OID, INT8OID,
								   TIMESTAMPTZOID, TIMESTAMPTZOID,
								   TIMESTAMPTZOID}};

void
segments_commit(int32 stream_id, const Progress *progress, TimestampTz now)
{
	Table *table = storage_open(&segments, STORAGE_SHARED, RowExclusiveLock);
	Datum values[] = {Int32GetDatum(stream_id),
					  Int64GetDatum(progress->segment),
					  Int32GetDatum(progress->consumer),
					  Int64GetDatum(progress->segment_samples),
					  TimestampTzGetDatum(progress->opened_at),
					  TimestampTzGetDatum(now),
					  TimestampTzGetDatum(NEVER)};

	storage_insert(table, values, NULL);
	storage_close(table);
}

static TableScan *
scan_by_number(Table *table, int32 stream_id, StrategyNumber strategy,
			   int64 number)
{
	TableKey keys[] = {
		{SEGMENT_STREAM, BTEqualStrategyNumber, Int32GetDatum(stream_id)},
		{SEGMENT_NUMBER, strategy, Int64GetDatum(number)}};

	return storage_scan(table, "pkey", NULL, keys, lengthof(keys));
}

void
segments_seal(int32 stream_id, int64 number, TimestampTz now)
{
	Table *table = storage_open(&segments, STORAGE_SHARED, RowExclusiveLock);
	TableScan *scan =
		scan_by_number(table, stream_id, BTEqualStrategyNumber, number);

	if (storage_next(scan))
	{
		Datum values[SEGMENT_COLUMNS];

		memcpy(values, scan->values, sizeof(values));
		values[SEGMENT_SEALED_AT] = TimestampTzGetDatum(now);
		storage_update(table, &scan->tid, values, NULL);
	}
	storage_end_scan(scan);

	scan = scan_by_number(table, stream_id, BTLessEqualStrategyNumber,
						  number - SEGMENTS_KEPT);
	while (storage_next(scan))
		if (DatumGetTimestampTz(scan->values[SEGMENT_SEALED_AT]) != NEVER)
			storage_delete(table, &scan->tid);
	storage_finish(scan);
}

List *
segments_list(int32 stream_id, Snapshot snapshot)
{
	TableScan *scan =
		shared_scan(&segments, "pkey", AccessShareLock, snapshot, stream_id);
	List *list = NIL;

	while (storage_next(scan))
	{
		Segment *segment = palloc(sizeof(Segment));
		Datum *values = scan->values;

		*segment = (Segment){
			.number = DatumGetInt64(values[SEGMENT_NUMBER]),
			.consumer = DatumGetInt32(values[SEGMENT_CONSUMER]),
			.samples = DatumGetInt64(values[SEGMENT_SAMPLES]),
			.opened_at = DatumGetTimestampTz(values[SEGMENT_OPENED_AT]),
			.committed_at = DatumGetTimestampTz(values[SEGMENT_COMMITTED_AT]),
			.sealed_at = DatumGetTimestampTz(values[SEGMENT_SEALED_AT])};
		list = lappend(list, segment);
	}
	storage_finish(scan);
	return list;
}

void
segments_delete(int32 stream_id)
{
	shared_delete(&segments, "pkey", stream_id);
}
