/*
 * page.h
 *	  The rows that hold sample pages, in staging and in runs.
 *
 * A page's keys are the numbers of its series.  In a row of version 1 they are
 * their ids, and store/version1 reads its data.
 */
#ifndef STORE_SAMPLES_PAGE_H
#define STORE_SAMPLES_PAGE_H

#include "core/codec/sample_page_writer.h"
#include "store/table/table.h"

/* The columns of both tables of sample pages. */
enum
{
	SAMPLE_PAGE_GROUP, /* the segment, or the run */
	SAMPLE_PAGE_FIRST_KEY,
	SAMPLE_PAGE_LAST_KEY,
	SAMPLE_PAGE_FIRST_TIME, /* no sample is outside these two */
	SAMPLE_PAGE_LAST_TIME,
	SAMPLE_PAGE_BARE, /* in version 1: the data is just one counter_series */
	SAMPLE_PAGE_DATA,
	SAMPLE_PAGE_COLUMNS
};

#define SAMPLE_PAGE_TYPES \
	{ \
		INT8OID, INT8OID, INT8OID, TIMESTAMPTZOID, TIMESTAMPTZOID, BOOLOID, \
			BYTEAOID \
	}
#define SAMPLE_PAGE_COLUMNS_DDL \
	"first_series bigint NOT NULL, last_series bigint NOT NULL," \
	"first_time timestamptz NOT NULL, last_time timestamptz NOT NULL," \
	"bare boolean NOT NULL, data bytea NOT NULL"

/* With the other columns, this many bytes of data fill a heap page. */
#define SAMPLE_PAGE_MAX_BYTES 8040

#if BLCKSZ < 8192
#error "counter_rate needs pages of 8 kB or more"
#endif

/* It points into the scan's current row. */
typedef struct PageRow
{
	int64 group;
	int64 first_key;
	int64 last_key;
	CrTime first_time;
	CrTime last_time;
	bool bare;
	struct varlena *data;
} PageRow;

/* Read the columns, without looking into the data. */
extern PageRow page_row(const TableScan *scan);

/* The room that a row takes in its table. */
extern int64 page_row_bytes(const PageRow *row);

/* For a row of staging.  That of a run has the run's version. */
extern bool page_row_is_old(const PageRow *row);

extern void page_open(const PageRow *row, CrSamplePage *page);

/* Append all samples of one of a page's fragments to an array of CrSample. */
static inline void
page_decode(const CrSamplePage *page, size_t index, CrKind kind,
			CrBuffer *samples)
{
	CrFragment fragment = cr_sample_page_fragment(page, index);

	cr_fragment_decode(&fragment, kind, samples);
}

/* Writes the pages of one group, and sums up what it has written. */
typedef struct PageWriter
{
	Table *table;
	int64 group;
	CrPageWriter *pages; /* to be given the samples */

	int64 samples;
	int64 bytes;
	CrTime first_time;
	CrTime last_time;
} PageWriter;

extern void page_writer_begin(PageWriter *writer, Table *table, int64 group,
							  CrKind kind);
extern void page_writer_end(PageWriter *writer);

#endif
