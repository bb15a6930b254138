/*
 * series_page_writer.c
 *	  Filling a series page.
 *
 * Terms are numbered as they come, and get their places in sorted order when
 * the page is finished.
 */
#include <stdlib.h>

#include "core/codec/series_page_format.h"
#include "core/codec/series_page_writer.h"

/* Room for a page's terms and for those of one series too many. */
#define MOST_TERMS (CR_SERIES_PAGE_MAX_TERMS + CR_SERIES_PAGE_MAX_LABELS + 1)
#define SLOTS 1024

/* An id, a number and the end of its places. */
#define SERIES_BYTES 12

typedef struct Term
{
	size_t start; /* in "text" */
	size_t size;
	size_t slot;
	size_t arrival;
	const uint8_t *sorting; /* its text, while the terms are sorted */
} Term;

struct CrSeriesPageWriter
{
	int64_t first_number;
	CrBuffer ids;
	CrBuffer numbers;
	CrBuffer ends;
	CrBuffer places;
	CrBuffer text;
	size_t term_count;
	Term terms[MOST_TERMS];
	uint16_t slots[SLOTS]; /* a term's index plus 1, or 0 */
};

CrSeriesPageWriter *
cr_series_page_writer_create(void)
{
	return memset(cr_alloc(sizeof(CrSeriesPageWriter)), 0,
				  sizeof(CrSeriesPageWriter));
}

void
cr_series_page_writer_free(CrSeriesPageWriter *writer)
{
	cr_free(writer->ids.data);
	cr_free(writer->numbers.data);
	cr_free(writer->ends.data);
	cr_free(writer->places.data);
	cr_free(writer->text.data);
	cr_free(writer);
}

/*
 * Add the place of the term at the end of the text, which stays if it is new.
 */
static void
add_term(CrSeriesPageWriter *writer, size_t start)
{
	const uint8_t *text = writer->text.data;
	size_t size = writer->text.size - start;
	size_t slot = cr_hash_bytes(text + start, size) % SLOTS;

	for (; writer->slots[slot] != 0; slot = (slot + 1) % SLOTS)
	{
		const Term *term = &writer->terms[writer->slots[slot] - 1];

		if (term->size == size &&
			memcmp(text + term->start, text + start, size) == 0)
		{
			writer->text.size = start;
			cr_write_byte(&writer->places, (uint8_t) term->arrival);
			return;
		}
	}
	writer->terms[writer->term_count] =
		(Term){start, size, slot, writer->term_count, NULL};
	cr_write_byte(&writer->places, (uint8_t) writer->term_count);
	writer->slots[slot] = (uint16_t) ++writer->term_count;
}

static void
add_terms(CrSeriesPageWriter *writer, const char *key, const char *end)
{
	for (const char *at = key; at < end;)
	{
		size_t start = writer->text.size;
		size_t size = strlen(at) + 1;

		if (at == key)
			cr_write_byte(&writer->text, '\0');
		else
			size += strlen(at + size) + 1;
		cr_write_bytes(&writer->text, at, size);
		add_term(writer, start);
		at += size;
	}
}

bool
cr_series_page_add(CrSeriesPageWriter *writer, int64_t id, int64_t number,
				   const char *key, size_t size)
{
	size_t count = writer->ids.size / 8;
	size_t term_count = writer->term_count;
	size_t text_size = writer->text.size;
	size_t places_size = writer->places.size;

	if (count == 0)
		writer->first_number = number;
	add_terms(writer, key, key + size);
	if (count > 0 && (number - writer->first_number > UINT16_MAX ||
					  writer->term_count > CR_SERIES_PAGE_MAX_TERMS ||
					  CR_SERIES_PAGE_HEADER + SERIES_BYTES * (count + 1) +
							  writer->places.size + 2 * writer->term_count +
							  writer->text.size >
						  CR_SERIES_PAGE_BYTES))
	{
		while (writer->term_count > term_count)
			writer->slots[writer->terms[--writer->term_count].slot] = 0;
		writer->text.size = text_size;
		writer->places.size = places_size;
		return false;
	}
	cr_write_word(&writer->ids, (uint64_t) id);
	cr_write_short(&writer->numbers, (size_t) (number - writer->first_number));
	cr_write_short(&writer->ends, writer->places.size);
	return true;
}

/* With two NULs each, no term is the beginning of another. */
static int
compare_terms(const void *a, const void *b)
{
	const Term *x = a;
	const Term *y = b;

	return memcmp(x->sorting, y->sorting,
				  x->size < y->size ? x->size : y->size);
}

static void
sort_terms(CrSeriesPageWriter *writer)
{
	uint8_t place_of[CR_SERIES_PAGE_MAX_TERMS];

	for (size_t i = 0; i < writer->term_count; i++)
		writer->terms[i].sorting = writer->text.data + writer->terms[i].start;
	qsort(writer->terms, writer->term_count, sizeof(Term), compare_terms);
	for (size_t i = 0; i < writer->term_count; i++)
		place_of[writer->terms[i].arrival] = (uint8_t) i;
	for (size_t i = 0; i < writer->places.size; i++)
		writer->places.data[i] = place_of[writer->places.data[i]];
}

size_t
cr_series_page_finish(CrSeriesPageWriter *writer, CrBuffer *out)
{
	CrBuffer *parts[] = {&writer->ids, &writer->numbers, &writer->ends,
						 &writer->places};
	size_t count = writer->ids.size / 8;
	size_t end = 0;

	if (count == 0)
		return 0;
	sort_terms(writer);
	cr_write_short(out, CR_SERIES_PAGE_VERSION << 8);
	cr_write_short(out, count);
	cr_write_short(out, writer->term_count);
	cr_write_word(out, (uint64_t) writer->first_number);
	for (int i = 0; i < 4; i++)
	{
		cr_write_bytes(out, parts[i]->data, parts[i]->size);
		parts[i]->size = 0;
	}
	for (size_t i = 0; i < writer->term_count; i++)
		cr_write_short(out, end += writer->terms[i].size);
	for (size_t i = 0; i < writer->term_count; i++)
		cr_write_bytes(out, writer->terms[i].sorting, writer->terms[i].size);

	writer->term_count = writer->text.size = 0;
	memset(writer->slots, 0, sizeof(writer->slots));
	return count;
}
