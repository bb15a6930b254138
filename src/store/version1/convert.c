/*
 * convert.c
 *	  Rewriting rows of version 1 as runs.
 *
 * A series keeps its old row in the dictionary until all samples are converted,
 * as that row is what sends readers to the old tables.
 */
#include "postgres.h"

#include "storage/bufmgr.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "store/samples/runs.h"
#include "store/samples/staging.h"
#include "store/series/dictionary.h"
#include "store/version1/chunks.h"
#include "store/version1/convert.h"
#include "store/version1/old_page.h"
#include "store/version1/old_reader.h"

/* Looking up a series, or deleting a row, counts as this many samples. */
#define ROW_COST 25

typedef struct Conversion
{
	const Stream *stream;
	Batch *batch;
	CrTime cutoff;
	DictionaryScan *dictionary;
	Snapshot snapshot;
	MemoryContext scratch;
	int64 work;
	int64 garbage;		 /* as in MaintenanceState */
	int64 chunk_samples; /* converted */
	bool missed;		 /* another transaction was first at some row */
} Conversion;

/* Where in the chunks this process got to.  All before it is likely dead. */
static BlockNumber chunks_block;

static Conversion
begin_conversion(const Stream *stream, Batch *batch, CrTime cutoff)
{
	DictionaryScan *dictionary =
		dictionary_open(stream, RowExclusiveLock, GetTransactionSnapshot());

	batch_begin(batch, BATCH_MOVE);
	return (Conversion){stream,
						batch,
						cutoff,
						dictionary,
						dictionary->rows->snapshot,
						AllocSetContextCreate(CurrentMemoryContext,
											  "counter_rate conversion",
											  ALLOCSET_DEFAULT_SIZES)};
}

static void
end_conversion(Conversion *conversion)
{
	dictionary_close(conversion->dictionary);
	batch_end(conversion->batch);
	MemoryContextDelete(conversion->scratch);
}

static void
write_samples(Conversion *conversion, int64 id, FragmentSet *set)
{
	CrCursor *cursor = fragment_set_finish(set);
	const CrBlock *block;
	Slice key;

	cr_require(dictionary_seek_old(conversion->dictionary, id),
			   "some samples belong to no series");
	key = series_key_from_utf8(conversion->dictionary->old_key);
	while ((block = cr_cursor_next(cursor)) != NULL)
	{
		const CrSample *samples = cr_cursor_samples(cursor);

		for (size_t i =
				 cr_samples_earlier(samples, block->count, conversion->cutoff);
			 i < block->count; i++)
			cr_require(batch_add(conversion->batch, key, samples[i]) == NULL,
					   "two series have the same id");
		conversion->work += block->count;
	}
	conversion->work += ROW_COST;
}

/* A deleted row, and its TOAST, stay readable until we commit. */
static bool
take_row(Conversion *conversion, Table *table, ItemPointer row)
{
	bool taken = storage_try_delete(table, row, true);

	conversion->missed |= !taken;
	return taken;
}

static void
convert_page(void *arg, TableScan *scan, const PageRow *row)
{
	Conversion *conversion = arg;
	OldPage page;

	if (!take_row(conversion, scan->table, &scan->tid))
		return;
	conversion->garbage += BLCKSZ;
	old_page_open(row, &page);
	for (int i = 0; i < page.count; i++)
	{
		MemoryContext caller = MemoryContextSwitchTo(conversion->scratch);
		OldFragment fragment = old_page_fragment(&page, i);
		FragmentSet set = {conversion->stream->kind};

		old_fragment_add(&fragment, &set);
		write_samples(conversion, old_page_series(&page, i), &set);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(conversion->scratch);
	}
}

static void
convert_chunk(Conversion *conversion, Table *table, Chunk *chunk)
{
	FragmentSet set = {conversion->stream->kind};
	MemoryContext caller;

	if (!take_row(conversion, table, &chunk->tid))
		return;
	caller = MemoryContextSwitchTo(conversion->scratch);
	chunk_feed(chunk, fragment_set_cursor(&set));
	write_samples(conversion, chunk->series, &set);
	conversion->chunk_samples += chunk->samples;
	MemoryContextSwitchTo(caller);
	MemoryContextReset(conversion->scratch);
}

static void
count_in(const Conversion *conversion, MaintenanceState *state)
{
	state->garbage += conversion->garbage;
	state->chunk_samples -= conversion->chunk_samples;
}

bool
convert_for_deletion(const Stream *stream, const PageQuery *query)
{
	Conversion conversion =
		begin_conversion(stream, batch_create(stream), CR_TIME_MIN);
	Table *staging = storage_open(&staging_table, stream->id, RowExclusiveLock);
	Table *pages = storage_open(&pages_table, stream->id, RowExclusiveLock);
	Chunks *chunks = chunks_open(stream, RowExclusiveLock, conversion.snapshot);
	MaintenanceState state = maintenance_state_read(stream, NULL);
	PageQuery rows = *query;

	rows.visit = convert_page;
	rows.arg = &conversion;
	page_query_staging(&rows, staging, conversion.snapshot, true);
	old_runs_query(stream, pages, conversion.snapshot, &rows);
	for (int i = 0; i < query->key_count; i++)
	{
		List *found = chunks_find(chunks, query->keys[i], query->since,
								  query->until, false);
		ListCell *cell;

		foreach (cell, found)
			convert_chunk(&conversion, chunks->table, lfirst(cell));
	}
	chunks_close(chunks);
	storage_close(pages);
	storage_close(staging);
	end_conversion(&conversion);

	count_in(&conversion, &state);
	maintenance_state_write(stream, &state);
	return !conversion.missed;
}

static void
convert_staging(Conversion *conversion, int64 limit)
{
	TableScan *scan = storage_scan(
		storage_open(&staging_table, conversion->stream->id, RowExclusiveLock),
		NULL, conversion->snapshot, NULL, 0);

	while (conversion->work < limit && storage_next(scan))
	{
		PageRow row = page_row(scan);

		if (page_row_is_old(&row))
			convert_page(conversion, scan, &row);
	}
	storage_finish(scan);
}

static void
convert_runs(Conversion *conversion, int64 limit)
{
	const Stream *stream = conversion->stream;
	Table *pages = storage_open(&pages_table, stream->id, RowExclusiveLock);
	TableScan *runs = runs_scan_old(stream, conversion->snapshot);

	while (conversion->work < limit && storage_next(runs))
	{
		int64 id = run_from_row(runs).id;
		TableScan *scan = run_scan(pages, conversion->snapshot, id, 0);

		while (conversion->work < limit && storage_next(scan))
		{
			PageRow row = page_row(scan);

			convert_page(conversion, scan, &row);
		}
		storage_end_scan(scan);
		if (conversion->work < limit)
			run_delete(stream, id);
	}
	storage_finish(runs);
	storage_close(pages);
}

/* The heap is mostly in order of time, so a step writes to few days. */
static void
convert_chunks(Conversion *conversion, int64 limit)
{
	Table *table =
		storage_open(&chunks_table, conversion->stream->id, RowExclusiveLock);
	BlockNumber blocks = RelationGetNumberOfBlocks(table->relation);
	TableScan *scan = storage_scan(table, NULL, conversion->snapshot, NULL, 0);

	/* The scan goes round from the end to the front. */
	if (chunks_block < blocks)
		storage_limit_scan(scan, chunks_block, blocks);
	while (conversion->work < limit && storage_next(scan))
	{
		chunks_block = ItemPointerGetBlockNumber(&scan->tid);
		convert_chunk(conversion, table, chunk_from_row(scan));
	}
	storage_finish(scan);
}

/*
 * A transaction that release 1.0.0 prepared may yet commit a run, or have done
 * so since our snapshot.  Its samples need their series' rows.
 */
static bool
has_unseen_runs(const Stream *stream)
{
	SnapshotData dirty;
	TableScan *runs;
	bool found;

	InitDirtySnapshot(dirty);
	runs = runs_scan_old(stream, &dirty);
	found = storage_next(runs);
	storage_finish(runs);
	return found;
}

static void
remove_series(Conversion *conversion, int64 limit)
{
	DictionaryScan *dictionary = conversion->dictionary;

	dictionary_start_old(dictionary, 0);
	for (; conversion->work < limit && dictionary_next(dictionary);
		 conversion->work += ROW_COST)
		storage_delete(dictionary->rows->table, &dictionary->rows->tid);
}

bool
convert_some(const Stream *stream, Batch *batch, CrTime cutoff, int64 limit,
			 MaintenanceState *state)
{
	Conversion conversion = begin_conversion(stream, batch, cutoff);
	bool must_wait;

	convert_staging(&conversion, limit);
	convert_runs(&conversion, limit);
	convert_chunks(&conversion, limit);
	if (conversion.missed)
		elog(ERROR, "a row of version 1 was deleted concurrently");
	must_wait = conversion.work == 0 && has_unseen_runs(stream);
	if (conversion.work == 0 && !must_wait)
		remove_series(&conversion, limit);
	end_conversion(&conversion);
	count_in(&conversion, state);
	return !must_wait;
}
