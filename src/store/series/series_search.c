/*
 * series_search.c
 *	  Putting the rows of the dictionary to a filter.
 *
 * GIN gives the rows that have one of the values of each label asked for.
 * Within a row, a condition is tested once for each term, and the series with
 * a term that passes are kept.  Ids have no index, but a page has its ids side
 * by side: a million take a few milliseconds to look through.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "miscadmin.h"
#include "nodes/tidbitmap.h"
#include "utils/array.h"
#include "utils/memutils.h"

#include "glue/compat.h"
#include "store/series/dictionary.h"
#include "store/series/series_search.h"
#include "store/series/text_set.h"

/* What ginarrayconsistent calls "has any of". */
#define OVERLAP_STRATEGY 1

/* GIN tries all values for each row, so longer lists are not given to it. */
#define MOST_INDEXED_VALUES 64

/* A test forgets its results past this many, as values then rarely repeat. */
#define MOST_REMEMBERED_VALUES 16384

#define ID_FILTER_BITS (1 << 16)

/* Its text is in UTF-8. */
typedef struct Condition
{
	const char *name;
	List *values;		   /* those allowed, unless it has a test */
	const LabelTest *test; /* or NULL */
	TextSet *known;		   /* the allowed values, or those tested */
} Condition;

typedef struct Search
{
	Condition *conditions; /* those with tests come last */
	int condition_count;

	int64 *ids; /* rising; NULL for all */
	int id_count;
	uint8 *id_filter; /* a bit for each of them, by its low bits */

	MatchVisitor visit;
	void *arg;
	MemoryContext memory;
	MemoryContext caller;
	CrSeriesPageWriter *old_writer; /* NULL until it is needed */
	CrBuffer old_page;
	CrBuffer matches; /* of uint16 */
} Search;

static void
add_values(Search *search, const char *name, const List *values)
{
	Condition *condition = &search->conditions[search->condition_count++];
	ListCell *cell;

	*condition = (Condition){text_to_utf8(name), .known = text_set_create()};
	foreach (cell, values)
	{
		char *value = text_to_utf8(lfirst(cell));
		bool found;

		text_set_enter(condition->known, value, &found);
		if (!found)
			condition->values = lappend(condition->values, value);
	}
}

static void
add_ids(Search *search, const SeriesFilter *filter)
{
	size_t size = filter->id_count * sizeof(int64);

	search->ids = memcpy(palloc(size), filter->ids, size);
	search->id_count = series_ids_sort(search->ids, filter->id_count);
	search->id_filter = palloc0(ID_FILTER_BITS / 8);
	for (int i = 0; i < search->id_count; i++)
	{
		uint64 bit = (uint64) search->ids[i] % ID_FILTER_BITS;

		search->id_filter[bit / 8] |= 1 << bit % 8;
	}
}

/* Return false if no series can match. */
static bool
prepare(Search *search, const SeriesFilter *filter)
{
	ListCell *cell;

	search->conditions =
		palloc((1 + list_length(filter->labels) + list_length(filter->tests)) *
			   sizeof(Condition));
	if (filter->metrics != NIL)
		add_values(search, "", filter->metrics);
	foreach (cell, filter->labels)
	{
		const LabelMatch *match = lfirst(cell);

		if (match->values == NIL || match->name[0] == '\0')
			return false;
		add_values(search, match->name, match->values);
	}
	foreach (cell, filter->tests)
	{
		const LabelTest *test = lfirst(cell);

		search->conditions[search->condition_count++] = (Condition){
			text_to_utf8(test->name), .test = test, .known = text_set_create()};
	}
	if (filter->ids != NULL)
		add_ids(search, filter);
	cr_buffer_room(&search->old_page, 0);
	cr_buffer_room(&search->matches, 0);
	return filter->ids == NULL || filter->id_count > 0;
}

/* An absent label has the empty value, which no list allows. */
static bool
allows(Search *search, Condition *condition, const char *value)
{
	bool *result;
	char *text;
	bool found;

	if (condition->test == NULL)
		return value[0] != '\0' && text_set_has(condition->known, value);
	if (text_set_count(condition->known) == MOST_REMEMBERED_VALUES)
	{
		text_set_free(condition->known);
		MemoryContextSwitchTo(search->memory);
		condition->known = text_set_create();
		MemoryContextSwitchTo(search->caller);
	}
	result = text_set_enter(condition->known, value, &found);
	if (found)
		return *result;
	text = text_from_utf8(value);
	*result = condition->test->test(condition->test->arg, text);
	pfree(text);
	return *result;
}

typedef enum Verdict
{
	UNTESTED,
	ALLOWED,
	REFUSED
} Verdict;

/* Keep the matches that meet a condition; return how many. */
static int
sift(Search *search, Condition *condition, const CrSeriesPage *page,
	 uint16 *matches, int count)
{
	size_t low = cr_series_page_search(page, condition->name, "");
	size_t high = cr_series_page_name_end(page, condition->name);
	uint8 verdicts[CR_SERIES_PAGE_MAX_TERMS + 1] = {UNTESTED};
	int kept = 0;

	for (int i = 0; i < count; i++)
	{
		CrReader places = cr_series_page_places(page, matches[i]);
		size_t place = high; /* stands for none */

		for (; place == high && places.at < places.end; places.at++)
			if (*places.at >= low && *places.at < high)
				place = *places.at;
		if (verdicts[place] == UNTESTED)
			verdicts[place] =
				allows(search, condition,
					   place == high ? ""
									 : cr_series_page_term(page, place).value)
					? ALLOWED
					: REFUSED;
		if (verdicts[place] == ALLOWED)
			matches[kept++] = matches[i];
	}
	return kept;
}

static inline bool
is_wanted(const Search *search, int64 id)
{
	uint64 bit = (uint64) id % ID_FILTER_BITS;

	return search->ids == NULL ||
		   (search->id_filter[bit / 8] & 1 << bit % 8 &&
			series_ids_contain(search->ids, search->id_count, id));
}

static void
consider_page(Search *search, const CrSeriesPage *page, bool old)
{
	uint16 *matches = (uint16 *) cr_buffer_room(&search->matches,
												page->count * sizeof(uint16));
	int count = 0;

	for (size_t i = 0; i < page->count; i++)
		if (is_wanted(search, cr_series_page_id(page, i)))
			matches[count++] = (uint16) i;
	for (int i = 0; count > 0 && i < search->condition_count; i++)
		count = sift(search, &search->conditions[i], page, matches, count);
	if (count > 0)
		search->visit(search->arg, page, matches, count, old);
}

static void
consider_row(Search *search, const DictionaryScan *scan)
{
	CrSeriesPage page;

	if (scan->is_page)
	{
		consider_page(search, &scan->page, false);
		return;
	}
	cr_require(scan->old_key.size <= CR_SERIES_PAGE_MAX_KEY,
			   "a series has a broken key");
	MemoryContextSwitchTo(search->memory);
	if (search->old_writer == NULL)
		search->old_writer = cr_series_page_writer_create();
	search->old_page.size = 0;
	cr_series_page_add(search->old_writer, scan->old_id, 0, scan->old_key.data,
					   scan->old_key.size);
	cr_series_page_finish(search->old_writer, &search->old_page);
	MemoryContextSwitchTo(search->caller);
	cr_series_page_open(search->old_page.data, search->old_page.size, &page);
	consider_page(search, &page, true);
}

static Datum
terms_of(const Condition *condition)
{
	int count = TERM_ENTRIES * list_length(condition->values);
	Datum *terms = palloc(count * sizeof(Datum));

	for (int i = 0; i < count; i += TERM_ENTRIES)
		dictionary_term(condition->name,
						list_nth(condition->values, i / TERM_ENTRIES),
						terms + i);
	return PointerGetDatum(construct_array(terms, count, INT4OID, sizeof(int32),
										   true, TYPALIGN_INT));
}

/*
 * GIN skips through common terms by the rarest, so no condition is a burden.
 * The result is NULL if it can serve none.
 */
static TIDBitmap *
search_terms(const Search *search, TableScan *scan)
{
	ScanKey keys = palloc(search->condition_count * sizeof(ScanKeyData));
	IndexScanDesc index_scan;
	TIDBitmap *rows;
	Relation index;
	int count = 0;

	for (int i = 0; i < search->condition_count; i++)
	{
		const Condition *condition = &search->conditions[i];

		if (condition->test == NULL &&
			list_length(condition->values) <= MOST_INDEXED_VALUES)
			keys[count++] = (ScanKeyData){.sk_attno = 1,
										  .sk_strategy = OVERLAP_STRATEGY,
										  .sk_argument = terms_of(condition)};
	}
	if (count == 0)
		return NULL;
	index = storage_open_index(scan->table, "terms");
	rows = tbm_create(work_mem * 1024L, NULL);
	index_scan = compat_index_beginscan_bitmap(index, scan->snapshot, count);
	index_rescan(index_scan, keys, count, NULL, 0);
	index_getbitmap(index_scan, rows);
	index_endscan(index_scan);
	index_close(index, AccessShareLock);
	return rows;
}

static void
consider_bitmap(Search *search, DictionaryScan *scan, TIDBitmap *rows)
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
			if (dictionary_fetch(scan, &tid))
				consider_row(search, scan);
		}
	}
	compat_bitmap_end(iterator);
}

static void
consider_all(Search *search, DictionaryScan *scan)
{
	bool more;

	while ((more = dictionary_next(scan)) &&
		   (scan->is_page || search->ids == NULL))
		consider_row(search, scan);

	/* The rows of version 1 have an index on their ids. */
	for (int i = 0; more && i < search->id_count; i++)
		if (dictionary_seek_old(scan, search->ids[i]))
			consider_row(search, scan);
}

void
series_search(const Stream *stream, Snapshot snapshot,
			  const SeriesFilter *filter, MatchVisitor visit, void *arg)
{
	Search search = {.visit = visit, .arg = arg};

	search.memory = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate search", ALLOCSET_DEFAULT_SIZES);
	search.caller = MemoryContextSwitchTo(search.memory);
	if (prepare(&search, filter))
	{
		DictionaryScan *scan =
			dictionary_open(stream, AccessShareLock, snapshot);
		TIDBitmap *rows = search_terms(&search, scan->rows);

		MemoryContextSwitchTo(search.caller);
		if (rows != NULL)
			consider_bitmap(&search, scan, rows);
		else
			consider_all(&search, scan);
		dictionary_close(scan);
	}
	MemoryContextSwitchTo(search.caller);
	MemoryContextDelete(search.memory);
}
