/*
 * sample_page.c
 *	  The samples of many series, in as many bytes as fill a row.
 */
#include "core/codec/sample_page.h"

void
cr_sample_page_open(const uint8_t *data, size_t size, CrSamplePage *page)
{
	CrReader in = cr_reader(data, size);
	uint64_t first_key;
	uint64_t span;

	cr_require(cr_read_byte(&in) == CR_SAMPLE_PAGE_VERSION,
			   "a sample page has an unknown version");
	page->count = cr_read_short(&in);
	page->clocks.count = cr_read_short(&in);
	span = cr_read_short(&in);
	first_key = cr_read_word(&in);
	page->clocks.base = (CrTime) cr_read_word(&in);
	cr_require(page->count > 0 && page->count <= span + 1 &&
				   page->clocks.count > 0 &&
				   first_key < INT64_MAX - CR_SAMPLE_PAGE_MAX_SPAN,
			   "a sample page's header is impossible");
	page->first_key = (int64_t) first_key;
	page->last_key = (int64_t) (first_key + span);
	page->keys =
		page->count == span + 1 ? NULL : cr_read_bytes(&in, 2 * page->count);
	page->clocks.slices = cr_read_slices(&in, page->clocks.count);
	page->fragments = cr_read_slices(&in, page->count);
	cr_require(cr_reader_left(&in) == 0, "a sample page is too long");
}

size_t
cr_sample_page_search(const CrSamplePage *page, size_t low, int64_t key)
{
	size_t high = page->count;

	if (key > page->last_key)
		return high;
	if (page->keys == NULL)
		return key > page->first_key + (int64_t) low
				   ? (size_t) (key - page->first_key)
				   : low;
	while (low < high)
	{
		size_t middle = (low + high) / 2;

		if (cr_sample_page_key(page, middle) < key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
