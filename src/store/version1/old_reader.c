/*
 * old_reader.c
 *	  Reading the samples that are still in rows of version 1.
 */
#include "postgres.h"

#include "store/samples/runs.h"
#include "store/samples/staging.h"
#include "store/version1/chunks.h"
#include "store/version1/old_page.h"
#include "store/version1/old_reader.h"

/* Where one fragment is.  Its bytes are fetched when its series is opened. */
typedef struct Location
{
	int64 next; /* of the same series, or -1 */
	ItemPointerData row;
	uint16 index : 15;
	uint16 staged : 1;
} Location;

struct OldReader
{
	CrTime since;
	CrTime until;
	bool neighbours;

	Chunks *chunks;
	TableScan *staging;
	TableScan *pages;
	PageQuery query;
	CrBuffer locations; /* of Location */
	int64 *last;		/* for each series in the query, or -1 */
};

void
old_runs_query(const Stream *stream, Table *pages, Snapshot snapshot,
			   const PageQuery *query)
{
	TableScan *runs = runs_scan_old(stream, snapshot);
	TableScan *scan = run_scan(pages, snapshot, 0, 0);

	while (storage_next(runs))
	{
		SortedRun run = run_from_row(runs);

		if (run.last_time >= query->since && run.first_time <= query->until)
			page_query_run(query, scan, run.id);
	}
	storage_end_scan(scan);
	storage_finish(runs);
}

static void
note_fragments(void *arg, TableScan *scan, const PageRow *row)
{
	OldReader *reader = arg;
	const PageQuery *query = &reader->query;
	int wanted = 0;
	OldPage page;

	old_page_open(row, &page);
	for (int i = 0; i < page.count; i++)
	{
		int64 id = old_page_series(&page, i);
		Location location = {0, scan->tid, i,
							 scan->table == reader->staging->table};

		wanted = page_query_search(query, wanted, id);
		if (wanted == query->key_count || query->keys[wanted] != id)
			continue;
		location.next = reader->last[wanted];
		reader->last[wanted] =
			(int64) (reader->locations.size / sizeof(Location));
		cr_write_bytes(&reader->locations, &location, sizeof(location));
	}
}

OldReader *
old_reader_begin(const Stream *stream, Snapshot snapshot, const int64 *ids,
				 int count, CrTime since, CrTime until, bool neighbours)
{
	OldReader *reader = palloc(sizeof(OldReader));
	Table *staging = storage_open(&staging_table, stream->id, AccessShareLock);
	Table *pages = storage_open(&pages_table, stream->id, AccessShareLock);
	size_t size = count * sizeof(int64);

	/* A neighbour may be any time away. */
	*reader = (OldReader){
		.since = since,
		.until = until,
		.neighbours = neighbours,
		.chunks = chunks_open(stream, AccessShareLock, snapshot),
		.staging = storage_scan(staging, NULL, snapshot, NULL, 0),
		.pages = storage_scan(pages, NULL, snapshot, NULL, 0),
		.query = {ids, count, neighbours ? CR_TIME_MIN : since,
				  neighbours ? CR_TIME_MAX : until, note_fragments, reader},
		.last = memset(palloc(size), -1, size)};
	page_query_staging(&reader->query, staging, snapshot, true);
	old_runs_query(stream, pages, snapshot, &reader->query);
	return reader;
}

static void
add_fragment(OldReader *reader, Location location, FragmentSet *set)
{
	TableScan *scan = location.staged ? reader->staging : reader->pages;
	OldFragment fragment;
	OldPage page;
	PageRow row;

	if (!storage_fetch(scan, &location.row))
		elog(ERROR, "a sample page has vanished from its snapshot");
	row = page_row(scan);
	old_page_open(&row, &page);
	fragment = old_page_fragment(&page, location.index);
	old_fragment_add(&fragment, set);
}

void
old_reader_add(OldReader *reader, int64 id, FragmentSet *set)
{
	const Location *locations = (const Location *) reader->locations.data;
	List *chunks = chunks_find(reader->chunks, id, reader->since, reader->until,
							   reader->neighbours);
	ListCell *cell;

	foreach (cell, chunks)
		chunk_feed(lfirst(cell), fragment_set_cursor(set));
	for (int64 at = reader->last[page_query_search(&reader->query, 0, id)];
		 at >= 0; at = locations[at].next)
		add_fragment(reader, locations[at], set);
}

void
old_reader_end(OldReader *reader)
{
	storage_finish(reader->pages);
	storage_finish(reader->staging);
	chunks_close(reader->chunks);
}
