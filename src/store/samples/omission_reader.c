/*
 * omission_reader.c
 *	  Reading the omissions of some series, in one snapshot.
 *
 * It lists the rows that it may need, run by run and so by rising key, and
 * fetches them again for each series.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "store/samples/omission_reader.h"
#include "store/samples/omissions.h"
#include "store/samples/page_query.h"

typedef struct PageAddress
{
	int64 first_key;
	int64 last_key;
	ItemPointerData row;
} PageAddress;

struct OmissionReader
{
	CrKind kind;
	TableScan *pages;
	CrBuffer addresses; /* of PageAddress */
	size_t *ends;		/* of each run's among those */
	int run_count;
	OmissionFields fields;
};

SortedRun *
downsampled_runs(const Stream *stream, Snapshot snapshot, CrTime since,
				 CrTime until, int *count)
{
	int all;
	SortedRun *runs =
		runs_read(stream, snapshot, day_of(since), day_of(until), &all);

	*count = 0;
	for (int i = 0; i < all; i++)
		if (runs[i].width > 0)
			runs[(*count)++] = runs[i];
	return runs;
}

static void
note_page(void *addresses, TableScan *scan, const PageRow *row)
{
	cr_write_bytes(addresses,
				   &(PageAddress){row->first_key, row->last_key, scan->tid},
				   sizeof(PageAddress));
}

static void
find_pages(OmissionReader *reader, TableScan *scan, const SortedRun *runs,
		   const int64 *numbers, int count)
{
	int64 *keys = cr_alloc((size_t) count * CR_OMISSION_FIELDS * sizeof(int64));
	PageQuery query = {keys,		0,		   CR_TIME_MIN,
					   CR_TIME_MAX, note_page, &reader->addresses};

	for (int i = 0; i < count; i++)
		for (int field = 0; field < CR_OMISSION_FIELDS; field++)
			keys[query.key_count++] = omission_key(numbers[i], field);
	for (int i = 0; i < reader->run_count; i++)
	{
		page_query_run(&query, scan, runs[i].id);
		reader->ends[i] = reader->addresses.size / sizeof(PageAddress);
	}
	cr_free(keys);
}

OmissionReader *
omission_reader_begin(const Stream *stream, Snapshot snapshot,
					  const int64 *numbers, int count, CrTime since,
					  CrTime until)
{
	int run_count;
	SortedRun *runs =
		downsampled_runs(stream, snapshot, since, until, &run_count);
	OmissionReader *reader;
	Table *table;
	TableScan *scan;

	if (run_count == 0 || count == 0)
		return NULL;
	table = storage_open(&pages_table, stream->id, AccessShareLock);
	reader = palloc(sizeof(OmissionReader));
	*reader = (OmissionReader){
		stream->kind, storage_scan(table, NULL, snapshot, NULL, 0),
		.ends = palloc(run_count * sizeof(size_t)), .run_count = run_count};
	for (int field = 0; field < CR_OMISSION_FIELDS; field++)
		cr_buffer_room(&reader->fields.samples[field], 0);
	scan = run_scan(table, snapshot, 0, 0);
	find_pages(reader, scan, runs, numbers, count);
	storage_end_scan(scan);
	if (reader->addresses.size > 0)
		return reader;
	omission_reader_end(reader);
	return NULL;
}

void
omission_reader_end(OmissionReader *reader)
{
	storage_finish(reader->pages);
}

static void
read_page(OmissionReader *reader, PageAddress *address, int64 number)
{
	CrSamplePage page;
	PageRow row;

	if (!storage_fetch(reader->pages, &address->row))
		elog(ERROR, "a sample page has vanished from its snapshot");
	row = page_row(reader->pages);
	page_open(&row, &page);
	for (size_t i = cr_sample_page_search(&page, 0, omission_key(number, 0));
		 i < page.count && key_number(cr_sample_page_key(&page, i)) == number;
		 i++)
	{
		CrFragment fragment = cr_sample_page_fragment(&page, i);

		omission_fields_add(&reader->fields, reader->kind,
							cr_sample_page_key(&page, i), &fragment);
	}
}

void
omission_reader_add(OmissionReader *reader, int64 number, CrBuffer *omissions)
{
	PageAddress *addresses = (PageAddress *) reader->addresses.data;
	bool was_empty = omissions->size == 0;

	for (int run = 0; run < reader->run_count; run++)
	{
		size_t low = run > 0 ? reader->ends[run - 1] : 0;
		size_t end = reader->ends[run];

		CHECK_FOR_INTERRUPTS();
		for (size_t high = end; low < high;)
		{
			size_t middle = low + (high - low) / 2;

			if (key_number(addresses[middle].last_key) < number)
				low = middle + 1;
			else
				high = middle;
		}
		for (; low < end && key_number(addresses[low].first_key) <= number;
			 low++)
			read_page(reader, &addresses[low], number);
	}
	omission_fields_take(&reader->fields, reader->kind, omissions);
	if (!was_empty)
		cr_omissions_sort(omissions);
}
