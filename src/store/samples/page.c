/*
 * page.c
 *	  The rows that hold sample pages, in staging and in runs.
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/timestamp.h"

#include "glue/compat.h"
#include "store/samples/page.h"

/* A row's header, its line pointer and its other columns. */
#define ROW_OVERHEAD 76

PageRow
page_row(const TableScan *scan)
{
	const Datum *row = scan->values;

	cr_require(!scan->nulls[SAMPLE_PAGE_DATA], "a sample page has no data");
	return (PageRow){
		.group = DatumGetInt64(row[SAMPLE_PAGE_GROUP]),
		.first_key = DatumGetInt64(row[SAMPLE_PAGE_FIRST_KEY]),
		.last_key = DatumGetInt64(row[SAMPLE_PAGE_LAST_KEY]),
		.first_time = DatumGetTimestampTz(row[SAMPLE_PAGE_FIRST_TIME]),
		.last_time = DatumGetTimestampTz(row[SAMPLE_PAGE_LAST_TIME]),
		.bare = DatumGetBool(row[SAMPLE_PAGE_BARE]),
		.data = (struct varlena *) DatumGetPointer(row[SAMPLE_PAGE_DATA])};
}

int64
page_row_bytes(const PageRow *row)
{
	return ROW_OVERHEAD + (int64) VARSIZE_ANY_EXHDR(row->data);
}

bool
page_row_is_old(const PageRow *row)
{
	const struct varlena *data = pg_detoast_datum_packed(row->data);

	return VARSIZE_ANY_EXHDR(data) > 0 &&
		   *VARDATA_ANY(data) == CR_SAMPLE_PAGE_VERSION - 1;
}

void
page_open(const PageRow *row, CrSamplePage *page)
{
	const struct varlena *data = pg_detoast_datum_packed(row->data);

	cr_sample_page_open((const uint8 *) VARDATA_ANY(data),
						VARSIZE_ANY_EXHDR(data), page);
	cr_require(page->first_key == row->first_key &&
				   page->last_key == row->last_key,
			   "a sample page's series are not those that it is filed under");
}

static void
insert_page(void *arg, const CrWrittenPage *page)
{
	PageWriter *writer = arg;
	PGAlignedBlock data;
	Datum row[SAMPLE_PAGE_COLUMNS] = {
		[SAMPLE_PAGE_GROUP] = Int64GetDatum(writer->group),
		[SAMPLE_PAGE_FIRST_KEY] = Int64GetDatum(page->first_key),
		[SAMPLE_PAGE_LAST_KEY] = Int64GetDatum(page->last_key),
		[SAMPLE_PAGE_FIRST_TIME] = TimestampTzGetDatum(page->first_time),
		[SAMPLE_PAGE_LAST_TIME] = TimestampTzGetDatum(page->last_time),
		[SAMPLE_PAGE_BARE] = BoolGetDatum(false),
		[SAMPLE_PAGE_DATA] = PointerGetDatum(data.data)};

	SET_VARSIZE(data.data, VARHDRSZ + page->size);
	memcpy(data.data + VARHDRSZ, page->data, page->size);
	storage_insert(writer->table, row, NULL);

	writer->samples += (int64) page->samples;
	writer->bytes += ROW_OVERHEAD + (int64) page->size;
	writer->first_time = Min(writer->first_time, page->first_time);
	writer->last_time = Max(writer->last_time, page->last_time);
}

void
page_writer_begin(PageWriter *writer, Table *table, int64 group, CrKind kind)
{
	*writer =
		(PageWriter){.table = table,
					 .group = group,
					 .pages = cr_page_writer_create(kind, SAMPLE_PAGE_MAX_BYTES,
													insert_page, writer),
					 .first_time = CR_TIME_MAX,
					 .last_time = CR_TIME_MIN};
}

void
page_writer_end(PageWriter *writer)
{
	cr_page_writer_flush(writer->pages);
	cr_page_writer_free(writer->pages);
}
