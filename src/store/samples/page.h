/*
 * page.h
 *	  Rows that hold a few samples each of many series.
 *
 * A row and its index entry cost some 100 bytes, which a short stretch of one
 * series cannot bear.  So staging and the runs keep such "fragments" together,
 * sorted by series, in "sample pages" that fill a heap page.
 */
#ifndef STORE_SAMPLES_PAGE_H
#define STORE_SAMPLES_PAGE_H

#include "core/bytes.h"
#include "core/codec/cursor.h"
#include "store/table/table.h"

/* The columns of both tables of sample pages. */
enum
{
	SAMPLE_PAGE_GROUP, /* the segment, or the run */
	SAMPLE_PAGE_FIRST_SERIES,
	SAMPLE_PAGE_LAST_SERIES,
	SAMPLE_PAGE_FIRST_TIME, /* no sample is outside these two */
	SAMPLE_PAGE_LAST_TIME,
	SAMPLE_PAGE_BARE, /* the data is just one counter_series, too long for a
						 heap page */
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

/* A row, read.  It points into the scan's current one. */
typedef struct SamplePage
{
	int64 group;
	int64 first_series;
	int64 last_series;
	CrTime first_time;
	CrTime last_time;
	bool bare;
	struct varlena *data;

	/* Set by page_open. */
	int count;
	const uint8 *ids;
	const uint8 *ends;
	CrReader fragments;
} SamplePage;

/* The numbers of the first two are stored. */
typedef enum FragmentForm
{
	FRAGMENT_LOOSE = 0, /* differences as varints: quick, and short for a few */
	FRAGMENT_ENCODED = 1, /* as in core/codec/series.h */
	FRAGMENT_BARE		  /* a counter_series datum, perhaps a TOAST pointer */
} FragmentForm;

/* Samples of one series, in order and without exact repeats. */
typedef struct Fragment
{
	int64 series;
	CrTime first_time; /* the sample page's; exact if the fragment is bare */
	CrTime last_time;
	const uint8 *data;
	uint32 size;
	FragmentForm form;
} Fragment;

/* Read the columns, without looking into the data. */
extern SamplePage page_from_row(const TableScan *scan);

/* Check the data's directory, as the functions below need. */
extern void page_open(SamplePage *page);

/* Move an open sample page's data into the current memory context. */
extern void page_keep(SamplePage *page);

static inline int64
page_series(const SamplePage *page, int index)
{
	return page->bare ? page->first_series
					  : (int64) cr_load_word(page->ids + 8 * (size_t) index);
}

extern Fragment page_fragment(const SamplePage *page, int index);

/* Move a fragment's bytes into the current memory context. */
extern void fragment_keep(Fragment *fragment);

/* Append a fragment's samples to an array of CrSample. */
extern void fragment_decode(const Fragment *fragment, CrKind kind,
							CrBuffer *samples);

/*
 * Give all the fragments of one series to a cursor.  Their bytes must outlast
 * its use, and so must what this leaves in the current memory context.
 */
extern void fragments_feed(const Fragment *fragments, int count, CrKind kind,
						   CrCursor *cursor);

/* What a reader or a deletion is after. */
typedef struct PageQuery
{
	const int64 *ids; /* rising */
	int id_count;
	CrTime since; /* both included */
	CrTime until;

	/* Gets each open page that may have such samples, as the scan's row. */
	void (*visit)(void *arg, TableScan *scan, SamplePage *page);
	void *arg;
} PageQuery;

/* The index of the first wanted id that is not below "id". */
extern int page_query_search(const PageQuery *query, int64 id);

/*
 * Move "index" on to a sample page's next fragment of a wanted series, if it is
 * not at one, and return that series' place in the query; or -1 at the end.
 */
extern int page_query_match(const PageQuery *query, const SamplePage *page,
							int *index);

/* Visit the scan's current row, if it may be of use. */
extern void page_query_offer(const PageQuery *query, TableScan *scan);

/* Offer every row of a table. */
extern void page_query_run(const PageQuery *query, Table *table,
						   Snapshot snapshot);

#endif
