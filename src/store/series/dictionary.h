/*
 * dictionary.h
 *	  The table of a stream's series.
 *
 * Samples are stored under their series' number, which is given on arrival.  A
 * row holds a series page: some hundred series whose numbers follow one
 * another.  Writers do not wait for each other, so two may enter the same
 * series.  It then has two numbers, and readers take the samples of both.
 *
 * A row of version 1 holds one series, which has no number.  In the index on
 * the first column, the pages come first, by number, and then those rows, by
 * id.
 */
#ifndef STORE_SERIES_DICTIONARY_H
#define STORE_SERIES_DICTIONARY_H

#include "core/codec/series_page_writer.h"
#include "store/catalog/stream.h"
#include "store/series/series_key.h"
#include "store/table/table.h"

extern const TableDef dictionary_table;

/* What the table of a stream of release 1.0.0 lacks. */
#define DICTIONARY_OPTIONS "toast_tuple_target = 8160"

/* All text in it is UTF-8. */
typedef struct DictionaryScan
{
	TableScan *rows;

	/* The current row is a page, or else a series of version 1. */
	bool is_page;
	CrSeriesPage page;
	const char *data; /* the page's bytes */
	size_t size;
	int64 old_id;
	Slice old_key;

	bytea *copy; /* private */
} DictionaryScan;

/* It starts before the first row. */
extern DictionaryScan *dictionary_open(const Stream *stream, LOCKMODE mode,
									   Snapshot snapshot);
extern void dictionary_close(DictionaryScan *scan);

/* Start again, at the first page that has this number or a higher one. */
extern void dictionary_start(DictionaryScan *scan, int64 number);

/* The same for the rows of version 1, and an id. */
extern void dictionary_start_old(DictionaryScan *scan, int64 id);

extern bool dictionary_next(DictionaryScan *scan);
extern bool dictionary_fetch(DictionaryScan *scan, ItemPointer row);

static inline bool
dictionary_next_page(DictionaryScan *scan)
{
	return dictionary_next(scan) && scan->is_page;
}

/* A page's last number, or NO_NUMBER, of a row that need not have been read. */
extern int64 dictionary_row_number(const DictionaryScan *scan);

/* Go to the row of version 1 with this id, if there is one. */
extern bool dictionary_seek_old(DictionaryScan *scan, int64 id);
extern bool dictionary_has_old(const Stream *stream, Snapshot snapshot);

/*
 * Release 1.0.0 would pass over pages without a word, so it must be kept from
 * reading the table before the first is added.  It cannot find the indexes once
 * they are renamed, and if it scans the heap it takes a page for a broken key.
 * Without "wait", the result is false if others are in the way.
 */
extern bool dictionary_guard(const Stream *stream, bool wait);
extern bool dictionary_is_guarded(const Stream *stream);

static inline int64
series_page_last(const CrSeriesPage *page)
{
	return cr_series_page_number(page, page->count - 1);
}

/* The place in a page of the series with this number, or -1. */
extern int series_page_find(const CrSeriesPage *page, int64 number);

/* Whether a page would do better to share its row with its neighbours. */
extern bool series_page_is_small(const CrSeriesPage *page, size_t size);

/*
 * Store the writer's page, if it has any series, and empty the writer.  Unless
 * the stream is NULL, its maintenance is told of a small page.
 */
extern void dictionary_insert(const Stream *stream, Table *table,
							  CrSeriesPageWriter *writer);

/*
 * Add a series of the scan's page to a writer, after storing what that holds if
 * it is full.  "key" is scratch space.
 */
extern void dictionary_copy(const DictionaryScan *scan, size_t index,
							CrSeriesPageWriter *writer, CrBuffer *key);

/* The last number of the last page that ends before this one, or 0. */
extern int64 dictionary_number_before(const DictionaryScan *scan, int64 number);

/* The lowest number above all in use.  The caller holds LOCK_NUMBERS. */
extern int64 dictionary_next_number(Table *table);

/* About how many series there are, at a cost that does not grow with them. */
extern double dictionary_estimate(const Stream *stream, Snapshot snapshot);

/*
 * The entries in the index "terms" for a label's value or, if the name is
 * empty, for a metric: that of pages, and that of version 1.  They are hashes,
 * so matches need checking.
 */
#define TERM_ENTRIES 2
extern void dictionary_term(const char *name, const char *value,
							Datum *entries);

#endif
