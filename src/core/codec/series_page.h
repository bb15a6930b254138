/*
 * series_page.h
 *	  Some hundred series, with a dictionary of their metrics and labels.
 *
 * A term is a label's name and one of its values, or a metric under the empty
 * name.  A page has each of its terms once, sorted, so a condition is tested by
 * the term and not by the series.  A series is its id, its number and the
 * places of its terms.  storage-format.md has the bytes.
 *
 * A key is a metric, then each label's name and value, each ended by a NUL.
 */
#ifndef CORE_CODEC_SERIES_PAGE_H
#define CORE_CODEC_SERIES_PAGE_H

#include "core/bytes.h"

#define CR_SERIES_PAGE_MAX_TERMS 256
#define CR_SERIES_PAGE_MAX_LABELS 128

/* A page is filled up to this size.  One with a single series may be larger. */
#define CR_SERIES_PAGE_BYTES 8080

/* It points into the page's bytes. */
typedef struct CrSeriesPage
{
	size_t count; /* of series; at least 1 */
	size_t term_count;
	int64_t first_number;
	const uint8_t *ids;
	const uint8_t *numbers;
	CrSlices places;
	CrSlices terms;
} CrSeriesPage;

typedef struct CrTerm
{
	const char *name; /* followed by the value */
	const char *value;
	size_t size; /* of both, with their NULs */
} CrTerm;

/* Read the header.  All else is checked when it is used. */
extern void cr_series_page_open(const uint8_t *data, size_t size,
								CrSeriesPage *page);

static inline int64_t
cr_series_page_id(const CrSeriesPage *page, size_t index)
{
	return (int64_t) cr_load_word(page->ids + 8 * index);
}

static inline int64_t
cr_series_page_number(const CrSeriesPage *page, size_t index)
{
	return page->first_number +
		   (int64_t) cr_load_short(page->numbers + 2 * index);
}

/* A byte for each of a series' terms, in the order of its key. */
static inline CrReader
cr_series_page_places(const CrSeriesPage *page, size_t index)
{
	return cr_slice(&page->places, index);
}

extern CrTerm cr_series_page_term(const CrSeriesPage *page, size_t place);

/* The place of the first term that is not less, or else the count. */
extern size_t cr_series_page_search(const CrSeriesPage *page, const char *name,
									const char *value);

/* The place after the last term with that name. */
extern size_t cr_series_page_name_end(const CrSeriesPage *page,
									  const char *name);

/* Replace the contents of "key" with a series'. */
extern void cr_series_page_key(const CrSeriesPage *page, size_t index,
							   CrBuffer *key);

#endif
