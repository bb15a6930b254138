/*
 * page_query.c
 *	  Finding the rows that may have samples of some series.
 */
#include "postgres.h"

#include "store/samples/page_query.h"

/* An index probe costs about as much as passing over this many pages. */
#define PAGES_PER_PROBE 3

int
page_query_search(const PageQuery *query, int low, int64 key)
{
	int high = query->key_count;

	if (low < high && query->keys[low] >= key)
		return low;
	while (low < high)
	{
		int middle = low + (high - low) / 2;

		if (query->keys[middle] < key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool
is_of_use(const PageQuery *query, int low, const PageRow *row)
{
	int wanted;

	if (row->last_time < query->since || row->first_time > query->until)
		return false;
	wanted = page_query_search(query, low, row->first_key);
	return wanted < query->key_count && query->keys[wanted] <= row->last_key;
}

void
page_query_staging(const PageQuery *query, Table *staging, Snapshot snapshot,
				   bool old)
{
	TableScan *scan = storage_scan(staging, NULL, snapshot, NULL, 0);

	while (storage_next(scan))
	{
		PageRow row = page_row(scan);

		if (is_of_use(query, 0, &row) && page_row_is_old(&row) == old)
			query->visit(query->arg, scan, &row);
	}
	storage_end_scan(scan);
}

void
page_query_run(const PageQuery *query, TableScan *scan, int64 run)
{
	bool far = true;
	int wanted = 0;

	while (wanted < query->key_count)
	{
		PageRow row;

		if (far)
			storage_rescan(scan,
						   (Datum[]){Int64GetDatum(run),
									 Int64GetDatum(query->keys[wanted])},
						   ForwardScanDirection);
		if (!storage_next(scan))
			return;
		row = page_row(scan);
		if (is_of_use(query, wanted, &row))
			query->visit(query->arg, scan, &row);

		/* A page's last series may go on in the next. */
		wanted = page_query_search(query, wanted, row.last_key);
		far = wanted < query->key_count &&
			  (query->keys[wanted] - row.last_key - 1) / PAGES_PER_PROBE >
				  row.last_key - row.first_key;
	}
}
