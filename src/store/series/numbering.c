/*
 * numbering.c
 *	  A writer's view of the dictionary: finding and giving series' numbers.
 *
 * Ids have no index.  So a writer looks for its first few through all pages,
 * and then loads the ids of all series, which it keeps up from round to round.
 *
 * A transaction that keeps its snapshot looks under that, or it could not read
 * its own samples.  Whether a number still holds is asked of the latest state.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "storage/bufmgr.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "store/samples/maintenance_state.h"
#include "store/samples/sample_locks.h"
#include "store/series/numbering.h"
#include "store/table/concurrency.h"

/* Loading all ids costs about as much as looking through them this often. */
#define SEARCHES_PER_LOAD 8

/* Besides numbers and NO_NUMBER, which is for a series of version 1. */
#define UNWRITTEN (-2)
#define UNKNOWN (-3)

typedef struct IdSlot
{
	int64 id;
	int64 number : 56;
	uint64 status : 8;
} IdSlot;

/* Ids are hashes already. */
#define SH_PREFIX ids
#define SH_ELEMENT_TYPE IdSlot
#define SH_KEY_TYPE int64
#define SH_KEY id
#define SH_HASH_KEY(table, key) ((uint32) (key))
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

struct Numbering
{
	const Stream *stream;
	uint32 generation; /* the maintenance state's, before we looked at a page */
	bool looked;	   /* in this round */

	ids_hash *ids; /* all, if loaded; else just those that are unwritten */
	int searches;
	bool loaded;
	bool up_to_date; /* in this round */
	int64 load_from; /* each page below this is loaded, or never comes */

	/* A copy of the page last looked at; it has no series if there is none. */
	CrSeriesPage page;
	CrBuffer page_bytes;
	CrBuffer key;
};

Numbering *
numbering_create(const Stream *stream)
{
	Numbering *numbering = palloc0(sizeof(Numbering));

	numbering->stream = stream;
	numbering->ids = ids_create(CurrentMemoryContext, 16, NULL);
	cr_buffer_room(&numbering->page_bytes, 0);
	cr_buffer_room(&numbering->key, 0);
	return numbering;
}

static Snapshot
own_snapshot(void)
{
	return IsolationUsesXactSnapshot() ? GetTransactionSnapshot() : NULL;
}

static DictionaryScan *
open_dictionary(const Numbering *numbering)
{
	return dictionary_open(numbering->stream, AccessShareLock, own_snapshot());
}

/* What was learnt before series were forgotten is worth nothing. */
static void
begin_round(Numbering *numbering)
{
	uint32 generation =
		maintenance_state_read(numbering->stream, own_snapshot()).generation;

	if (generation != numbering->generation)
	{
		ids_reset(numbering->ids);
		numbering->loaded = false;
		numbering->searches = 0;
		numbering->load_from = 0;
	}
	numbering->generation = generation;
	numbering->page.count = 0;
	numbering->up_to_date = false;
	numbering->looked = true;
}

/* The number after the last page that follows none of an open transaction's. */
static int64
committed_end(const Numbering *numbering)
{
	int64 end = numbering->load_from;
	SnapshotData dirty;
	DictionaryScan *scan;

	InitDirtySnapshot(dirty);
	scan = dictionary_open(numbering->stream, AccessShareLock, &dirty);
	dictionary_start(scan, end);
	while (storage_next(scan->rows) && !TransactionIdIsValid(dirty.xmin) &&
		   dictionary_row_number(scan) != NO_NUMBER)
		end = dictionary_row_number(scan) + 1;
	dictionary_close(scan);
	return end;
}

/* Of several numbers, all writers take the first. */
static void
note_id(Numbering *numbering, int64 id, int64 number)
{
	bool found;
	IdSlot *slot = ids_insert(numbering->ids, id, &found);

	if (!found || slot->number == NO_NUMBER)
		slot->number = number;
}

static void
load_ids(Numbering *numbering)
{
	int64 end = committed_end(numbering);
	DictionaryScan *scan = open_dictionary(numbering);

	dictionary_start(scan, numbering->load_from);
	while (dictionary_next(scan) && (scan->is_page || !numbering->loaded))
	{
		if (!scan->is_page)
			note_id(numbering, scan->old_id, NO_NUMBER);
		for (size_t i = 0; scan->is_page && i < scan->page.count; i++)
			note_id(numbering, cr_series_page_id(&scan->page, i),
					cr_series_page_number(&scan->page, i));
	}
	dictionary_close(scan);
	numbering->load_from = end;
	numbering->loaded = numbering->up_to_date = true;
}

/* Look through all pages.  If in vain, there are no more series than "most". */
static int64
search_pages(Numbering *numbering, int64 id, int64 *most)
{
	DictionaryScan *scan = open_dictionary(numbering);
	int64 number = UNKNOWN;
	bool more = true;

	while (number == UNKNOWN && (more = dictionary_next(scan)) && scan->is_page)
	{
		for (size_t i = 0; i < scan->page.count; i++)
			if (cr_series_page_id(&scan->page, i) == id)
				number = cr_series_page_number(&scan->page, i);
		*most += (int64) scan->page.count;
	}
	if (number == UNKNOWN && more)
	{
		*most +=
			(int64) RelationGetNumberOfBlocks(scan->rows->table->relation) *
			MaxHeapTuplesPerPage;
		if (dictionary_seek_old(scan, id))
			number = NO_NUMBER;
	}
	dictionary_close(scan);
	return number;
}

/* An id's number.  If it is UNKNOWN, set whether the stream is at its limit. */
static int64
find_id(Numbering *numbering, int64 id, bool *full)
{
	int64 limit = numbering->stream->settings.series_limit;
	IdSlot *slot = ids_lookup(numbering->ids, id);

	if (slot == NULL && !numbering->loaded &&
		numbering->searches++ < SEARCHES_PER_LOAD)
	{
		int64 most = numbering->ids->members;
		int64 number = search_pages(numbering, id, &most);

		if (number != UNKNOWN || most < limit)
			return number;
	}
	if ((slot == NULL || slot->number == NO_NUMBER) && !numbering->up_to_date)
	{
		load_ids(numbering);
		slot = ids_lookup(numbering->ids, id);
	}
	*full = numbering->ids->members >= limit;
	return slot ? slot->number : UNKNOWN;
}

/* Have the page with a number at hand, and return the series' place or -1. */
static int
find_number(Numbering *numbering, Snapshot snapshot, int64 number, int64 id)
{
	CrSeriesPage *page = &numbering->page;
	CrBuffer *bytes = &numbering->page_bytes;
	int place;

	if (page->count == 0 || number < page->first_number ||
		number > series_page_last(page))
	{
		DictionaryScan *scan =
			dictionary_open(numbering->stream, AccessShareLock, snapshot);

		dictionary_start(scan, number);
		page->count = bytes->size = 0;
		if (dictionary_next_page(scan))
		{
			cr_write_bytes(bytes, scan->data, scan->size);
			cr_series_page_open(bytes->data, bytes->size, page);
		}
		dictionary_close(scan);
	}
	place = page->count > 0 ? series_page_find(page, number) : -1;
	return place >= 0 && cr_series_page_id(page, place) == id ? place : -1;
}

/* Whether the series that has an id has another key.  It may be gone by now. */
static bool
has_other_key(Numbering *numbering, CachedSeries *series, Slice key)
{
	Slice utf8 = series_key_to_utf8(key);
	CrBuffer *stored = &numbering->key;
	bool other;
	int place;

	if (series->number == NO_NUMBER)
	{
		DictionaryScan *scan = open_dictionary(numbering);

		other = dictionary_seek_old(scan, series->id) &&
				slice_compare(scan->old_key, utf8) != 0;
		dictionary_close(scan);
		return other;
	}
	place = find_number(numbering, own_snapshot(), series->number, series->id);
	if (place < 0)
	{
		series->number = NO_NUMBER;
		return false;
	}
	cr_series_page_key(&numbering->page, place, stored);
	return slice_compare((Slice){(char *) stored->data, (int) stored->size},
						 utf8) != 0;
}

const char *
numbering_look_up(Numbering *numbering, Slice key, bool limited,
				  CachedSeries *series)
{
	bool full = false;
	bool found;

	if (!numbering->looked)
		begin_round(numbering);
	series->id = series_key_id(key);
	series->generation = numbering->generation;
	series->number = find_id(numbering, series->id, &full);

	if (series->number == UNKNOWN)
	{
		if (full && limited)
			return "the stream has as many series as series.limit allows";
		series->number = NO_NUMBER;
	}
	else if (series->number == UNWRITTEN ||
			 has_other_key(numbering, series, key))
		return "the series has the same id as another; change one of its labels";
	if (series->number == NO_NUMBER)
		ids_insert(numbering->ids, series->id, &found)->number = UNWRITTEN;
	return NULL;
}

/* Add a page of the series that lack a number; return how far that got. */
static int
add_page(Numbering *numbering, Table *table, CrSeriesPageWriter *writer,
		 BufferedSeries *series, int at, int count)
{
	Oid relid = numbering->stream->relid;
	int64 number;

	sample_lock(relid, LOCK_NUMBERS, ExclusiveLock, true);
	number = dictionary_next_number(table);
	for (bool fits = true; fits && at < count; at += fits)
	{
		CachedSeries *cached = series[at].tag;
		Slice utf8;
		bool found;

		if (cached->number != NO_NUMBER)
			continue;
		utf8 = series_key_to_utf8(cached_key(cached));
		fits = cr_series_page_add(writer, cached->id, number, utf8.data,
								  utf8.size);
		pfree((void *) utf8.data);
		if (fits)
			ids_insert(numbering->ids, cached->id, &found)->number =
				series[at].id = cached->number = number++;
	}
	dictionary_insert(numbering->stream, table, writer);
	sample_unlock(relid, LOCK_NUMBERS, ExclusiveLock);
	return at;
}

static void
add_series(Numbering *numbering, BufferedSeries *series, int count)
{
	const Stream *stream = numbering->stream;
	Table *table =
		storage_open(&dictionary_table, stream->id, RowExclusiveLock);
	CrSeriesPageWriter *writer = cr_series_page_writer_create();

	/* Others must not wait for us while we wait for REINDEX. */
	storage_lock(&maintenance_queue_table, stream->id);
	(void) dictionary_guard(stream, true);
	for (int at = 0; at < count;)
		at = add_page(numbering, table, writer, series, at, count);
	cr_series_page_writer_free(writer);
	storage_close(table);
}

void
numbering_enter(Numbering *numbering, BufferedSeries *series, int count)
{
	uint32 generation =
		maintenance_state_read(numbering->stream, NULL).generation;
	bool any_new = false;

	numbering->page.count = 0;
	for (int i = 0; i < count; i++)
	{
		CachedSeries *cached = series[i].tag;

		if (cached->generation != generation && cached->number != NO_NUMBER &&
			find_number(numbering, NULL, cached->number, cached->id) < 0)
			cached->number = NO_NUMBER;
		cached->generation = generation;
		series[i].id = cached->number;
		any_new |= cached->number == NO_NUMBER;
	}
	if (any_new)
		add_series(numbering, series, count);
}

void
numbering_end_round(Numbering *numbering)
{
	numbering->looked = false;
}
