/*
 * page.c
 *	  Reading sample pages, and finding those that a query needs.
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/timestamp.h"

#include "glue/compat.h"
#include "glue/series.h"
#include "store/samples/page.h"
#include "store/samples/page_format.h"

/* The bits of a double's infinity: every value of a sample is below them. */
#define FLOAT_LIMIT UINT64CONST(0x7ff0000000000000)

SamplePage
page_from_row(const TableScan *scan)
{
	const Datum *row = scan->values;

	cr_require(!scan->nulls[SAMPLE_PAGE_DATA], "a sample page has no data");
	return (SamplePage){
		.group = DatumGetInt64(row[SAMPLE_PAGE_GROUP]),
		.first_series = DatumGetInt64(row[SAMPLE_PAGE_FIRST_SERIES]),
		.last_series = DatumGetInt64(row[SAMPLE_PAGE_LAST_SERIES]),
		.first_time = DatumGetTimestampTz(row[SAMPLE_PAGE_FIRST_TIME]),
		.last_time = DatumGetTimestampTz(row[SAMPLE_PAGE_LAST_TIME]),
		.bare = DatumGetBool(row[SAMPLE_PAGE_BARE]),
		.data = (struct varlena *) DatumGetPointer(row[SAMPLE_PAGE_DATA])};
}

static size_t
load_short(const uint8 *from)
{
	return from[0] | (size_t) from[1] << 8;
}

void
page_open(SamplePage *page)
{
	CrReader reader;

	page->count = 1;
	if (page->bare)
		return;
	page->data = pg_detoast_datum_packed(page->data);
	reader = cr_reader((uint8 *) VARDATA_ANY(page->data),
					   VARSIZE_ANY_EXHDR(page->data));
	cr_require(cr_read_byte(&reader) == SAMPLE_PAGE_VERSION,
			   "a sample page has an unknown version");
	page->count = load_short(cr_read_bytes(&reader, 2));
	cr_require(page->count > 0, "a sample page is empty");
	page->ids = cr_read_bytes(&reader, 8 * (size_t) page->count);
	page->ends = cr_read_bytes(&reader, 2 * (size_t) page->count);
	page->fragments = reader;
}

void
page_keep(SamplePage *page)
{
	size_t size = VARSIZE_ANY(page->data);

	page->data = memcpy(palloc(size), page->data, size);
	page_open(page);
}

/* The first fragment from "low" on whose series is not below "id". */
static int
page_search(const SamplePage *page, int low, int64 id)
{
	int high = page->count;

	while (low < high)
	{
		int middle = (low + high) / 2;

		if (page_series(page, middle) < id)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

Fragment
page_fragment(const SamplePage *page, int index)
{
	Fragment fragment = {page_series(page, index), page->first_time,
						 page->last_time};
	size_t start;
	size_t end;

	if (page->bare)
	{
		fragment.form = FRAGMENT_BARE;
		fragment.data = (uint8 *) page->data;
		fragment.size = VARSIZE_ANY(page->data);
		return fragment;
	}
	start = index == 0 ? 0 : load_short(page->ends + 2 * (size_t) (index - 1));
	end = load_short(page->ends + 2 * (size_t) index);
	cr_require(start + 1 < end && end <= cr_reader_left(&page->fragments),
			   "a fragment lies outside its page");
	cr_require(page->fragments.at[start] <= FRAGMENT_ENCODED,
			   "a fragment has an unknown form");
	fragment.form = page->fragments.at[start];
	fragment.data = page->fragments.at + start + 1;
	fragment.size = end - start - 1;
	return fragment;
}

void
fragment_keep(Fragment *fragment)
{
	fragment->data =
		memcpy(palloc(fragment->size), fragment->data, fragment->size);
}

static void
decode_loose(const Fragment *fragment, CrKind kind, CrBuffer *samples)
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
					   (kind == CR_WHOLE || sample.value.whole < FLOAT_LIMIT),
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

static void
feed_encoded(const Fragment *fragment, CrCursor *cursor)
{
	if (fragment->form == FRAGMENT_BARE)
	{
		CrSeriesRef ref =
			series_datum_ref(PointerGetDatum(fragment->data),
							 fragment->first_time, fragment->last_time);

		cr_cursor_add_ref(cursor, &ref);
	}
	else
		cr_cursor_add_bytes(cursor, fragment->data, fragment->size);
}

void
fragment_decode(const Fragment *fragment, CrKind kind, CrBuffer *samples)
{
	const CrBlock *block;
	CrCursor *cursor;

	if (fragment->form == FRAGMENT_LOOSE)
	{
		decode_loose(fragment, kind, samples);
		return;
	}
	cursor = cr_cursor_create(kind);
	cr_cursor_reset(cursor, CR_TIME_MIN, CR_TIME_MAX, false);
	feed_encoded(fragment, cursor);
	while ((block = cr_cursor_next(cursor)) != NULL)
		cr_write_bytes(samples, cr_cursor_samples(cursor),
					   block->count * sizeof(CrSample));
	cr_cursor_free(cursor);
}

void
fragments_feed(const Fragment *fragments, int count, CrKind kind,
			   CrCursor *cursor)
{
	CrBuffer loose = {0};

	for (int i = 0; i < count; i++)
	{
		if (fragments[i].form == FRAGMENT_LOOSE)
			decode_loose(&fragments[i], kind, &loose);
		else
			feed_encoded(&fragments[i], cursor);
	}
	if (loose.size > 0)
	{
		CrSample *samples = (CrSample *) loose.data;

		cr_cursor_add_samples(
			cursor, samples,
			cr_samples_sort(samples, loose.size / sizeof(CrSample)));
	}
}

int
page_query_search(const PageQuery *query, int64 id)
{
	int low = 0;
	int high = query->id_count;

	while (low < high)
	{
		int middle = low + (high - low) / 2;

		if (query->ids[middle] < id)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int
page_query_match(const PageQuery *query, const SamplePage *page, int *index)
{
	while (*index < page->count)
	{
		int64 id = page_series(page, *index);
		int wanted = page_query_search(query, id);

		if (wanted == query->id_count)
			break;
		if (query->ids[wanted] == id)
			return wanted;
		*index = page_search(page, *index + 1, query->ids[wanted]);
	}
	return -1;
}

void
page_query_offer(const PageQuery *query, TableScan *scan)
{
	SamplePage page = page_from_row(scan);
	int wanted;

	if (page.last_time < query->since || page.first_time > query->until)
		return;
	wanted = page_query_search(query, page.first_series);
	if (wanted == query->id_count || query->ids[wanted] > page.last_series)
		return;
	page_open(&page);
	query->visit(query->arg, scan, &page);
}

void
page_query_run(const PageQuery *query, Table *table, Snapshot snapshot)
{
	TableScan *scan = storage_scan(table, NULL, snapshot, NULL, 0);

	while (storage_next(scan))
		page_query_offer(query, scan);
	storage_end_scan(scan);
}
