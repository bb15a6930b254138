/*
 * series_page.c
 *	  Some hundred series, with a dictionary of their metrics and labels.
 */
#include "core/codec/series_page.h"
#include "core/codec/series_page_format.h"

void
cr_series_page_open(const uint8_t *data, size_t size, CrSeriesPage *page)
{
	CrReader in = cr_reader(data, size);
	uint64_t first_number;

	cr_require(cr_read_short(&in) == CR_SERIES_PAGE_VERSION << 8,
			   "a series page has an unknown version");
	page->count = cr_read_short(&in);
	page->term_count = cr_read_short(&in);
	first_number = cr_read_word(&in);
	cr_require(page->count > 0 && page->term_count > 0 &&
				   page->term_count <= CR_SERIES_PAGE_MAX_TERMS &&
				   first_number < INT64_MAX - UINT16_MAX,
			   "a series page's header is impossible");
	page->first_number = (int64_t) first_number;
	page->ids = cr_read_bytes(&in, 8 * page->count);
	page->numbers = cr_read_bytes(&in, 2 * page->count);
	page->places = cr_read_slices(&in, page->count);
	page->terms = cr_read_slices(&in, page->term_count);
	cr_require(cr_reader_left(&in) == 0, "a series page is too long");
}

CrTerm
cr_series_page_term(const CrSeriesPage *page, size_t place)
{
	cr_require(place < page->term_count, "a series has a missing term");

	CrReader text = cr_slice(&page->terms, place);
	const uint8_t *name_end = memchr(text.at, '\0', cr_reader_left(&text));

	cr_require(name_end != NULL && text.end - name_end > 2 &&
				   memchr(name_end + 1, '\0',
						  (size_t) (text.end - name_end) - 1) == text.end - 1,
			   "a series has a broken term");
	return (CrTerm){(const char *) text.at, (const char *) name_end + 1,
					cr_reader_left(&text)};
}

/* As cr_series_page_search; a value of NULL comes after all others. */
static size_t
search(const CrSeriesPage *page, const char *name, const char *value)
{
	size_t low = 0;
	size_t high = page->term_count;

	while (low < high)
	{
		size_t middle = (low + high) / 2;
		CrTerm term = cr_series_page_term(page, middle);
		int order = strcmp(term.name, name);

		if (order == 0)
			order = value ? strcmp(term.value, value) : -1;
		if (order < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

size_t
cr_series_page_search(const CrSeriesPage *page, const char *name,
					  const char *value)
{
	return search(page, name, value);
}

size_t
cr_series_page_name_end(const CrSeriesPage *page, const char *name)
{
	return search(page, name, NULL);
}

void
cr_series_page_key(const CrSeriesPage *page, size_t index, CrBuffer *key)
{
	CrReader places = cr_series_page_places(page, index);
	CrTerm metric = cr_series_page_term(page, cr_read_byte(&places));

	cr_require(metric.name[0] == '\0' &&
				   cr_reader_left(&places) <= CR_SERIES_PAGE_MAX_LABELS,
			   "a series has a broken key");
	key->size = 0;
	cr_write_bytes(key, metric.value, metric.size - 1);
	while (places.at < places.end)
	{
		CrTerm label = cr_series_page_term(page, *places.at++);

		cr_require(label.name[0] != '\0', "a series has a broken key");
		cr_write_bytes(key, label.name, label.size);
	}
}
