/*
 * reader.c
 *	  Reading a stream's samples, staged and sealed, in one snapshot.
 *
 * Samples move from staging to a run to a chunk, each time by a delete and an
 * insert in one transaction.  So any snapshot has each in just one place, and a
 * reader needs no lock.
 */
#include "postgres.h"

#include "storage/bufmgr.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "store/samples/chunks.h"
#include "store/samples/maintenance_state.h"
#include "store/samples/reader.h"
#include "store/samples/runs.h"
#include "store/samples/staging.h"
#include "store/series/dictionary.h"

/* Typical densities, for estimates. */
#define SERIES_PER_PAGE 90
#define STAGED_SAMPLES_PER_PAGE 800

typedef enum Tier
{
	TIER_STAGING,
	TIER_RUNS,
	TIERS
} Tier;

/* Where one fragment is.  Its bytes are fetched when its series is opened. */
typedef struct FragmentLocation
{
	int64 next; /* of the same series, or -1 */
	ItemPointerData row;
	uint16 index : 15;
	uint16 tier : 1;
} FragmentLocation;

typedef struct OpenSeries
{
	CrCursor *cursor;
	MemoryContext memory;
} OpenSeries;

struct Reader
{
	MemoryContext memory;
	CrKind kind;
	CrTime since;
	CrTime until;
	bool neighbours;

	Chunks *chunks;
	TableScan *pages[TIERS];
	PageQuery query;
	Tier searching;
	CrBuffer locations;	  /* of FragmentLocation, in the order found */
	int64 *last_location; /* for each series in the query, or -1 */

	List *open;			 /* of OpenSeries */
	List *spare;		 /* of OpenSeries, to be used again */
	CrCursorStats stats; /* of cursors that were released */
};

static void
note_fragments(void *arg, TableScan *scan, SamplePage *page)
{
	Reader *reader = arg;
	int wanted;

	for (int i = 0; (wanted = page_query_match(&reader->query, page, &i)) >= 0;
		 i++)
	{
		FragmentLocation location = {reader->last_location[wanted], scan->tid,
									 i, reader->searching};

		reader->last_location[wanted] =
			reader->locations.size / sizeof(FragmentLocation);
		cr_write_bytes(&reader->locations, &location, sizeof(location));
	}
}

static void
find_fragments(Reader *reader, const Stream *stream, Snapshot snapshot)
{
	static const TableDef *const tables[TIERS] = {&staging_table, &pages_table};

	for (Tier tier = 0; tier < TIERS; tier++)
	{
		Table *table = storage_open(tables[tier], stream->id, AccessShareLock);
		TableScan *scan = storage_scan(table, NULL, snapshot, NULL, 0);

		reader->pages[tier] = scan;
		reader->searching = tier;
		if (reader->query.id_count == 0)
			continue;
		if (tier == TIER_STAGING)
			page_query_run(&reader->query, table, scan->snapshot);
		else
			runs_query(stream, table, scan->snapshot, &reader->query);
	}
}

Reader *
reader_begin(const Stream *stream, Snapshot snapshot, List *series,
			 CrTime since, CrTime until, bool neighbours)
{
	MemoryContext memory = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate reader", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	Reader *reader = palloc(sizeof(Reader));
	int count = list_length(series);
	int64 *ids = palloc(count * sizeof(int64));

	*reader = (Reader){.memory = memory,
					   .kind = stream->kind,
					   .since = since,
					   .until = until,
					   .neighbours = neighbours,
					   .last_location = palloc(count * sizeof(int64))};
	for (int i = 0; i < count; i++)
	{
		ids[i] = ((Series *) list_nth(series, i))->id;
		reader->last_location[i] = -1;
	}

	/* A neighbour may be any time away. */
	reader->query = (PageQuery){.ids = ids,
								.id_count = series_ids_sort(ids, count),
								.since = neighbours ? CR_TIME_MIN : since,
								.until = neighbours ? CR_TIME_MAX : until,
								.visit = note_fragments,
								.arg = reader};
	reader->chunks = chunks_open(stream, AccessShareLock, snapshot);
	find_fragments(reader, stream, reader->chunks->snapshot);
	MemoryContextSwitchTo(caller);
	return reader;
}

static Fragment
fetch_fragment(Reader *reader, FragmentLocation location)
{
	TableScan *scan = reader->pages[location.tier];
	Fragment fragment;
	SamplePage page;

	if (!storage_fetch(scan, &location.row))
		elog(ERROR, "a sample page has vanished from its snapshot");
	page = page_from_row(scan);
	page_open(&page);
	fragment = page_fragment(&page, location.index);
	fragment_keep(&fragment);
	return fragment;
}

static void
feed_fragments(Reader *reader, int64 series_id, CrCursor *cursor)
{
	const FragmentLocation *locations =
		(const FragmentLocation *) reader->locations.data;
	int wanted = page_query_search(&reader->query, series_id);
	Fragment *fragments;
	int count = 0;
	int left;

	if (wanted == reader->query.id_count ||
		reader->query.ids[wanted] != series_id)
		elog(ERROR, "series " INT64_FORMAT " is not one of the reader's",
			 series_id);
	for (int64 at = reader->last_location[wanted]; at >= 0;
		 at = locations[at].next)
		count++;
	if (count == 0)
		return;

	/* The order in which they were found is mostly that of time. */
	fragments = cr_alloc(count * sizeof(Fragment));
	left = count;
	for (int64 at = reader->last_location[wanted]; at >= 0;
		 at = locations[at].next)
		fragments[--left] = fetch_fragment(reader, locations[at]);
	fragments_feed(fragments, count, reader->kind, cursor);
}

CrCursor *
reader_open(Reader *reader, int64 series_id)
{
	MemoryContext caller = MemoryContextSwitchTo(reader->memory);
	OpenSeries *open;
	List *chunks;
	ListCell *cell;

	if (reader->spare == NIL)
	{
		open = palloc(sizeof(OpenSeries));
		open->memory = AllocSetContextCreate(
			reader->memory, "counter_rate cursor", ALLOCSET_DEFAULT_SIZES);
	}
	else
	{
		open = llast(reader->spare);
		reader->spare = list_delete_last(reader->spare);
	}
	reader->open = lappend(reader->open, open);

	MemoryContextSwitchTo(open->memory);
	open->cursor = cr_cursor_create(reader->kind);
	cr_cursor_reset(open->cursor, reader->since, reader->until,
					reader->neighbours);
	chunks = chunks_find(reader->chunks, series_id, reader->since,
						 reader->until, reader->neighbours);
	foreach (cell, chunks)
		chunk_feed(lfirst(cell), open->cursor);
	feed_fragments(reader, series_id, open->cursor);
	MemoryContextSwitchTo(caller);
	return open->cursor;
}

static void
add_stats(CrCursorStats *sum, const CrCursor *cursor)
{
	CrCursorStats stats = cr_cursor_stats(cursor);

	sum->skipped += stats.skipped;
	sum->summarised += stats.summarised;
	sum->decoded += stats.decoded;
}

void
reader_release(Reader *reader, CrCursor *cursor)
{
	MemoryContext caller = MemoryContextSwitchTo(reader->memory);
	int at = list_length(reader->open) - 1;
	OpenSeries *open;

	while ((open = list_nth(reader->open, at))->cursor != cursor)
		at--;
	add_stats(&reader->stats, cursor);
	cr_cursor_free(cursor);
	MemoryContextReset(open->memory);
	lfirst(list_nth_cell(reader->open, at)) = llast(reader->open);
	reader->open = list_delete_last(reader->open);
	reader->spare = lappend(reader->spare, open);
	MemoryContextSwitchTo(caller);
}

CrCursorStats
reader_stats(const Reader *reader)
{
	CrCursorStats stats = reader->stats;
	ListCell *cell;

	foreach (cell, reader->open)
		add_stats(&stats, ((OpenSeries *) lfirst(cell))->cursor);
	return stats;
}

void
reader_end(Reader *reader)
{
	for (Tier tier = 0; tier < TIERS; tier++)
		storage_finish(reader->pages[tier]);
	chunks_close(reader->chunks);
	MemoryContextDelete(reader->memory);
}

static double
pages_of(const TableDef *def, const Stream *stream, double *rows_per_page)
{
	Table *table = storage_open(def, stream->id, AccessShareLock);
	Form_pg_class class = table->relation->rd_rel;
	double pages = RelationGetNumberOfBlocks(table->relation);

	if (rows_per_page && class->relpages > 0 && class->reltuples > 0)
		*rows_per_page = class->reltuples / (double) class->relpages;
	storage_close(table);
	return pages;
}

void
samples_estimate(const Stream *stream, double *series, double *samples)
{
	Snapshot snapshot = ActiveSnapshotSet() ? GetActiveSnapshot() : NULL;
	double series_per_page = SERIES_PER_PAGE;
	double pages = pages_of(&dictionary_table, stream, &series_per_page);
	double staged =
		pages_of(&staging_table, stream, NULL) * STAGED_SAMPLES_PER_PAGE;
	int count;
	SortedRun *runs = runs_read(stream, snapshot, &count);

	*series = pages * series_per_page;
	*samples = (double) maintenance_state_read(stream, snapshot).samples +
			   Min(staged, (double) stream->settings.segment_rows *
							   stream->settings.consumers);
	for (int i = 0; i < count; i++)
		*samples += (double) runs[i].samples;
	pfree(runs);
}
