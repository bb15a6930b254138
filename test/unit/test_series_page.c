/*
 * test_series_page.c
 *	  Series pages give back their keys, find their terms, and survive damage.
 */
#include <stdio.h>

#include "check.h"
#include "core/codec/series.h"
#include "core/codec/series_page_writer.h"

#define MOST_SERIES 700

typedef struct Entered
{
	int64_t id;
	int64_t number;
	CrBuffer key;
} Entered;

static Entered entered[MOST_SERIES];

static void
append_word(CrBuffer *key, const char *prefix, uint64_t number, size_t padding)
{
	char word[40];

	memset(cr_buffer_room(key, padding), '~', padding);
	key->size += padding;
	cr_write_bytes(key, word,
				   snprintf(word, sizeof(word), "%s%d", prefix, (int) number) +
					   1);
}

/* Fill a page until it refuses a series.  Return it in memory of its size. */
static CrBytes
fill(CrSeriesPageWriter *writer, size_t *count)
{
	uint64_t labels = random_below(8) ? random_below(6) : 128;
	uint64_t values = 1 + random_below(random_below(2) ? 5 : 500);
	uint64_t gaps = random_below(4) ? 1 : 9000;
	size_t padding = labels == 1 && random_below(3) == 0 ? 16000 : 0;
	int64_t number = (int64_t) (random_bits() >> 8);
	CrBuffer out = {0};

	for (*count = 0;; ++*count)
	{
		Entered *series = &entered[*count];

		CHECK(*count < MOST_SERIES);
		number += 1 + (int64_t) random_below(gaps);
		*series = (Entered){.id = (int64_t) (random_bits() >> 1), number};
		append_word(&series->key, "m", random_below(values), 0);
		for (uint64_t i = 0; i < labels; i++)
			if (labels == 128 || random_below(5) > 0)
			{
				append_word(&series->key, "l", i, 0);
				append_word(&series->key, "v", random_below(values), padding);
			}
		if (!cr_series_page_add(writer, series->id, number,
								(char *) series->key.data, series->key.size))
			break;
	}
	CHECK(*count > 0 && cr_series_page_finish(writer, &out) == *count);
	CHECK(*count == 1 || out.size <= CR_SERIES_PAGE_BYTES);
	return (CrBytes){memcpy(cr_alloc(out.size), out.data, out.size), out.size};
}

static void
check_terms(const CrSeriesPage *page)
{
	for (size_t i = 0; i < page->term_count; i++)
	{
		CrTerm term = cr_series_page_term(page, i);
		size_t end = cr_series_page_name_end(page, term.name);

		CHECK(cr_series_page_search(page, term.name, term.value) == i);
		CHECK(cr_series_page_search(page, term.name, "") <= i && i < end);
		CHECK(strcmp(cr_series_page_term(page, end - 1).name, term.name) == 0);
		CHECK(end == page->term_count ||
			  strcmp(cr_series_page_term(page, end).name, term.name) > 0);
	}
	CHECK(cr_series_page_search(page, "a", "") ==
		  cr_series_page_name_end(page, "a"));
}

static void
keys_come_back(void)
{
	CrSeriesPageWriter *writer = cr_series_page_writer_create();
	CrBuffer key = {0};

	for (int round = 0; round < 200; round++)
	{
		size_t count;
		CrBytes bytes = fill(writer, &count);
		CrSeriesPage page;

		cr_series_page_open(bytes.data, bytes.size, &page);
		CHECK(page.count == count);
		for (size_t i = 0; i < count; i++)
		{
			cr_series_page_key(&page, i, &key);
			CHECK(cr_series_page_id(&page, i) == entered[i].id &&
				  cr_series_page_number(&page, i) == entered[i].number);
			CHECK(key.size == entered[i].key.size &&
				  memcmp(key.data, entered[i].key.data, key.size) == 0);
		}
		check_terms(&page);
	}
}

/* Worked out from storage-format.md, which has this example. */
static void
the_bytes_are_as_documented(void)
{
	static const uint8_t bytes[] = {
		0, 2, 1, 0, 2, 0, 5, 0, 0, 0, 0, 0, 0, 0,	9, 0,	0, 0,	0, 0,
		0, 0, 0, 0, 2, 0, 0, 1, 3, 0, 7, 0, 0, 'm', 0, 'h', 0, 'a', 0};
	CrSeriesPageWriter *writer = cr_series_page_writer_create();
	CrBuffer out = {0};

	CHECK(cr_series_page_add(writer, 9, 5, "m\0h\0a", 6));
	cr_series_page_finish(writer, &out);
	CHECK(out.size == sizeof(bytes) && memcmp(out.data, bytes, out.size) == 0);
}

/* A key that is accepted is a metric and whole labels. */
static void
read_all(void *arg)
{
	const CrBytes *bytes = arg;
	CrBuffer key = {0};
	CrSeriesPage page;

	cr_series_page_open(bytes->data, bytes->size, &page);
	cr_series_page_name_end(&page, "l1");
	for (size_t i = 0; i < page.count; i++)
	{
		size_t ends = 0;

		cr_series_page_key(&page, i, &key);
		for (size_t j = 0; j < key.size; j++)
			ends += key.data[j] == '\0';
		CHECK(ends % 2 == 1 && ends <= 257 && key.data[key.size - 1] == '\0');
	}
}

static void
damage_is_found_or_harmless(void)
{
	int found = 0;

	for (int round = 0; round < 100; round++)
	{
		size_t count;
		CrBytes page = fill(cr_series_page_writer_create(), &count);

		for (int i = 0; i < 30; i++)
		{
			size_t size = i == 0 ? random_below(page.size) : page.size;
			CrBytes copy = {memcpy(cr_alloc(size), page.data, size), size};
			bool refused;

			if (i > 0)
				copy.data[random_below(i < 5 ? 14 : size)] =
					i % 3 ? (uint8_t) random_bits() : 0;
			refused = finds_corruption(read_all, &copy);
			CHECK(refused || i > 0);
			found += refused;
		}
		host_reclaim();
	}
	CHECK(found > 500);
}

int
main(void)
{
	RUN(keys_come_back);
	RUN(the_bytes_are_as_documented);
	RUN(damage_is_found_or_harmless);
	return check_done();
}
