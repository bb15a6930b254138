/*
 * series_find.c
 *	  Finding series by metric, labels and id.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "store/series/series_find.h"
#include "store/series/series_search.h"
#include "store/series/text_set.h"

static JsonbValue
json_string(const char *string)
{
	return (JsonbValue){.type = jbvString,
						.val.string = {(int) strlen(string), (char *) string}};
}

/* The order of keys within a jsonb object. */
static int
compare_pairs(const void *a, const void *b)
{
	const JsonbValue *x = &((const JsonbPair *) a)->key;
	const JsonbValue *y = &((const JsonbPair *) b)->key;

	if (x->val.string.len != y->val.string.len)
		return x->val.string.len - y->val.string.len;
	return memcmp(x->val.string.val, y->val.string.val, x->val.string.len);
}

static Jsonb *
labels_of(Slice key)
{
	JsonbPair pairs[SERIES_MAX_LABELS];
	JsonbValue object = {.type = jbvObject, .val.object.pairs = pairs};
	const char *name;
	const char *value = key.data;
	Jsonb *roomy;
	Jsonb *labels;

	while (series_key_next(key, &name, &value))
		pairs[object.val.object.nPairs++] =
			(JsonbPair){json_string(name), json_string(value)};
	qsort(pairs, object.val.object.nPairs, sizeof(JsonbPair), compare_pairs);

	/* It comes in a buffer of at least 1 kB. */
	roomy = JsonbValueToJsonb(&object);
	labels = memcpy(palloc(VARSIZE(roomy)), roomy, VARSIZE(roomy));
	pfree(roomy);
	return labels;
}

Series *
series_of_key(int64 id, Slice key)
{
	Series *series = palloc(sizeof(Series));

	*series =
		(Series){id, cstring_to_text(key.data), labels_of(key), NO_NUMBER};
	return series;
}

typedef struct Collection
{
	List *series;
	CrBuffer key;
} Collection;

static void
collect_series(void *arg, const CrSeriesPage *page, const uint16 *matches,
			   int count, bool old)
{
	Collection *collection = arg;
	CrBuffer *utf8 = &collection->key;

	for (int i = 0; i < count; i++)
	{
		Series *series;
		Slice key;

		cr_series_page_key(page, matches[i], utf8);
		key = series_key_from_utf8(
			(Slice){(char *) utf8->data, (int) utf8->size});
		series = series_of_key(cr_series_page_id(page, matches[i]), key);
		if (!old)
			series->number = cr_series_page_number(page, matches[i]);
		collection->series = lappend(collection->series, series);
		pfree((void *) key.data);
	}
}

static int
compare_series(const ListCell *a, const ListCell *b)
{
	int64 x = ((const Series *) lfirst(a))->id;
	int64 y = ((const Series *) lfirst(b))->id;

	return (x > y) - (x < y);
}

static List *
sorted_and_distinct(List *all)
{
	Series *previous = NULL;
	int kept = 0;

	list_sort(all, compare_series);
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
	Collection collection = {0};

	series_search(stream, snapshot, filter, collect_series, &collection);
	cr_free(collection.key.data);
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

SeriesNumber *
series_find_numbers(const Stream *stream, Snapshot snapshot, const int64 *ids,
					int id_count, int *count)
{
	SeriesFilter filter = {.ids = (int64 *) ids, .id_count = id_count};
	CrBuffer found = {0};

	cr_buffer_room(&found, sizeof(SeriesNumber));
	series_search(stream, snapshot, &filter, collect_numbers, &found);
	*count = (int) (found.size / sizeof(SeriesNumber));
	qsort(found.data, *count, sizeof(SeriesNumber), compare_numbers);
	return (SeriesNumber *) found.data;
}
