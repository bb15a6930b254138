/*
 * test_sample_page.c
 *	  Sample pages give back what was put in, and survive any damage.
 */
#include <math.h>

#include "check.h"
#include "core/codec/cursor.h"
#include "core/codec/sample_page_writer.h"
#include "shapes.h"

#define MOST_SERIES 60
#define MOST_PAGES 4000
#define SECOND INT64_C(1000000)

/* Prometheus marks a series as stale with this NaN. */
#define STALE_BITS UINT64_C(0x7FF0000000000002)

typedef struct Written
{
	CrKind kind;
	size_t page_size;
	size_t count;
	CrWrittenPage pages[MOST_PAGES];
} Written;

static Written written;

/* Each copy has just its size, so that the sanitizer sees any read past it. */
static void
keep_page(void *arg, const CrWrittenPage *page)
{
	(void) arg;
	CHECK(written.count < MOST_PAGES && page->size <= written.page_size);
	written.pages[written.count] = *page;
	written.pages[written.count++].data =
		memcpy(cr_alloc(page->size), page->data, page->size);
}

static void
write_pages(const Shaped *series, const int64_t *keys, size_t count,
			size_t page_size)
{
	CrPageWriter *writer =
		cr_page_writer_create(series->kind, page_size, keep_page, NULL);

	written.kind = series->kind;
	written.page_size = page_size;
	written.count = 0;
	for (size_t i = 0; i < count; i++)
	{
		size_t cut = count > 1 && random_below(4) == 0
						 ? random_below(series[i].count)
						 : 0;

		cr_page_writer_add(writer, keys[i], series[i].samples, cut);
		cr_page_writer_add(writer, keys[i], series[i].samples + cut,
						   series[i].count - cut);
	}
	cr_page_writer_flush(writer);
	cr_page_writer_free(writer);
}

static void
check_levels(CrKind kind, const CrLevels *levels, const CrSample *samples,
			 size_t count)
{
	unsigned __int128 whole = 0;
	uint32_t readings = 0;
	bool least = false;
	bool greatest = false;
	double real = 0;

	for (size_t i = 0; i < count; i++)
	{
		CrValue value = samples[i].value;

		if (kind == CR_FLOAT && isnan(value.real))
			continue;
		readings++;
		whole += value.whole;
		real += value.real;
		least |= value.whole == levels->least.whole;
		greatest |= value.whole == levels->greatest.whole;
		CHECK(kind == CR_FLOAT ? levels->least.real <= value.real &&
									 value.real <= levels->greatest.real
							   : levels->least.whole <= value.whole &&
									 value.whole <= levels->greatest.whole);
	}
	CHECK(levels->count == readings && (readings == 0 || (least && greatest)));
	if (kind == CR_WHOLE)
		CHECK(levels->sum.whole == whole);
	else if (isfinite(real))
		CHECK(fabs(levels->sum.real - real) <= 1e-12 * fabs(real));
}

/* Read a series both at once and through a cursor, within a random range. */
static void
check_series(int64_t key, Shaped series)
{
	static CrSamplePage pages[MOST_PAGES];
	static CrFragment fragments[MOST_PAGES];
	CrCursor *cursor = cr_cursor_create(series.kind);
	CrTime since = series.samples[random_below(series.count) / 2].time;
	size_t next = cr_samples_earlier(series.samples, series.count, since);
	CrBuffer all = {0};
	const CrBlock *block;

	cr_cursor_reset(cursor, since, CR_TIME_MAX, false);
	for (size_t i = 0; i < written.count; i++)
	{
		const CrWrittenPage *row = &written.pages[i];
		CrFragmentRef ref = {.arg = &fragments[i]};
		size_t at;

		cr_sample_page_open(row->data, row->size, &pages[i]);
		CHECK(pages[i].first_key == row->first_key &&
			  pages[i].last_key == row->last_key);
		at = cr_sample_page_search(&pages[i], 0, key);
		if (at == pages[i].count || cr_sample_page_key(&pages[i], at) != key)
			continue;
		fragments[i] = cr_sample_page_fragment(&pages[i], at);
		cr_fragment_decode(&fragments[i], series.kind, &all);
		cr_fragment_ends(&fragments[i], &ref.first_time, &ref.last_time);
		CHECK(row->first_time <= ref.first_time &&
			  ref.last_time <= row->last_time);
		cr_cursor_add_fragment(cursor, &ref);
	}
	CHECK(all.size == series.count * sizeof(CrSample));
	CHECK(all.data != NULL && memcmp(all.data, series.samples, all.size) == 0);

	while ((block = cr_cursor_next(cursor)) != NULL)
	{
		const CrSample *expected = series.samples + next;
		CrLevels levels;
		CrTime before_last;

		CHECK(block->count <= series.count - next);
		if (cr_cursor_levels(cursor, &levels, &before_last))
		{
			check_levels(series.kind, &levels, expected, block->count);
			CHECK(before_last == expected[block->count - 2].time);
		}
		if (block->monotonic)
			check_stats(series.kind, block, expected);
		CHECK(memcmp(cr_cursor_samples(cursor), expected,
					 block->count * sizeof(CrSample)) == 0);
		next += block->count;
	}
	CHECK(next == series.count);
	cr_cursor_free(cursor);
	cr_free(all.data);
}

static double
gauge_reading(uint64_t style)
{
	static const double odd[] = {INFINITY, -INFINITY, NAN, -0.0, 0.0, -1};

	switch (style)
	{
		case 0:
			return ((double) random_below(2000) - 1000) / 100;
		case 1:
			return -1 - (double) random_below(50);
		case 2:
			return -125000;
		case 3:
			return random_below(9) ? random_unit() : odd[random_below(6)];
		case 4:
			return (CrValue){.whole = random_below(9) ? 0 : STALE_BITS}.real;
		default:
			return (CrValue){.whole = random_bits()}.real;
	}
}

/* A counter or a gauge, often at the times of the series before it. */
static Shaped
random_series(CrKind kind, const Shaped *before, size_t most)
{
	Shaped series = shape_random(kind, most);
	uint64_t style = random_below(6);

	if (before != NULL && random_below(3) > 0)
	{
		series.count =
			series.count < before->count ? series.count : before->count;
		for (size_t i = 0; i < series.count; i++)
			series.samples[i].time = before->samples[i].time;
	}
	if (kind == CR_FLOAT && random_below(3) == 0)
		for (size_t i = 0; i < series.count; i++)
			series.samples[i].value.real = gauge_reading(style);
	series.count = naive_sort(series.samples, series.count);
	return series;
}

static size_t
write_random(Shaped *series, int64_t *keys, size_t most_series, size_t most,
			 size_t page_size)
{
	CrKind kind = random_below(3) ? CR_FLOAT : CR_WHOLE;
	size_t count = 1 + random_below(most_series);
	uint64_t gaps = random_below(2) ? 1 : 1 + random_below(40000);

	for (size_t i = 0; i < count; i++)
	{
		series[i] = random_series(kind, i > 0 ? &series[i - 1] : NULL, most);
		keys[i] = i > 0 ? keys[i - 1] + 1 + (int64_t) random_below(gaps)
						: (int64_t) (random_bits() >> 4);
	}
	CHECK(count > 0);
	write_pages(series, keys, count, page_size);
	return count;
}

static void
any_samples_come_back(void)
{
	static const size_t lengths[] = {1, 3, 18, 40, 600, 9000};

	for (int round = 0; round < 360; round++)
	{
		Shaped series[MOST_SERIES];
		int64_t keys[MOST_SERIES];
		size_t most = lengths[round % 6];
		size_t count =
			write_random(series, keys, most > 1000 ? 4 : MOST_SERIES, most,
						 round % 5 ? CR_SAMPLE_PAGE_MOST
								   : CR_SAMPLE_PAGE_LEAST + random_below(2000));

		for (size_t i = 0; i < count; i++)
			check_series(keys[i], series[i]);
		host_reclaim();
	}
}

static void
the_ends_of_time_come_back(void)
{
	CrSample samples[] = {{CR_TIME_MIN, {1}}, {-1, {2}}, {CR_TIME_MAX, {0}}};
	Shaped series[] = {{CR_WHOLE, samples + 2, 1},
					   {CR_WHOLE, samples, 1},
					   {CR_WHOLE, samples, 3}};
	int64_t keys[] = {0, 1, 2};

	write_pages(series, keys, 3, CR_SAMPLE_PAGE_MOST);
	for (int i = 0; i < 3; i++)
		check_series(keys[i], series[i]);
}

/* An idle series adds two bytes of directory and one of flags to its scrape. */
static void
a_scrape_has_its_times_once(void)
{
	Shaped one = shape_make(CR_FLOAT, CLOCK_JITTER, VALUES_IDLE, 10 * SECOND,
							15 * SECOND, 200);
	CrPageWriter *writer =
		cr_page_writer_create(CR_FLOAT, CR_SAMPLE_PAGE_MOST, keep_page, NULL);

	written = (Written){.page_size = CR_SAMPLE_PAGE_MOST};
	for (size_t i = 0; i < one.count; i++)
		one.samples[i].value.real = 0;
	cr_page_writer_add(writer, 0, one.samples, one.count);
	cr_page_writer_flush(writer);
	for (int key = 0; key <= 100; key++)
		cr_page_writer_add(writer, key, one.samples, one.count);
	cr_page_writer_flush(writer);
	CHECK(written.count == 2 && written.pages[0].size > 100);
	CHECK(written.pages[1].size == written.pages[0].size + 100 * 3);
}

static void
long_series_fill_their_pages(void)
{
	Shaped series =
		shape_make(CR_WHOLE, CLOCK_REGULAR, VALUES_ANY_BITS, 0, SECOND, 20000);

	write_pages(&series, &(int64_t){7}, 1, CR_SAMPLE_PAGE_MOST);
	for (size_t i = 0; i + 1 < written.count; i++)
		CHECK(written.pages[i].size > CR_SAMPLE_PAGE_MOST * 9 / 10);
	check_series(7, series);
}

static void
a_gauge_is_summed_without_decoding(void)
{
	CrSample samples[240];
	CrCursor *cursor = cr_cursor_create(CR_FLOAT);
	CrFragment fragment;
	CrSamplePage page;
	CrLevels levels;

	for (int i = 0; i < 240; i++)
		samples[i] = (CrSample){15 * SECOND * i, {.real = i % 4 - 1.5}};
	samples[100].value.real = -7.25;
	write_pages(&(Shaped){CR_FLOAT, samples, 240}, &(int64_t){0}, 1, 8000);
	CHECK(written.pages->size < 400);
	cr_sample_page_open(written.pages->data, written.pages->size, &page);
	fragment = cr_sample_page_fragment(&page, 0);
	cr_cursor_add_fragment(
		cursor, &(CrFragmentRef){0, samples[239].time, NULL, &fragment});
	CHECK(cr_cursor_next(cursor)->count == 240);
	CHECK(cr_cursor_levels(cursor, &levels, &(CrTime){0}));
	CHECK(levels.least.real == -7.25 && levels.greatest.real == 1.5 &&
		  levels.sum.real == -5.75 && levels.count == 240);
	CHECK(cr_cursor_stats(cursor).decoded == 0);
}

/* Worked out from storage-format.md, which has this example. */
static void
the_bytes_are_as_documented(void)
{
	static const uint8_t bytes[] = {
		0x02, 0x02, 0x00, 0x01, 0x00, 0x01, 0x00, 0x05, 0x00, 0x00,
		0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x87, 0x93, 0x03, 0x00,
		0x00, 0x00, 0x00, 0x03, 0x00, 0x22, 0x00, 0x0f, 0x04, 0x00,
		0x05, 0x00, 0x20, 0x0e, 0x14, 0x14, 0x04};
	CrSample busy[3];
	CrSample idle[3];
	CrPageWriter *writer =
		cr_page_writer_create(CR_WHOLE, 8000, keep_page, NULL);

	written = (Written){.page_size = 8000};
	for (int i = 0; i < 3; i++)
	{
		busy[i] = (CrSample){(60 + 15 * i) * SECOND, {7 + 10 * i}};
		idle[i] = (CrSample){busy[i].time, {0}};
	}
	cr_page_writer_add(writer, 5, busy, 3);
	cr_page_writer_add(writer, 6, idle, 3);
	cr_page_writer_flush(writer);
	CHECK(written.pages->size == sizeof(bytes));
	CHECK(memcmp(written.pages->data, bytes, sizeof(bytes)) == 0);
}

/* Whatever is accepted comes out in order. */
static void
read_all(void *arg)
{
	const CrBytes *bytes = arg;
	CrCursor *cursor = cr_cursor_create(written.kind);
	CrSamplePage page;

	cr_sample_page_open(bytes->data, bytes->size, &page);
	for (size_t i = 0; i < page.count; i++)
	{
		CrFragment fragment = cr_sample_page_fragment(&page, i);
		CrFragmentRef ref = {.arg = &fragment};
		CrSample last = {.time = INT64_MIN};
		const CrBlock *block;

		cr_sample_page_search(&page, 0, cr_sample_page_key(&page, i));
		cr_fragment_ends(&fragment, &ref.first_time, &ref.last_time);
		cr_cursor_reset(cursor, CR_TIME_MIN, CR_TIME_MAX, false);
		cr_cursor_add_fragment(cursor, &ref);
		while ((block = cr_cursor_next(cursor)) != NULL)
		{
			const CrSample *samples = cr_cursor_samples(cursor);

			cr_cursor_levels(cursor, &(CrLevels){0}, &(CrTime){0});
			for (size_t j = 0; j < block->count; last = samples[j++])
				CHECK(cr_sample_before(last, samples[j]) &&
					  samples[j].time <= CR_TIME_MAX);
		}
		cr_fragment_decode(&fragment, written.kind, &(CrBuffer){0});
	}
}

static void
damage_is_found_or_harmless(void)
{
	int found = 0;

	for (int round = 0; round < 300; round++)
	{
		Shaped series[3];
		int64_t keys[3];
		const CrWrittenPage *page = written.pages;

		write_random(series, keys, 3, round % 2 ? 20 : 300, 1000);
		for (int i = 0; i < 40; i++)
		{
			size_t size = i == 0 ? random_below(page->size) : page->size;
			CrBytes copy = {memcpy(cr_alloc(size), page->data, size), size};
			bool refused;

			for (int flips = i > 0 ? 1 + i % 3 : 0; flips > 0; flips--)
				copy.data[random_below(size)] ^=
					i % 2 ? 1U << random_below(8) : random_bits();
			refused = finds_corruption(read_all, &copy);
			CHECK(refused || i > 0);
			found += refused;
		}
		host_reclaim();
	}
	CHECK(found > 300 * 40 / 2);
}

int
main(void)
{
	RUN(any_samples_come_back);
	RUN(the_ends_of_time_come_back);
	RUN(a_scrape_has_its_times_once);
	RUN(long_series_fill_their_pages);
	RUN(a_gauge_is_summed_without_decoding);
	RUN(the_bytes_are_as_documented);
	RUN(damage_is_found_or_harmless);
	return check_done();
}
