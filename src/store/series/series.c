/*
 * series.c
 *	  A series in memory: its id, its metric and its labels.
 *
 * A term is spelled as in a page: a name and a value, each ended by a NUL.  The
 * metric has the empty name.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "store/series/series.h"

/* In a series' "terms". */
#define METRIC_TERM 1
#define FIRST_LABEL_TERM 2

static inline const char *
term_text(const Series *series, int term)
{
	return (const char *) series->terms + series->terms[term];
}

Series *
series_of_key(int64 id, Slice key)
{
	const char *name;
	const char *value = key.data;
	int count = FIRST_LABEL_TERM;
	Series *series;
	uint16 *terms;
	char *text;

	while (series_key_next(key, &name, &value))
		count++;
	series = palloc(sizeof(Series) + count * sizeof(uint16) + 1 + key.size);
	terms = (uint16 *) (series + 1);
	text = (char *) (terms + count);
	*series = (Series){id, NO_NUMBER, NULL, terms};
	text[0] = '\0';
	memcpy(text + 1, key.data, key.size);

	*terms++ = count - FIRST_LABEL_TERM;
	*terms++ = count * sizeof(uint16);
	for (value = key.data; series_key_next(key, &name, &value);)
		*terms++ = count * sizeof(uint16) + 1 + (name - key.data);
	return series;
}

/* The terms that some series of a page have, in the database's encoding. */
typedef struct UsedTerms
{
	Slice texts[CR_SERIES_PAGE_MAX_TERMS]; /* without data if unused */
	int starts[CR_SERIES_PAGE_MAX_TERMS];  /* among the texts */
	int size;							   /* of the texts together */
	int slots;							   /* of all the series' "terms" */
	bool converted;
} UsedTerms;

static void
use_term(UsedTerms *used, const CrSeriesPage *page, int place)
{
	CrTerm term = cr_series_page_term(page, place);
	Slice text = {term.name, (int) term.size};

	used->texts[place] = used->converted ? series_key_from_utf8(text) : text;
	used->starts[place] = used->size;
	used->size += used->texts[place].size;
}

static void
find_used_terms(UsedTerms *used, const CrSeriesPage *page, const uint16 *places,
				int count)
{
	used->converted = GetDatabaseEncoding() != PG_UTF8;
	for (int i = 0; i < count; i++)
	{
		CrReader terms = cr_series_page_places(page, places[i]);
		size_t length = cr_reader_left(&terms);

		cr_require(length > 0 && length <= 1 + CR_SERIES_PAGE_MAX_LABELS,
				   "a series has a broken key");
		for (size_t k = 0; k < length; k++)
		{
			if (used->texts[terms.at[k]].data == NULL)
				use_term(used, page, terms.at[k]);
			cr_require((used->texts[terms.at[k]].data[0] == '\0') == (k == 0),
					   "a series has a broken key");
		}
		used->slots += 1 + (int) length;
	}
	cr_require(used->slots * sizeof(uint16) + used->size <= PG_UINT16_MAX,
			   "a series page is too long");
}

Series *
series_of_page(const CrSeriesPage *page, const uint16 *places, int count,
			   MemoryContext memory)
{
	UsedTerms used = {0};
	Series *series;
	uint16 *slot;
	char *text;

	find_used_terms(&used, page, places, count);
	series =
		MemoryContextAlloc(memory, count * sizeof(Series) +
									   used.slots * sizeof(uint16) + used.size);
	slot = (uint16 *) (series + count);
	text = (char *) (slot + used.slots);
	for (size_t place = 0; place < page->term_count; place++)
	{
		if (used.texts[place].data == NULL)
			continue;
		memcpy(text + used.starts[place], used.texts[place].data,
			   used.texts[place].size);
		if (used.converted)
			pfree((void *) used.texts[place].data);
	}
	for (int i = 0; i < count; i++)
	{
		CrReader terms = cr_series_page_places(page, places[i]);
		ptrdiff_t distance = text - (char *) slot;

		series[i] =
			(Series){cr_series_page_id(page, places[i]),
					 cr_series_page_number(page, places[i]), NULL, slot};
		*slot++ = cr_reader_left(&terms) - 1;
		while (terms.at < terms.end)
			*slot++ = distance + used.starts[*terms.at++];
	}
	return series;
}

Slice
series_metric(const Series *series)
{
	return slice_of(term_text(series, METRIC_TERM) + 1);
}

Label
series_label_at(const Series *series, int index)
{
	Slice name = slice_of(term_text(series, FIRST_LABEL_TERM + index));

	return (Label){name, slice_of(name.data + name.size + 1)};
}

bool
series_label(const Series *series, const char *name, Slice *value)
{
	for (int i = 0; i < series_label_count(series); i++)
	{
		const char *text = term_text(series, FIRST_LABEL_TERM + i);

		if (text[0] == name[0] && strcmp(text, name) == 0)
		{
			*value = series_label_at(series, i).value;
			return true;
		}
	}
	return false;
}

static JsonbValue
json_string(Slice text)
{
	return (JsonbValue){.type = jbvString,
						.val.string = {text.size, (char *) text.data}};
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

Jsonb *
series_labels(const Series *series)
{
	JsonbPair pairs[SERIES_MAX_LABELS];
	int count = series_label_count(series);

	for (int i = 0; i < count; i++)
	{
		Label label = series_label_at(series, i);

		pairs[i] =
			(JsonbPair){json_string(label.name), json_string(label.value)};
	}
	qsort(pairs, count, sizeof(JsonbPair), compare_pairs);
	return JsonbValueToJsonb(
		&(JsonbValue){.type = jbvObject, .val.object = {count, pairs}});
}

static int
compare_with_id(const void *id, const void *cell)
{
	int64 x = *(const int64 *) id;
	int64 y = ((const Series *) lfirst((const ListCell *) cell))->id;

	return (x > y) - (x < y);
}

Series *
series_with_id(const List *series, int64 id)
{
	const ListCell *cell =
		series == NIL ? NULL
					  : bsearch(&id, series->elements, list_length(series),
								sizeof(ListCell), compare_with_id);

	return cell ? lfirst(cell) : NULL;
}
