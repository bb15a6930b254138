/*
 * series_find.c
 *	  Finding series by metric, labels and id.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "miscadmin.h"
#include "nodes/tidbitmap.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "glue/compat.h"
#include "store/series/dictionary.h"
#include "store/series/series_find.h"

/* What ginarrayconsistent calls "has any of". */
#define OVERLAP_STRATEGY 1

/* A label's allowed values, sorted; those of the metric have no name. */
typedef struct Condition
{
	const char *name;
	const char **values;
	int count;
} Condition;

typedef struct Search
{
	Condition *conditions;
	int condition_count;
	List *found;
} Search;

static void
add_condition(Search *search, const char *name, const List *values)
{
	Condition *condition = &search->conditions[search->condition_count++];
	ListCell *cell;

	*condition =
		(Condition){name, palloc(list_length(values) * sizeof(char *))};
	foreach (cell, values)
		condition->values[condition->count++] = lfirst(cell);
	qsort(condition->values, condition->count, sizeof(char *), pg_qsort_strcmp);
}

static bool
holds(const Condition *condition, Slice key)
{
	const char *name = "";
	const char *value = key.data;

	while (strcmp(name, condition->name) != 0)
		if (!series_key_next(key, &name, &value))
			return false;
	return bsearch(&value, condition->values, condition->count, sizeof(char *),
				   pg_qsort_strcmp) != NULL;
}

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

	*series = (Series){id, cstring_to_text(key.data), labels_of(key)};
	return series;
}

static void
consider_row(Search *search, const TableScan *scan)
{
	Slice key = dictionary_key(scan);
	bool matches = true;

	for (int i = 0; matches && i < search->condition_count; i++)
		matches = holds(&search->conditions[i], key);
	if (matches)
		search->found = lappend(
			search->found,
			series_of_key(DatumGetInt64(scan->values[DICTIONARY_ID]), key));
	pfree((void *) key.data);
}

static Datum
terms_of(const Condition *condition)
{
	Datum *terms = palloc(condition->count * sizeof(Datum));

	for (int i = 0; i < condition->count; i++)
		terms[i] = Int32GetDatum(
			dictionary_term(condition->name, condition->values[i]));
	return PointerGetDatum(construct_array(terms, condition->count, INT4OID,
										   sizeof(int32), true, TYPALIGN_INT));
}

/* GIN skips through common terms by the rarest, so no condition is a burden. */
static TIDBitmap *
search_terms(const Search *search, TableScan *scan)
{
	Relation index = storage_open_index(scan->table, "terms");
	int count = search->condition_count;
	ScanKey keys = palloc(count * sizeof(ScanKeyData));
	TIDBitmap *rows = tbm_create(work_mem * 1024L, NULL);
	IndexScanDesc index_scan =
		compat_index_beginscan_bitmap(index, scan->snapshot, count);

	for (int i = 0; i < count; i++)
		keys[i] =
			(ScanKeyData){.sk_attno = 1,
						  .sk_strategy = OVERLAP_STRATEGY,
						  .sk_argument = terms_of(&search->conditions[i])};
	index_rescan(index_scan, keys, count, NULL, 0);
	index_getbitmap(index_scan, rows);
	index_endscan(index_scan);
	index_close(index, AccessShareLock);
	return rows;
}

static void
consider_bitmap(Search *search, TableScan *scan, TIDBitmap *rows)
{
	CompatBitmapIterator *iterator = compat_bitmap_begin(rows);
	OffsetNumber offsets[MaxHeapTuplesPerPage];
	BlockNumber block;
	int count;

	while (compat_bitmap_next(iterator, &block, offsets, &count))
	{
		CHECK_FOR_INTERRUPTS();

		/* Short of memory, the bitmap has kept only the page. */
		for (int i = 0; i < (count < 0 ? MaxHeapTuplesPerPage : count); i++)
		{
			ItemPointerData tid;

			ItemPointerSet(&tid, block, count < 0 ? i + 1 : offsets[i]);
			if (storage_fetch(scan, &tid))
				consider_row(search, scan);
		}
	}
	compat_bitmap_end(iterator);
	tbm_free(rows);
}

static int
compare_series(const ListCell *a, const ListCell *b)
{
	int64 x = ((const Series *) lfirst(a))->id;
	int64 y = ((const Series *) lfirst(b))->id;

	return (x > y) - (x < y);
}

static List *
sorted_and_distinct(List *series)
{
	int kept = 0;

	list_sort(series, compare_series);
	for (int i = 0; i < list_length(series); i++)
		if (i == 0 || compare_series(list_nth_cell(series, i),
									 list_nth_cell(series, kept - 1)) != 0)
			lfirst(list_nth_cell(series, kept++)) = list_nth(series, i);
	return list_truncate(series, kept);
}

List *
series_find(const Stream *stream, Snapshot snapshot, const SeriesFilter *filter)
{
	Search search = {
		palloc((list_length(filter->labels) + 1) * sizeof(Condition))};
	TableScan *scan;
	ListCell *cell;

	if (filter->metrics != NIL)
		add_condition(&search, "", filter->metrics);
	foreach (cell, filter->labels)
	{
		const LabelMatch *match = lfirst(cell);

		if (match->values == NIL || match->name[0] == '\0')
			return NIL;
		add_condition(&search, match->name, match->values);
	}

	if (filter->ids != NULL)
	{
		scan = dictionary_open(stream, AccessShareLock, snapshot);
		for (int i = 0; i < filter->id_count; i++)
			if (dictionary_seek(scan, filter->ids[i]))
				consider_row(&search, scan);
	}
	else
	{
		scan = storage_scan(
			storage_open(&dictionary_table, stream->id, AccessShareLock), NULL,
			snapshot, NULL, 0);
		if (search.condition_count > 0)
			consider_bitmap(&search, scan, search_terms(&search, scan));
		else
			while (storage_next(scan))
				consider_row(&search, scan);
	}
	storage_finish(scan);
	return sorted_and_distinct(search.found);
}
