/*
 * chunks.c
 *	  The main table: long stretches of one series each.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/xact.h"
#include "utils/datum.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "core/bytes.h"
#include "glue/series.h"
#include "store/samples/chunks.h"

enum
{
	CHUNK_SERIES,
	CHUNK_FIRST_TIME,
	CHUNK_LAST_TIME,
	CHUNK_SAMPLES,
	CHUNK_DATA,
	CHUNK_COLUMNS
};

/*
 * The data is a counter_series, kept as bytea so that the table does not depend
 * on the extension's schema.  It is never compressed again, so that its
 * directory can be fetched alone.
 */
const TableDef chunks_table = {
	"chunks",
	{INT8OID, TIMESTAMPTZOID, TIMESTAMPTZOID, INT4OID, BYTEAOID},
	"CREATE TABLE %1$s (series_id bigint NOT NULL,"
	"first_time timestamptz NOT NULL, last_time timestamptz NOT NULL,"
	"samples integer NOT NULL, data bytea NOT NULL)"
	"WITH (toast_tuple_target = 8160, vacuum_truncate = off);"
	"ALTER TABLE %1$s ALTER data SET STORAGE EXTERNAL;"
	"CREATE INDEX %1$s_time ON %1$s (series_id, last_time)"};

#define WEEK (7 * USECS_PER_DAY)

/* 2000-01-03, a Monday. */
#define WEEK_ORIGIN (2 * USECS_PER_DAY)

CrTime
chunk_limit(CrTime time)
{
	CrTime into = (time - WEEK_ORIGIN) % WEEK;
	CrTime left = (into < 0 ? 0 : WEEK) - into - 1;

	return time > CR_TIME_MAX - left ? CR_TIME_MAX : time + left;
}

bool
chunk_ends(size_t count, CrTime first, CrTime last, CrTime next)
{
	if (count == 0 || next == last)
		return false;
	return next > chunk_limit(first) || count >= 2 * CHUNK_FULL ||
		   (count >= CHUNK_FULL && next > cr_block_limit(last));
}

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

CrSample *
chunk_decode(const Chunk *chunk, CrKind kind, CrTime since, size_t *count)
{
	CrCursor *cursor = cr_cursor_create(kind);
	CrBuffer samples = {0};
	const CrBlock *block;

	cr_cursor_reset(cursor, since, CR_TIME_MAX, false);
	chunk_feed(chunk, cursor);
	while ((block = cr_cursor_next(cursor)) != NULL)
		cr_write_bytes(&samples, cr_cursor_samples(cursor),
					   block->count * sizeof(CrSample));
	cr_cursor_free(cursor);
	*count = samples.size / sizeof(CrSample);
	return (CrSample *) samples.data;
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
	chunks->kind = stream->kind;
	chunks->forward =
		begin_scan(chunks->table, snapshot, BTGreaterEqualStrategyNumber);
	chunks->snapshot = chunks->forward->snapshot;
	return chunks;
}

static void
end_scans(Chunks *chunks)
{
	if (chunks->backward)
		storage_end_scan(chunks->backward);
	storage_end_scan(chunks->forward);
	chunks->backward = NULL;
}

void
chunks_close(Chunks *chunks)
{
	end_scans(chunks);
	storage_close(chunks->table);
	if (chunks->encoder)
		cr_series_writer_free(chunks->encoder);
	pfree(chunks);
}

void
chunks_refresh(Chunks *chunks)
{
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(chunks));

	end_scans(chunks);
	CommandCounterIncrement();
	chunks->forward =
		begin_scan(chunks->table, NULL, BTGreaterEqualStrategyNumber);
	chunks->snapshot = chunks->forward->snapshot;
	MemoryContextSwitchTo(caller);
}

static void
seek(TableScan *scan, int64 series, CrTime time, ScanDirection direction)
{
	Datum keys[] = {Int64GetDatum(series), TimestampTzGetDatum(time)};

	storage_rescan(scan, keys, direction);
}

Chunk *
chunk_before(Chunks *chunks, int64 series, CrTime time)
{
	if (chunks->backward == NULL)
	{
		MemoryContext caller =
			MemoryContextSwitchTo(GetMemoryChunkContext(chunks));

		chunks->backward =
			begin_scan(chunks->table, chunks->snapshot, BTLessStrategyNumber);
		MemoryContextSwitchTo(caller);
	}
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

Chunk *
chunk_from(Chunks *chunks, int64 series, CrTime time)
{
	seek(chunks->forward, series, time, ForwardScanDirection);
	return storage_next(chunks->forward) ? chunk_from_row(chunks->forward)
										 : NULL;
}

TableScan *
chunks_scan(Chunks *chunks, int64 series)
{
	TableKey key = {CHUNK_SERIES, BTGreaterEqualStrategyNumber,
					Int64GetDatum(series)};

	return storage_scan(chunks->table, "time", chunks->snapshot, &key, 1);
}

void
chunk_insert(Chunks *chunks, int64 series, const CrSample *samples,
			 size_t count)
{
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(chunks));
	Datum row[CHUNK_COLUMNS] = {
		[CHUNK_SERIES] = Int64GetDatum(series),
		[CHUNK_FIRST_TIME] = TimestampTzGetDatum(samples[0].time),
		[CHUNK_LAST_TIME] = TimestampTzGetDatum(samples[count - 1].time),
		[CHUNK_SAMPLES] = Int32GetDatum(count)};

	if (chunks->encoder == NULL)
		chunks->encoder = cr_series_writer_create(chunks->kind);
	cr_series_writer_add(chunks->encoder, samples, count);
	row[CHUNK_DATA] = series_datum_finish(chunks->encoder);
	MemoryContextSwitchTo(caller);

	storage_insert(chunks->table, row, NULL);
	pfree(DatumGetPointer(row[CHUNK_DATA]));
	chunks->samples_added += count;
}

bool
chunk_delete(Chunks *chunks, Chunk *chunk)
{
	chunks->samples_added -= chunk->samples;
	chunks->bytes_deleted += toast_raw_datum_size(chunk->data);
	return storage_try_delete(chunks->table, &chunk->tid, true);
}
