/*
 * old_page.c
 *	  Reading the sample pages of version 1, in staging and in runs.
 */
#include "postgres.h"

#include "fmgr.h"

#include "glue/series.h"
#include "store/version1/old_page.h"

#define OLD_PAGE_VERSION 1

void
old_page_open(const PageRow *row, OldPage *page)
{
	struct varlena *data;
	CrReader reader;

	*page = (OldPage){.row = *row, .count = 1};
	if (row->bare)
		return;
	data = pg_detoast_datum_packed(row->data);
	reader = cr_reader((uint8 *) VARDATA_ANY(data), VARSIZE_ANY_EXHDR(data));
	cr_require(cr_read_byte(&reader) == OLD_PAGE_VERSION,
			   "a sample page has an unknown version");
	page->count = (int) cr_read_short(&reader);
	cr_require(page->count > 0, "a sample page is empty");
	page->ids = cr_read_bytes(&reader, 8 * (size_t) page->count);
	page->fragments = cr_read_slices(&reader, page->count);
}

OldFragment
old_page_fragment(const OldPage *page, int index)
{
	const PageRow *row = &page->row;
	OldFragment fragment = {row->first_time, row->last_time,
							(uint8 *) row->data, VARSIZE_ANY(row->data),
							FRAGMENT_BARE};
	CrReader bytes;

	if (row->bare)
		return fragment;
	bytes = cr_slice(&page->fragments, index);
	fragment.form = cr_read_byte(&bytes);
	cr_require(fragment.form <= FRAGMENT_ENCODED,
			   "a fragment has an unknown form");
	fragment.data = bytes.at;
	fragment.size = cr_reader_left(&bytes);
	return fragment;
}

static void
decode_loose(const OldFragment *fragment, CrKind kind, CrBuffer *samples)
{
	CrReader reader = cr_reader(fragment->data, fragment->size);
	CrSample *first = (CrSample *) cr_buffer_room(
		samples, fragment->size / 2 * sizeof(CrSample));
	CrSample *next = first;
	CrSample sample = {0};
	uint64 step = 0;

	while (cr_reader_left(&reader) > 0)
	{
		step += cr_unzigzag(cr_read_varint(&reader));
		sample.time = (CrTime) ((uint64) sample.time + step);
		sample.value.whole += cr_unzigzag(cr_read_varint(&reader));
		cr_require(sample.time >= CR_TIME_MIN && sample.time <= CR_TIME_MAX &&
					   cr_value_is_valid(kind, sample.value),
				   "a sample is out of range");
		if (next == first)
			step = 0;
		else
			cr_require(cr_sample_before(next[-1], sample),
					   "samples are out of order");
		*next++ = sample;
	}
	samples->size += (next - first) * sizeof(CrSample);
}

void
old_fragment_add(const OldFragment *fragment, FragmentSet *set)
{
	uint8 *copy;

	if (fragment->form == FRAGMENT_LOOSE)
	{
		decode_loose(fragment, set->kind, &set->loose);
		return;
	}
	copy = memcpy(palloc(fragment->size), fragment->data, fragment->size);
	if (fragment->form == FRAGMENT_BARE)
	{
		CrSeriesRef ref = series_datum_ref(
			PointerGetDatum(copy), fragment->first_time, fragment->last_time);

		cr_cursor_add_ref(fragment_set_cursor(set), &ref);
	}
	else
		cr_cursor_add_bytes(fragment_set_cursor(set), copy, fragment->size);
}
