/*
 * staging.c
 *	  Staging samples, and sealing them into runs.
 */
#include "postgres.h"

#include "storage/smgr.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "glue/compat.h"
#include "store/samples/maintenance_state.h"
#include "store/samples/runs.h"
#include "store/samples/staging.h"
#include "store/table/concurrency.h"

#define SMALL_PAGE_MAX_BYTES (BLCKSZ / 4)
#define MANY_SMALL_PAGES 2048

/* Maintenance vacuums it after every seal, and truncates it only if need be. */
const TableDef staging_table = {
	"staging", SAMPLE_PAGE_TYPES,
	"CREATE TABLE %1$s (segment bigint NOT NULL," SAMPLE_PAGE_COLUMNS_DDL ")"
	"WITH (toast_tuple_target = 8160, autovacuum_enabled = off,"
	"vacuum_truncate = off);"
	"ALTER TABLE %1$s ALTER data SET STORAGE PLAIN"};

void
staging_write(const Stream *stream, int64 segment, bool first,
			  const BufferedSeries *series, int count)
{
	Table *table = storage_open(&staging_table, stream->id, RowExclusiveLock);
	PageWriter writer;

	/* Look for free space from the front, so that the end can be cut off. */
	if (first)
		RelationSetTargetBlock(table->relation, InvalidBlockNumber);
	page_writer_begin(&writer, table, segment, stream->kind);
	for (int i = 0; i < count; i++)
		cr_page_writer_add(writer.pages, series[i].id, series[i].samples,
						   series[i].count);
	page_writer_end(&writer);
	storage_close(table);
}

bool
staging_has_small_pages(const Stream *stream, int64 *segment)
{
	Table *table = storage_open(&staging_table, stream->id, AccessShareLock);
	TableScan *scan = storage_scan(table, NULL, NULL, NULL, 0);
	int small_pages = 0;

	while (small_pages < MANY_SMALL_PAGES && storage_next(scan))
	{
		PageRow row = page_row(scan);

		if (VARSIZE_ANY(row.data) <= SMALL_PAGE_MAX_BYTES &&
			!page_row_is_old(&row) && small_pages++ == 0)
			*segment = row.group;
	}
	storage_finish(scan);
	return small_pages == MANY_SMALL_PAGES;
}

static void
add_to_buffer(SampleBuffer *buffer, const PageRow *row, CrKind kind,
			  CrBuffer *scratch)
{
	CrSamplePage page;

	page_open(row, &page);
	for (size_t i = 0; i < page.count; i++)
		sample_buffer_prefetch(buffer, cr_sample_page_key(&page, i));
	for (size_t i = 0; i < page.count; i++)
	{
		scratch->size = 0;
		page_decode(&page, i, kind, scratch);
		sample_buffer_add(
			buffer, sample_buffer_series(buffer, cr_sample_page_key(&page, i)),
			(CrSample *) scratch->data, scratch->size / sizeof(CrSample));
	}
}

static size_t
write_buffer(const Stream *stream, SampleBuffer *buffer)
{
	size_t size = sample_buffer_size(buffer);
	int count;
	BufferedSeries *series = sample_buffer_sort(buffer, &count);

	runs_write(stream, series, count, GetCurrentTimestamp());
	sample_buffer_clear(buffer);
	return size;
}

/*
 * A row is ours once we have deleted it.  One that an open DELETE is rewriting
 * is not waited for, as the consumer would soon be waiting for us: it stays in
 * staging, where readers still find it, and maintenance comes back for it.
 * Rows of version 1 are left to the migration.
 */
void
samples_seal(const Stream *stream, int64 segment, BuildProgress progress)
{
	Table *table = storage_open(&staging_table, stream->id, RowExclusiveLock);
	TableKey key = {SAMPLE_PAGE_GROUP, BTEqualStrategyNumber,
					Int64GetDatum(segment)};
	TableScan *scan = storage_scan(table, NULL, NULL, &key, 1);
	SampleBuffer *buffer = sample_buffer_create();
	CrBuffer scratch = {0};
	bool passed_over = false;
	int64 done = 0;

	/* A DELETE may wait for our rows, so wait for REINDEX before any. */
	storage_lock(&runs_table, stream->id);
	storage_lock(&pages_table, stream->id);
	storage_lock(&maintenance_queue_table, stream->id);

	while (storage_next(scan))
	{
		PageRow row = page_row(scan);

		if (page_row_is_old(&row))
			continue;
		if (!storage_try_delete(table, &scan->tid, false))
		{
			passed_over = true;
			continue;
		}
		add_to_buffer(buffer, &row, stream->kind, &scratch);
		if (progress)
			progress(done + (int64) sample_buffer_size(buffer));
		if (sample_buffer_size(buffer) >= SAMPLE_BUFFER_FULL)
			done += write_buffer(stream, buffer);
	}
	write_buffer(stream, buffer);
	storage_end_scan(scan);
	storage_close(table);
	sample_buffer_free(buffer);
	cr_free(scratch.data);
	if (passed_over)
		maintenance_queue_add(stream, TASK_SEGMENT, &segment, 1);
}
