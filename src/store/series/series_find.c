/*
 * series_find.c
 *	  Finding series by metric, labels and id.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "store/series/dictionary.h"
#include "store/series/series_find.h"
#include "store/series/series_search.h"
#include "store/series/text_set.h"

typedef struct Collection
{
	MemoryContext memory;
	List *series;
} Collection;

static void
collect_series(void *arg, const CrSeriesPage *page, const uint16 *matches,
			   int count, bool old)
{
	Collection *collection = arg;
	Series *series = series_of_page(page, matches, count, collection->memory);

	if (old)
		series->number = NO_NUMBER;
	for (int i = 0; i < count; i++)
		collection->series = lappend(collection->series, &series[i]);
}

static inline uint64
id_at(const List *all, int index)
{
	return (uint64) ((const Series *) list_nth(all, index))->id;
}

/*
 * Ids are hashes, so their first bits put each within a few places of its own.
 * That is several times as fast as comparing them.
 */
static void
sort_by_id(List *all)
{
	int count = list_length(all);
	int bits = pg_leftmost_one_pos32(count);
	int *ends = palloc0(sizeof(int) << bits);
	ListCell *sorted = palloc(count * sizeof(ListCell));

	for (int i = 0; i < count; i++)
		ends[id_at(all, i) % (UINT64CONST(1) << 63) >> (63 - bits)]++;
	for (int i = 1; i < 1 << bits; i++)
		ends[i] += ends[i - 1];
	for (int i = count - 1; i >= 0; i--)
		sorted[--ends[id_at(all, i) % (UINT64CONST(1) << 63) >> (63 - bits)]] =
			all->elements[i];
	for (int i = 0; i < count; i++)
	{
		uint64 id = (uint64) ((const Series *) lfirst(&sorted[i]))->id;
		int at = i;

		CHECK_FOR_INTERRUPTS();
		for (; at > 0 && id_at(all, at - 1) > id; at--)
			all->elements[at] = all->elements[at - 1];
		all->elements[at] = sorted[i];
	}
	pfree(ends);
	pfree(sorted);
}

static List *
sorted_and_distinct(List *all)
{
	Series *previous = NULL;
	int kept = 0;

	if (all != NIL)
		sort_by_id(all);
	for (int i = 0; i < list_length(all); i++)
	{
		Series *series = list_nth(all, i);

		if (previous == NULL || previous->id != series->id)
			lfirst(list_nth_cell(all, kept++)) = series;
		else if (previous->number != series->number)
			previous->twin = series;
		else
			continue;
		previous = series;
	}
	return list_truncate(all, kept);
}

List *
series_find(const Stream *stream, Snapshot snapshot, const SeriesFilter *filter)
{
	/* This kind of context does not round sizes up. */
	Collection collection = {GenerationContextCreate(
		CurrentMemoryContext, "counter_rate series", 0, 1024, 1024 * 1024)};

	series_search(stream, snapshot, filter, collect_series, &collection);
	return sorted_and_distinct(collection.series);
}

typedef struct ValueCollection
{
	const char *name; /* in UTF-8 */
	TextSet *seen;
	List *values;
} ValueCollection;

static void
collect_values(void *arg, const CrSeriesPage *page, const uint16 *matches,
			   int count, bool old)
{
	ValueCollection *collection = arg;
	size_t low = cr_series_page_search(page, collection->name, "");
	size_t high = cr_series_page_name_end(page, collection->name);
	bool all = (size_t) count == page->count;
	bool used[CR_SERIES_PAGE_MAX_TERMS] = {0};

	for (int i = 0; !all && low < high && i < count; i++)
	{
		CrReader places = cr_series_page_places(page, matches[i]);

		while (places.at < places.end)
			used[*places.at++] = true;
	}
	for (size_t place = low; place < high; place++)
	{
		const char *value = cr_series_page_term(page, place).value;
		bool found;

		if (!all && !used[place])
			continue;
		text_set_enter(collection->seen, value, &found);
		if (!found)
			collection->values =
				lappend(collection->values, text_from_utf8(value));
	}
}

static int
compare_texts(const ListCell *a, const ListCell *b)
{
	CHECK_FOR_INTERRUPTS();
	return strcmp(lfirst(a), lfirst(b));
}

List *
series_label_values(const Stream *stream, Snapshot snapshot, const char *name,
					const SeriesFilter *filter)
{
	ValueCollection collection = {text_to_utf8(name), text_set_create()};

	series_search(stream, snapshot, filter, collect_values, &collection);
	text_set_free(collection.seen);
	list_sort(collection.values, compare_texts);
	return collection.values;
}

static void
collect_numbers(void *arg, const CrSeriesPage *page, const uint16 *matches,
				int count, bool old)
{
	for (int i = 0; i < count; i++)
		cr_write_bytes(
			arg,
			&(SeriesNumber){cr_series_page_id(page, matches[i]),
							old ? NO_NUMBER
								: cr_series_page_number(page, matches[i])},
			sizeof(SeriesNumber));
}

static int
compare_numbers(const void *a, const void *b)
{
	int64 x = ((const SeriesNumber *) a)->number;
	int64 y = ((const SeriesNumber *) b)->number;

	return (x > y) - (x < y);
}

void
series_numbers_sort(SeriesNumber *series, int count)
{
	qsort(series, count, sizeof(SeriesNumber), compare_numbers);
}

int64 *
series_numbers_alone(const SeriesNumber *series, int count)
{
	int64 *numbers = palloc(count * sizeof(int64));

	for (int i = 0; i < count; i++)
		numbers[i] = series[i].number;
	return numbers;
}

bool
series_numbers_list(const Stream *stream, Snapshot snapshot, int64 *from,
					size_t limit, CrBuffer *series)
{
	DictionaryScan *scan = dictionary_open(stream, AccessShareLock, snapshot);
	const CrSeriesPage *page = &scan->page;
	bool more = true;

	cr_buffer_room(series, sizeof(SeriesNumber));
	dictionary_start(scan, *from);
	while (series->size / sizeof(SeriesNumber) < limit &&
		   (more = dictionary_next_page(scan)))
	{
		for (size_t i = 0; i < page->count; i++)
			cr_write_bytes(series,
						   &(SeriesNumber){cr_series_page_id(page, i),
										   cr_series_page_number(page, i)},
						   sizeof(SeriesNumber));
		*from = series_page_last(page) + 1;
	}
	dictionary_close(scan);
	return more;
}

SeriesNumber *
series_find_numbers(const Stream *stream, Snapshot snapshot, const int64 *ids,
					int id_count, int *count)
{
	SeriesFilter filter = {.ids = (int64 *) ids, .id_count = id_count};
	CrBuffer found = {0};

	cr_buffer_room(&found, sizeof(SeriesNumber));
	series_search(stream, snapshot, &filter, collect_numbers, &found);
	*count = (int) (found.size / sizeof(SeriesNumber));
	series_numbers_sort((SeriesNumber *) found.data, *count);
	return (SeriesNumber *) found.data;
}
