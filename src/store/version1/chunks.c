/*
 * chunks.c
 *	  The main table of version 1: long stretches of one series each.
 */
#include "postgres.h"

#include "utils/datum.h"
#include "utils/timestamp.h"

#include "core/bytes.h"
#include "glue/series.h"
#include "store/version1/chunks.h"

enum
{
	CHUNK_SERIES,
	CHUNK_FIRST_TIME,
	CHUNK_LAST_TIME,
	CHUNK_SAMPLES,
	CHUNK_DATA
};

/* The data is a counter_series. */
const TableDef chunks_table = {
	"chunks", {INT8OID, TIMESTAMPTZOID, TIMESTAMPTZOID, INT4OID, BYTEAOID}};

static CrTime
chunk_row_first_time(const TableScan *scan)
{
	return DatumGetTimestampTz(scan->values[CHUNK_FIRST_TIME]);
}

Chunk *
chunk_from_row(const TableScan *scan)
{
	const Datum *row = scan->values;
	Chunk *chunk = palloc(sizeof(Chunk));

	cr_require(!scan->nulls[CHUNK_DATA], "a chunk has no data");
	*chunk = (Chunk){.series = DatumGetInt64(row[CHUNK_SERIES]),
					 .first_time = chunk_row_first_time(scan),
					 .last_time = DatumGetTimestampTz(row[CHUNK_LAST_TIME]),
					 .samples = DatumGetInt32(row[CHUNK_SAMPLES]),
					 .data = datumCopy(row[CHUNK_DATA], false, -1),
					 .tid = scan->tid};
	return chunk;
}

void
chunk_feed(const Chunk *chunk, CrCursor *cursor)
{
	CrSeriesRef ref =
		series_datum_ref(chunk->data, chunk->first_time, chunk->last_time);

	cr_cursor_add_ref(cursor, &ref);
}

static TableScan *
begin_scan(Table *table, Snapshot snapshot, StrategyNumber strategy)
{
	TableKey keys[] = {{CHUNK_SERIES, BTEqualStrategyNumber, Int64GetDatum(0)},
					   {CHUNK_LAST_TIME, strategy, TimestampTzGetDatum(0)}};

	return storage_scan(table, "time", snapshot, keys, lengthof(keys));
}

Chunks *
chunks_open(const Stream *stream, LOCKMODE mode, Snapshot snapshot)
{
	Chunks *chunks = palloc0(sizeof(Chunks));

	chunks->table = storage_open(&chunks_table, stream->id, mode);
	chunks->forward =
		begin_scan(chunks->table, snapshot, BTGreaterEqualStrategyNumber);
	chunks->backward = begin_scan(chunks->table, chunks->forward->snapshot,
								  BTLessStrategyNumber);
	return chunks;
}

void
chunks_close(Chunks *chunks)
{
	storage_end_scan(chunks->backward);
	storage_finish(chunks->forward);
	pfree(chunks);
}

static void
seek(TableScan *scan, int64 series, CrTime time, ScanDirection direction)
{
	Datum keys[] = {Int64GetDatum(series), TimestampTzGetDatum(time)};

	storage_rescan(scan, keys, direction);
}

static Chunk *
chunk_before(Chunks *chunks, int64 series, CrTime time)
{
	seek(chunks->backward, series, time, BackwardScanDirection);
	return storage_next(chunks->backward) ? chunk_from_row(chunks->backward)
										  : NULL;
}

List *
chunks_find(Chunks *chunks, int64 series, CrTime since, CrTime until,
			bool neighbours)
{
	List *found = NIL;
	Chunk *chunk;

	seek(chunks->forward, series, since, ForwardScanDirection);
	while (storage_next(chunks->forward))
	{
		if (!neighbours && chunk_row_first_time(chunks->forward) > until)
			break;
		chunk = chunk_from_row(chunks->forward);
		found = lappend(found, chunk);
		if (chunk->last_time > until)
			break;
	}
	if (neighbours && since > CR_TIME_MIN &&
		(found == NIL || ((Chunk *) linitial(found))->first_time >= since) &&
		(chunk = chunk_before(chunks, series, since)) != NULL)
		found = lcons(chunk, found);
	return found;
}
