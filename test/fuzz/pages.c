/*
 * pages.c
 *	  Fuzzing the decoders of sample pages and series pages.
 *
 * Samples and series that are accepted must come back the same from a page that
 * is written of them.
 */
#include "postgres.h"

#include "core/codec/cursor.h"
#include "core/codec/sample_page_writer.h"
#include "core/codec/series_page_writer.h"
#include "fuzz.h"
#include "glue/compat.h"
#include "store/version1/old_page.h"

typedef struct Rewritten
{
	CrKind kind;
	CrBuffer samples;
} Rewritten;

static void
decode_written(void *arg, const CrWrittenPage *written)
{
	Rewritten *rewritten = arg;
	CrSamplePage page;

	cr_sample_page_open(written->data, written->size, &page);
	REQUIRE(page.count == 1);
	page_decode(&page, 0, rewritten->kind, &rewritten->samples);
}

static void
check_samples(CrKind kind, const CrBuffer *samples)
{
	Rewritten rewritten = {kind};
	CrPageWriter *writer = cr_page_writer_create(kind, CR_SAMPLE_PAGE_LEAST,
												 decode_written, &rewritten);

	fuzz_allow_errors(false);
	cr_page_writer_add(writer, 1, (const CrSample *) samples->data,
					   samples->size / sizeof(CrSample));
	cr_page_writer_flush(writer);
	REQUIRE(rewritten.samples.size == samples->size);
	REQUIRE(memcmp(rewritten.samples.data, samples->data, samples->size) == 0);
	fuzz_allow_errors(true);
}

static void
read_cursor(CrCursor *cursor)
{
	CrSample previous = {INT64_MIN};
	const CrBlock *block;
	CrLevels levels;
	CrTime before_last;

	while ((block = cr_cursor_next(cursor)) != NULL)
	{
		(void) cr_cursor_levels(cursor, &levels, &before_last);
		REQUIRE(cr_sample_before(previous, cr_cursor_samples(cursor)[0]));
		previous = block->last;
	}
}

static void
read_fragment(const CrFragment *fragment, CrKind kind)
{
	FragmentSet set = {kind};
	CrBuffer samples = {0};
	CrTime first;
	CrTime last;

	cr_fragment_ends(fragment, &first, &last);
	REQUIRE(cr_fragment_first(fragment, kind).time == first);
	(void) cr_fragment_last(fragment, kind);

	cr_cursor_reset(fragment_set_cursor(&set), first / 2 + last / 2, last,
					true);
	fragment_set_add(&set, fragment);
	read_cursor(fragment_set_finish(&set));

	cr_fragment_decode(fragment, kind, &samples);
	check_samples(kind, &samples);
}

/* The first byte of the input gives the kind of its values. */
void
fuzz_sample_page(const char *variant, Slice input)
{
	CrSamplePage page;

	if (input.size == 0)
		return;
	fuzz_allow_errors(true);
	cr_sample_page_open((const uint8 *) input.data + 1, input.size - 1, &page);
	for (size_t i = 0; i < page.count; i++)
	{
		CrFragment fragment = cr_sample_page_fragment(&page, i);

		REQUIRE(cr_sample_page_search(&page, 0, cr_sample_page_key(&page, i)) <=
				page.count);
		read_fragment(&fragment, input.data[0] & 1);
	}
}

void
fuzz_old_page(const char *variant, Slice input)
{
	PageRow row = {0};
	OldPage page;

	if (input.size == 0)
		return;
	row.data = palloc(VARHDRSZ + input.size - 1);
	SET_VARSIZE(row.data, VARHDRSZ + input.size - 1);
	memcpy(VARDATA(row.data), input.data + 1, input.size - 1);
	fuzz_allow_errors(true);
	old_page_open(&row, &page);
	for (int i = 0; i < page.count; i++)
	{
		OldFragment fragment = old_page_fragment(&page, i);
		FragmentSet set = {input.data[0] & 1};

		old_fragment_add(&fragment, &set);
		read_cursor(fragment_set_finish(&set));
	}
}

static void
check_key(const CrBuffer *key)
{
	CrSeriesPageWriter *writer = cr_series_page_writer_create();
	CrBuffer bytes = {0};
	CrBuffer again = {0};
	CrSeriesPage page;

	fuzz_allow_errors(false);
	REQUIRE(cr_series_page_add(writer, 1, 1, (char *) key->data, key->size));
	cr_series_page_finish(writer, &bytes);
	cr_series_page_open(bytes.data, bytes.size, &page);
	cr_series_page_key(&page, 0, &again);
	REQUIRE(again.size == key->size &&
			memcmp(again.data, key->data, key->size) == 0);
	cr_series_page_writer_free(writer);
	fuzz_allow_errors(true);
}

void
fuzz_series_page(const char *variant, Slice input)
{
	CrSeriesPage page;
	CrBuffer key = {0};

	fuzz_allow_errors(true);
	cr_series_page_open((const uint8 *) input.data, input.size, &page);
	REQUIRE(cr_series_page_search(&page, "h", "a") <= page.term_count);
	REQUIRE(cr_series_page_name_end(&page, "h") <= page.term_count);
	for (size_t i = 0; i < page.count; i++)
	{
		REQUIRE(cr_series_page_number(&page, i) >= page.first_number);
		cr_series_page_key(&page, i, &key);
		if (key.size <= CR_SERIES_PAGE_MAX_KEY)
			check_key(&key);
	}
}
