/*
 * runs.c
 *	  Sealed samples that are not yet in chunks.
 */
#include "postgres.h"

#include "common/pg_prng.h"
#include "storage/bufmgr.h"
#include "utils/timestamp.h"

#include "store/samples/runs.h"

enum
{
	RUN_ID,
	RUN_SAMPLES,
	RUN_BYTES,
	RUN_FIRST_TIME,
	RUN_LAST_TIME,
	RUN_SINCE,
	RUN_TARGET,
	RUN_COLUMNS
};

const TableDef runs_table = {
	"layers",
	{INT8OID, INT8OID, INT8OID, TIMESTAMPTZOID, TIMESTAMPTZOID, TIMESTAMPTZOID,
	 INT8OID},
	"CREATE TABLE %1$s (id bigint NOT NULL, samples bigint NOT NULL,"
	"bytes bigint NOT NULL, first_time timestamptz NOT NULL,"
	"last_time timestamptz NOT NULL, since timestamptz NOT NULL,"
	"target bigint NOT NULL) WITH (vacuum_truncate = off);"
	"CREATE UNIQUE INDEX %1$s_id ON %1$s (id)"};

const TableDef pages_table = {
	"packs", SAMPLE_PAGE_TYPES,
	"CREATE TABLE %1$s (layer bigint NOT NULL," SAMPLE_PAGE_COLUMNS_DDL ")"
	"WITH (toast_tuple_target = 8160, autovacuum_enabled = off,"
	"vacuum_truncate = off);"
	"ALTER TABLE %1$s ALTER data SET STORAGE EXTERNAL;"
	"CREATE INDEX %1$s_series ON %1$s (layer, last_series, first_series)"};

/* An index probe costs about as much as reading this many pages in a row. */
#define PAGES_PER_PROBE 6

SortedRun
run_new(void)
{
	/* Writers cannot see each other, and a dump keeps no transaction ids. */
	return (SortedRun){.id =
						   (int64) (pg_prng_uint64(&pg_global_prng_state) >> 1),
					   .first_time = CR_TIME_MAX,
					   .last_time = CR_TIME_MIN,
					   .since = GetCurrentTimestamp(),
					   .target = NO_TARGET};
}

void
run_add(SortedRun *run, PageWriter *writer, int64 series,
		const CrSample *samples, size_t count)
{
	page_writer_add(writer, series, samples, count);
	run->samples += count;
	run->first_time = Min(run->first_time, samples[0].time);
	run->last_time = Max(run->last_time, samples[count - 1].time);
}

static void
run_insert(const Stream *stream, const SortedRun *run)
{
	Table *table = storage_open(&runs_table, stream->id, RowExclusiveLock);
	Datum row[RUN_COLUMNS] = {
		[RUN_ID] = Int64GetDatum(run->id),
		[RUN_SAMPLES] = Int64GetDatum(run->samples),
		[RUN_BYTES] = Int64GetDatum(run->bytes),
		[RUN_FIRST_TIME] = TimestampTzGetDatum(run->first_time),
		[RUN_LAST_TIME] = TimestampTzGetDatum(run->last_time),
		[RUN_SINCE] = TimestampTzGetDatum(run->since),
		[RUN_TARGET] = Int64GetDatum(run->target)};

	storage_insert(table, row, NULL);
	storage_close(table);
}

void
run_write(const Stream *stream, const BufferedSeries *series, int count)
{
	SortedRun run = run_new();
	PageWriter *writer;
	Table *pages;

	if (count == 0)
		return;
	pages = storage_open(&pages_table, stream->id, RowExclusiveLock);
	writer = page_writer_begin(pages, run.id, stream->kind, false);
	for (int i = 0; i < count; i++)
		run_add(&run, writer, series[i].id, series[i].samples, series[i].count);
	run.bytes = page_writer_end(writer);
	storage_close(pages);
	run_insert(stream, &run);
}

void
run_delete(const Stream *stream, int64 id)
{
	Table *table = storage_open(&runs_table, stream->id, RowExclusiveLock);
	TableKey key = {RUN_ID, BTEqualStrategyNumber, Int64GetDatum(id)};
	TableScan *scan = storage_scan(table, "id", NULL, &key, 1);

	if (storage_next(scan))
		storage_delete(table, &scan->tid);
	storage_end_scan(scan);
	storage_close(table);
}

void
run_replace(const Stream *stream, const SortedRun *run)
{
	run_delete(stream, run->id);
	run_insert(stream, run);
}

SortedRun *
runs_read(const Stream *stream, Snapshot snapshot, int *count)
{
	Table *table = storage_open(&runs_table, stream->id, AccessShareLock);
	TableScan *scan = storage_scan(table, NULL, snapshot, NULL, 0);
	CrBuffer runs = {0};

	cr_buffer_room(&runs, sizeof(SortedRun));
	while (storage_next(scan))
	{
		const Datum *row = scan->values;
		SortedRun run = {.id = DatumGetInt64(row[RUN_ID]),
						 .samples = DatumGetInt64(row[RUN_SAMPLES]),
						 .bytes = DatumGetInt64(row[RUN_BYTES]),
						 .first_time = DatumGetTimestampTz(row[RUN_FIRST_TIME]),
						 .last_time = DatumGetTimestampTz(row[RUN_LAST_TIME]),
						 .since = DatumGetTimestampTz(row[RUN_SINCE]),
						 .target = DatumGetInt64(row[RUN_TARGET])};

		cr_write_bytes(&runs, &run, sizeof(run));
	}
	storage_end_scan(scan);
	storage_close(table);
	*count = runs.size / sizeof(SortedRun);
	return (SortedRun *) runs.data;
}

int64 *
runs_written_since(const Stream *stream, CommandId command, int *count)
{
	Table *table = storage_open(&runs_table, stream->id, AccessShareLock);
	TableScan *scan = storage_scan(table, NULL, NULL, NULL, 0);
	CrBuffer ids = {0};

	while (storage_next(scan))
		if (storage_written_since(scan, command))
			cr_write_bytes(&ids, &(int64){DatumGetInt64(scan->values[RUN_ID])},
						   sizeof(int64));
	storage_finish(scan);
	*count = ids.size / sizeof(int64);
	return (int64 *) ids.data;
}

TableScan *
run_scan(Table *pages, Snapshot snapshot, int64 run, int64 series)
{
	TableKey keys[] = {
		{SAMPLE_PAGE_GROUP, BTEqualStrategyNumber, Int64GetDatum(run)},
		{SAMPLE_PAGE_LAST_SERIES, BTGreaterEqualStrategyNumber,
		 Int64GetDatum(series)}};

	return storage_scan(pages, "series", snapshot, keys, lengthof(keys));
}

/* Probe a run for each wanted series that the last page did not reach. */
static void
probe_run(TableScan *scan, int64 run, const PageQuery *query)
{
	int wanted = 0;

	while (wanted < query->id_count)
	{
		int64 id = query->ids[wanted];
		Datum keys[] = {Int64GetDatum(run), Int64GetDatum(id)};
		int64 reached;

		storage_rescan(scan, keys, ForwardScanDirection);
		do
		{
			if (!storage_next(scan))
				return;
			reached = DatumGetInt64(scan->values[SAMPLE_PAGE_LAST_SERIES]);
			page_query_offer(query, scan);

			/* A sample page's last series may go on in the next. */
			wanted = page_query_search(query, reached);
		} while (wanted < query->id_count && query->ids[wanted] == reached);
	}
}

void
runs_query(const Stream *stream, Table *pages, Snapshot snapshot,
		   const PageQuery *query)
{
	int count;
	SortedRun *runs = runs_read(stream, snapshot, &count);
	int64 probes = 0;
	int kept = 0;

	for (int i = 0; i < count; i++)
	{
		if (runs[i].last_time < query->since ||
			runs[i].first_time > query->until)
			continue;
		probes += Min(query->id_count, runs[i].bytes / BLCKSZ + 1);
		runs[kept++] = runs[i];
	}

	if (probes * PAGES_PER_PROBE >
		(kept > 0 ? RelationGetNumberOfBlocks(pages->relation) : 0))
		page_query_run(query, pages, snapshot);
	else if (probes > 0)
	{
		TableScan *scan = run_scan(pages, snapshot, 0, 0);

		for (int i = 0; i < kept; i++)
			probe_run(scan, runs[i].id, query);
		storage_end_scan(scan);
	}
	pfree(runs);
}
