/*
 * pack_dictionary.c
 *	  Joining the small pages that the dictionary gets as series trickle in.
 *
 * The numbers of two pages must not interleave.  So pages are looked at under a
 * dirty snapshot, and none are joined across one that is not yet committed.
 */
#include "postgres.h"

#include "utils/snapmgr.h"

#include "store/maintenance/pack_dictionary.h"
#include "store/series/dictionary.h"

#define MANY_SMALL_PAGES 32
#define PAGES_PER_STEP 1024

bool
packing_is_due(const Stream *stream)
{
	return maintenance_queue_read(stream, TASK_SMALL_PAGE, MANY_SMALL_PAGES - 1,
								  1)
			   .count > 0;
}

typedef struct Packing
{
	SnapshotData dirty;
	DictionaryScan *probe; /* under that snapshot */
	DictionaryScan *scan;  /* of what was committed when the step began */
	CrSeriesPageWriter *writer;
	CrBuffer key;
} Packing;

/* Whether the probe's row is a page that is small and committed. */
static bool
is_small(Packing *packing)
{
	TableScan *rows = packing->probe->rows;
	DictionaryScan *scan = packing->scan;

	return dictionary_fetch(scan, &rows->tid) && scan->is_page &&
		   series_page_is_small(&scan->page, scan->size);
}

/* Join the small pages around a number; return the last number looked at. */
static int64
pack_around(Packing *packing, int64 number)
{
	DictionaryScan *scan = packing->scan;
	ItemPointerData rows[PAGES_PER_STEP];
	int64 last = number;
	int count = 0;

	dictionary_start(packing->probe,
					 dictionary_number_before(packing->probe, number));
	for (int passed = 0;
		 count < PAGES_PER_STEP && storage_next(packing->probe->rows); passed++)
	{
		if (is_small(packing))
		{
			rows[count++] = scan->rows->tid;
			last = Max(last, series_page_last(&scan->page));
		}
		else if (passed > 0)
			break;
	}

	for (int i = 0; count > 1 && i < count; i++)
	{
		if (!dictionary_fetch(scan, &rows[i]))
			elog(ERROR, "a series page has vanished from its snapshot");
		for (size_t at = 0; at < scan->page.count; at++)
			dictionary_copy(scan, at, packing->writer, &packing->key);
		storage_delete(scan->rows->table, &rows[i]);
	}
	dictionary_insert(NULL, scan->rows->table, packing->writer);
	return last;
}

static void
pack_step(const Stream *stream)
{
	MaintenanceTasks tasks =
		maintenance_queue_read(stream, TASK_SMALL_PAGE, 0, PAGES_PER_STEP);
	int count = series_ids_sort(tasks.subjects, tasks.count);
	Packing packing = {0};
	int64 done = -1;

	InitDirtySnapshot(packing.dirty);
	packing.scan = dictionary_open(stream, RowExclusiveLock, NULL);
	packing.probe = dictionary_open(stream, AccessShareLock, &packing.dirty);
	packing.writer = cr_series_page_writer_create();
	for (int i = 0; i < count; i++)
		if (tasks.subjects[i] > done)
			done = pack_around(&packing, tasks.subjects[i]);
	dictionary_close(packing.probe);
	dictionary_close(packing.scan);
	maintenance_queue_delete(stream, &tasks);
}

void
pack_dictionary(Maintenance *maintenance)
{
	bool thorough = maintenance->thorough;
	bool more = true;

	while (more && maintenance_begin(maintenance))
	{
		more = thorough || packing_is_due(maintenance->stream);
		if (more)
			pack_step(maintenance->stream);
		maintenance->worked |= more && !thorough;
		thorough = false;
		maintenance_commit(maintenance);
	}
}
