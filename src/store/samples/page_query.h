/*
 * page_query.h
 *	  Finding the rows that may have samples of some series.
 */
#ifndef STORE_SAMPLES_PAGE_QUERY_H
#define STORE_SAMPLES_PAGE_QUERY_H

#include "store/samples/page.h"

typedef struct PageQuery
{
	const int64 *keys; /* rising */
	int key_count;
	CrTime since; /* both included */
	CrTime until;

	/* Gets each such row, while it is the scan's current one. */
	void (*visit)(void *arg, TableScan *scan, const PageRow *row);
	void *arg;
} PageQuery;

/* The place of the first wanted key from "low" on that is not below "key". */
extern int page_query_search(const PageQuery *query, int low, int64 key);

/*
 * Move on to a page's next fragment with a wanted key, if not at one, and to
 * that key's place in the query.  Both start at 0.  Return false at the end.
 */
static inline bool
page_query_match(const PageQuery *query, const CrSamplePage *page,
				 size_t *index, int *wanted)
{
	while (*index < page->count && *wanted < query->key_count)
	{
		int64 key = cr_sample_page_key(page, *index);

		if (query->keys[*wanted] == key)
			return true;
		if (query->keys[*wanted] > key)
			*index =
				cr_sample_page_search(page, *index + 1, query->keys[*wanted]);
		else
			*wanted = page_query_search(query, *wanted + 1, key);
	}
	return false;
}

/* Look through staging, at the rows of version 1 or at the others. */
extern void page_query_staging(const PageQuery *query, Table *staging,
							   Snapshot snapshot, bool old);

/* Look through one run, with a scan from run_scan. */
extern void page_query_run(const PageQuery *query, TableScan *scan, int64 run);

#endif
