/*
 * extents.c
 *	  The first and the last day on which each series may have samples.
 *
 * They are rewritten a section of numbers at a time, and no page crosses the
 * edge of a section.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "store/samples/extents.h"
#include "store/samples/maintenance_state.h"
#include "store/samples/page_query.h"
#include "store/series/series_key.h"

/* In place of a run's id.  It is that of no day. */
#define EXTENTS_GROUP (-2)

#define SECTION 1024
#define PAGES_PER_STEP 4096

static const Extent no_extent = {1, 0};

typedef struct Lookup
{
	PageQuery query;
	Extent *extents;
	CrBuffer rows; /* of ItemPointerData */
	int64 bytes;
} Lookup;

static void
widen(Extent *extent, Day first, Day last)
{
	if (extent->last < extent->first)
		*extent = (Extent){first, last};
	else
		*extent = (Extent){Min(extent->first, first), Max(extent->last, last)};
}

static void
read_page(void *arg, TableScan *scan, const PageRow *row)
{
	Lookup *lookup = arg;
	CrSamplePage page;
	size_t i = 0;

	page_open(row, &page);
	for (int at = 0; page_query_match(&lookup->query, &page, &i, &at);
		 i++, at++)
	{
		CrFragment fragment = cr_sample_page_fragment(&page, i);
		CrTime first;
		CrTime last;

		cr_fragment_ends(&fragment, &first, &last);
		widen(&lookup->extents[at], day_of(first), day_of(last));
	}
	cr_write_bytes(&lookup->rows, &scan->tid, sizeof(ItemPointerData));
	lookup->bytes += page_row_bytes(row);
}

static void
look_up(Lookup *lookup, Table *pages, Snapshot snapshot, const int64 *keys,
		int count, Extent *extents)
{
	TableScan *scan = run_scan(pages, snapshot, 0, 0);

	*lookup = (Lookup){{keys, count, DT_NOBEGIN, DT_NOEND, read_page, lookup},
					   extents};
	for (int i = 0; i < count; i++)
		extents[i] = keys[i] < EXTENT_KEY_LIMIT ? no_extent
												: (Extent){FIRST_DAY, LAST_DAY};
	page_query_run(&lookup->query, scan, EXTENTS_GROUP);
	storage_end_scan(scan);
}

void
extents_read(Table *pages, Snapshot snapshot, const int64 *keys, int count,
			 Extent *extents)
{
	Lookup lookup;

	look_up(&lookup, pages, snapshot, keys, count, extents);
	cr_free(lookup.rows.data);
}

int64 *
extents_open_days(const Stream *stream, Snapshot snapshot, int *count)
{
	MaintenanceTasks open = maintenance_queue_seen(stream, snapshot, TASK_DAY);
	MaintenanceTasks closing =
		maintenance_queue_seen(stream, snapshot, TASK_EXTENTS);
	int64 *days =
		cr_realloc(open.subjects, (open.count + closing.count) * sizeof(int64));

	for (int i = 0; i < closing.count; i++)
		days[open.count + i] = closing.subjects[i] / EXTENT_KEY_LIMIT;
	*count = series_ids_sort(days, open.count + closing.count);
	return days;
}

/*
 * Widen the extents of a section's marked numbers to a day, or else remove
 * them.
 */
static void
change_section(Table *pages, int64 start, const bool *marked, const Day *day,
			   int64 *garbage)
{
	Extent extents[SECTION];
	int64 numbers[SECTION];
	bool changed = false;
	PageWriter writer;
	Lookup lookup;

	for (int i = 0; i < SECTION; i++)
		numbers[i] = start + i;
	look_up(&lookup, pages, NULL, numbers, SECTION, extents);
	for (int i = 0; i < SECTION; i++)
	{
		Extent old = extents[i];

		if (marked[i] && day != NULL)
			widen(&extents[i], *day, *day);
		else if (marked[i])
			extents[i] = no_extent;
		changed |= extents[i].first != old.first || extents[i].last != old.last;
	}
	if (!changed)
		return;

	for (size_t at = 0; at < lookup.rows.size; at += sizeof(ItemPointerData))
		storage_delete(pages, (ItemPointer) (lookup.rows.data + at));
	*garbage += lookup.bytes;
	page_writer_begin(&writer, pages, EXTENTS_GROUP, CR_WHOLE);
	for (int i = 0; i < SECTION; i++)
		if (extents[i].first <= extents[i].last)
			cr_page_writer_add(writer.pages, numbers[i],
							   (CrSample[]){{day_start(extents[i].first)},
											{day_start(extents[i].last)}},
							   extents[i].first < extents[i].last ? 2 : 1);
	page_writer_end(&writer);
}

/*
 * Mark the numbers that a run has in a section, and count the pages read.
 * Return its first key after the section, if that is below "next".
 */
static int64
mark_section(TableScan *scan, int64 run, int64 start, bool *marked, int64 next,
			 int *work)
{
	storage_rescan(scan, (Datum[]){Int64GetDatum(run), Int64GetDatum(start)},
				   ForwardScanDirection);
	for (; storage_next(scan); ++*work)
	{
		PageRow row = page_row(scan);
		CrSamplePage page;

		page_open(&row, &page);
		for (size_t i = 0; i < page.count; i++)
		{
			int64 key = cr_sample_page_key(&page, i);

			if (key >= start + SECTION)
				return Min(key, next);
			if (key >= start)
				marked[key - start] = true;
		}
	}
	return next;
}

void
extents_add_day(const Stream *stream, Day day, int64 from, int64 *garbage)
{
	Table *pages = storage_open(&pages_table, stream->id, RowExclusiveLock);
	TableScan *scan = run_scan(pages, NULL, 0, 0);
	int count;
	SortedRun *runs = runs_read(stream, scan->snapshot, day, day, &count);

	for (int work = 0; from < EXTENT_KEY_LIMIT && work < PAGES_PER_STEP; work++)
	{
		int64 start = from - from % SECTION;
		bool marked[SECTION] = {0};

		from = EXTENT_KEY_LIMIT;
		for (int i = 0; i < count; i++)
			from = mark_section(scan, runs[i].id, start, marked, from, &work);
		change_section(pages, start, marked, &day, garbage);
	}
	storage_finish(scan);
	if (from < EXTENT_KEY_LIMIT)
		maintenance_queue_add(stream, TASK_EXTENTS,
							  &(int64){day * EXTENT_KEY_LIMIT + from}, 1);
}

bool
extents_resume(const Stream *stream, int64 *garbage)
{
	MaintenanceTasks tasks = maintenance_queue_read(stream, TASK_EXTENTS, 0, 1);

	if (tasks.count == 0)
		return false;
	maintenance_queue_delete(stream, &tasks);
	extents_add_day(stream, (Day) (tasks.subjects[0] / EXTENT_KEY_LIMIT),
					tasks.subjects[0] % EXTENT_KEY_LIMIT, garbage);
	return true;
}

void
extents_forget(const Stream *stream, const int64 *numbers, int count,
			   int64 *garbage)
{
	Table *pages = storage_open(&pages_table, stream->id, RowExclusiveLock);

	for (int at = 0; at < count;)
	{
		int64 start = numbers[at] - numbers[at] % SECTION;
		bool marked[SECTION] = {0};

		for (; at < count && numbers[at] < start + SECTION; at++)
			marked[numbers[at] - start] = true;
		change_section(pages, start, marked, NULL, garbage);
	}
	storage_close(pages);
}
