/*
 * reader.c
 *	  Reading a stream's samples, staged and sealed, in one snapshot.
 *
 * Samples move from staging to a run, and from run to run, each time by a
 * delete and an insert in one transaction.  So any snapshot has each in just
 * one place, and a reader needs no lock.
 *
 * A reader begins by finding the rows that it needs.  It copies their fragments
 * while it has memory for that, and fetches the rest again as each series is
 * opened.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "store/samples/fragment_copies.h"
#include "store/samples/omission_reader.h"
#include "store/samples/reader.h"
#include "store/samples/runs.h"
#include "store/samples/search.h"
#include "store/samples/staging.h"
#include "store/version1/old_reader.h"

/* Series with neighbouring numbers share their pages, and so their list. */
#define SERIES_PER_LIST 16

/*
 * Past this many bytes of one series, its fragments are fetched as they come
 * up.
 */
#define EAGER_BYTES (32 * 1024)

/* An entry of a list: a row, and which of the list's series it has. */
typedef struct Location
{
	int32 next;	  /* in the ring of that list */
	int32 copies; /* the batch of those series' fragments, or NO_COPIES */
	uint16 series;
	bool staged;
	ItemPointerData row;
} Location;

typedef struct OpenSeries
{
	CrCursor *cursor;
	MemoryContext memory;
	Reader *reader;
	const Series *series;
} OpenSeries;

struct Reader
{
	MemoryContext memory;
	CrKind kind;
	SampleSearch search;
	OldReader *old; /* NULL if there is no need */

	CrBuffer locations; /* of Location */
	int32 *last;		/* of each list, or -1 */
	FragmentCopies copies;
	TableScan *staging;
	TableScan *pages;
	bool sought_omissions;
	OmissionReader *omissions; /* NULL if there are none, or none was sought */

	List *open;			 /* of OpenSeries */
	List *spare;		 /* of OpenSeries, to be used again */
	CrCursorStats stats; /* of cursors that were released */
};

/* Set the numbers to search for, and begin on the series of version 1. */
static void
list_numbers(Reader *reader, List *series)
{
	SampleSearch *search = &reader->search;
	CrBuffer numbers = {0};
	CrBuffer old = {0};
	ListCell *cell;

	cr_buffer_room(&numbers, list_length(series) * sizeof(int64));
	foreach (cell, series)
		for (const Series *one = lfirst(cell); one != NULL; one = one->twin)
		{
			if (one->number == NO_NUMBER)
				cr_write_bytes(&old, &one->id, sizeof(int64));
			else
				cr_write_bytes(&numbers, &one->number, sizeof(int64));
		}
	search->numbers = (int64 *) numbers.data;
	search->count = series_ids_sort((int64 *) numbers.data,
									(int) (numbers.size / sizeof(int64)));
	if (old.size > 0)
		reader->old = old_reader_begin(
			search->stream, search->snapshot, (int64 *) old.data,
			series_ids_sort((int64 *) old.data,
							(int) (old.size / sizeof(int64))),
			search->since, search->until, search->earlier);
}

static inline bool
is_at(const Location *location, const FoundFragment *found)
{
	return location->staged == found->staged &&
		   memcmp(&location->row, &found->row, sizeof(ItemPointerData)) == 0;
}

/* Make a fragment's row the last of a list. */
static void
add_location(Reader *reader, int32 *last, const FoundFragment *found)
{
	int32 count = (int32) (reader->locations.size / sizeof(Location));
	Location *all = (Location *) reader->locations.data;
	Location location = {.next = count,
						 .copies = fragment_copies_begin(
							 &reader->copies, found->page, found->index,
							 count > 0 && is_at(&all[count - 1], found)),
						 .staged = found->staged,
						 .row = found->row};

	if (*last >= 0)
	{
		location.next = all[*last].next;
		all[*last].next = count;
	}
	*last = count;
	cr_write_bytes(&reader->locations, &location, sizeof(location));
}

static void
note_fragment(void *arg, const FoundFragment *found)
{
	Reader *reader = arg;
	int32 *last = &reader->last[found->wanted / SERIES_PER_LIST];
	uint16 bit = 1 << found->wanted % SERIES_PER_LIST;
	Location *location;

	if (*last < 0 || !is_at((Location *) reader->locations.data + *last, found))
		add_location(reader, last, found);
	location = (Location *) reader->locations.data + *last;

	/* A batch has its series in order. */
	location->copies =
		location->series >= bit
			? NO_COPIES
			: fragment_copies_add(&reader->copies, location->copies,
								  found->page, found->index);
	location->series |= bit;
}

static TableScan *
open_for_fetching(const TableDef *def, const Stream *stream, Snapshot snapshot)
{
	return storage_scan(storage_open(def, stream->id, AccessShareLock), NULL,
						snapshot, NULL, 0);
}

Reader *
reader_begin(const Stream *stream, Snapshot snapshot, List *series,
			 CrTime since, CrTime until, bool neighbours)
{
	MemoryContext memory = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate reader", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	Reader *reader = palloc0(sizeof(Reader));
	size_t size;

	reader->memory = memory;
	reader->staging = open_for_fetching(&staging_table, stream, snapshot);
	snapshot = reader->staging->snapshot;
	reader->pages = open_for_fetching(&pages_table, stream, snapshot);
	reader->search = (SampleSearch){.stream = stream,
									.snapshot = snapshot,
									.since = since,
									.until = until,
									.earlier = neighbours,
									.later = neighbours,
									.visit = note_fragment,
									.arg = reader};
	reader->kind = stream->kind;
	reader->copies.limit = Min((size_t) work_mem * 1024 / 2, MaxAllocSize / 2);
	list_numbers(reader, series);

	size = (reader->search.count / SERIES_PER_LIST + 1) * sizeof(int32);
	reader->last = memset(palloc(size), -1, size);
	samples_search(&reader->search);
	MemoryContextSwitchTo(caller);
	return reader;
}

/* The place of a number in the search. */
static int
find_number(const SampleSearch *search, int64 number)
{
	int low = 0;

	for (int count = search->count; count > 1; count -= count / 2)
		low += search->numbers[low + count / 2 - 1] < number ? count / 2 : 0;
	if (search->count == 0 || search->numbers[low] != number)
		elog(ERROR, "series number " INT64_FORMAT " is not one of the reader's",
			 number);
	return low;
}

/* Where one fragment is. */
typedef struct FragmentAddress
{
	TableScan *scan;
	ItemPointerData row;
	int64 number;
} FragmentAddress;

static CrFragment
fetch_fragment(FragmentAddress *address, CrSamplePage *page)
{
	PageRow row;
	size_t index;

	if (!storage_fetch(address->scan, &address->row))
		elog(ERROR, "a sample page has vanished from its snapshot");
	row = page_row(address->scan);
	page_open(&row, page);
	index = cr_sample_page_search(page, 0, address->number);
	cr_require(index < page->count &&
				   cr_sample_page_key(page, index) == address->number,
			   "a sample page's series are out of order");
	return cr_sample_page_fragment(page, index);
}

static CrFragment *
load_fragment(void *arg)
{
	CrSamplePage page;
	CrFragment fragment = fetch_fragment(arg, &page);

	return cr_fragment_copy(&fragment);
}

static void
add_fragment(Reader *reader, const Location *location, int place,
			 FragmentSet *set, size_t *kept)
{
	FragmentAddress address = {location->staged ? reader->staging
												: reader->pages,
							   location->row, reader->search.numbers[place]};
	uint32 earlier = location->series & ((1 << place % SERIES_PER_LIST) - 1);
	CrSamplePage page;
	CrFragment fragment =
		location->copies == NO_COPIES
			? fetch_fragment(&address, &page)
			: fragment_copies_get(&reader->copies, location->copies,
								  pg_popcount32(earlier), &page.clocks);
	CrFragmentRef ref = {.load = load_fragment};

	if (*kept + set->loose.size < EAGER_BYTES)
	{
		if (!cr_fragment_is_short(&fragment))
			*kept += cr_reader_left(&fragment.bytes) + page.clocks.slices.size;
		fragment_set_add(set, &fragment);
		return;
	}
	cr_fragment_ends(&fragment, &ref.first_time, &ref.last_time);
	ref.arg = memcpy(palloc(sizeof(address)), &address, sizeof(address));
	cr_cursor_add_fragment(set->cursor, &ref);
}

static void
add_fragments(Reader *reader, int place, FragmentSet *set)
{
	const Location *all = (const Location *) reader->locations.data;
	int32 last = reader->last[place / SERIES_PER_LIST];
	int32 at = last;
	size_t kept = 0;

	if (last < 0)
		return;
	do
	{
		at = all[at].next;
		if (all[at].series & 1 << place % SERIES_PER_LIST)
			add_fragment(reader, &all[at], place, set, &kept);
	} while (at != last);
}

static OpenSeries *
take_spare(Reader *reader)
{
	MemoryContext caller = MemoryContextSwitchTo(reader->memory);
	OpenSeries *open;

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
	MemoryContextSwitchTo(caller);
	return open;
}

bool
reader_has_omissions(Reader *reader)
{
	const SampleSearch *search = &reader->search;

	if (!reader->sought_omissions)
	{
		MemoryContext caller = MemoryContextSwitchTo(reader->memory);

		reader->omissions = omission_reader_begin(
			search->stream, search->snapshot, search->numbers, search->count,
			search->since, search->until);
		reader->sought_omissions = true;
		MemoryContextSwitchTo(caller);
	}
	return reader->omissions != NULL;
}

static CrOmissions
load_omissions(void *arg)
{
	OpenSeries *open = arg;
	Reader *reader = open->reader;
	CrBuffer omissions = {0};
	MemoryContext caller;

	if (!reader_has_omissions(reader))
		return (CrOmissions){0};
	caller = MemoryContextSwitchTo(open->memory);
	for (const Series *one = open->series; one != NULL; one = one->twin)
		if (one->number != NO_NUMBER)
			omission_reader_add(reader->omissions, one->number, &omissions);
	MemoryContextSwitchTo(caller);
	return cr_omissions_within(cr_omissions_in(&omissions),
							   reader->search.since, reader->search.until);
}

CrCursor *
reader_open(Reader *reader, const Series *series)
{
	const SampleSearch *search = &reader->search;
	OpenSeries *open;
	MemoryContext caller;
	FragmentSet set = {reader->kind};

	open = take_spare(reader);
	open->reader = reader;
	open->series = series;
	caller = MemoryContextSwitchTo(open->memory);
	open->cursor = set.cursor = cr_cursor_create(reader->kind);
	cr_cursor_reset(open->cursor, search->since, search->until,
					search->earlier);
	for (; series != NULL; series = series->twin)
	{
		if (series->number == NO_NUMBER)
			old_reader_add(reader->old, series->id, &set);
		else
			add_fragments(reader, find_number(search, series->number), &set);
	}
	fragment_set_finish(&set);
	cr_cursor_set_omissions(open->cursor, load_omissions, open);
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
	if (reader->old != NULL)
		old_reader_end(reader->old);
	if (reader->omissions != NULL)
		omission_reader_end(reader->omissions);
	storage_finish(reader->pages);
	storage_finish(reader->staging);
	MemoryContextDelete(reader->memory);
}
