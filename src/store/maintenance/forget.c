/*
 * forget.c
 *	  Removing series that have no samples left from the dictionary.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "store/maintenance/forget.h"
#include "store/samples/runs.h"
#include "store/samples/sample_locks.h"
#include "store/samples/staging.h"
#include "store/series/dictionary.h"
#include "store/table/concurrency.h"

/* Consumers wait while series are forgotten, so few go at a time. */
#define SERIES_PER_STEP 4096
#define SERIES_LOCK_TRIES 100

typedef struct SampleSearch
{
	PageQuery query;
	bool *found; /* for each series in the query */
} SampleSearch;

static void
note_found(void *arg, TableScan *scan, SamplePage *page)
{
	SampleSearch *search = arg;
	int wanted;

	for (int i = 0; (wanted = page_query_match(&search->query, page, &i)) >= 0;
		 i++)
		search->found[wanted] = true;
}

/* Keep those of the rising ids that have no sample now; return how many. */
static int
keep_empty(const Stream *stream, int64 *ids, int count)
{
	Chunks *chunks = chunks_open(stream, AccessShareLock, NULL);
	Table *staging = storage_open(&staging_table, stream->id, AccessShareLock);
	Table *pages = storage_open(&pages_table, stream->id, AccessShareLock);
	SampleSearch search = {
		{ids, count, CR_TIME_MIN, CR_TIME_MAX, note_found, &search},
		palloc0(count * sizeof(bool))};
	int kept = 0;

	page_query_run(&search.query, staging, chunks->snapshot);
	runs_query(stream, pages, chunks->snapshot, &search.query);
	for (int i = 0; i < count; i++)
		if (!search.found[i] && chunk_from(chunks, ids[i], CR_TIME_MIN) == NULL)
			ids[kept++] = ids[i];
	storage_close(pages);
	storage_close(staging);
	chunks_close(chunks);
	return kept;
}

/* Find a moment when no consumer is between its write and its commit. */
static bool
lock_out_batches(Oid relid)
{
	for (int i = 0; i < SERIES_LOCK_TRIES; i++)
	{
		if (sample_lock(relid, LOCK_SERIES, ExclusiveLock, false))
			return true;
		maintenance_pause();
	}
	return false;
}

/* Lock all of a series' rows, unless an open backfill holds on to one. */
static bool
lock_series(TableScan *dictionary, int64 id)
{
	for (bool found = dictionary_seek(dictionary, id); found;
		 found = storage_next(dictionary))
		if (!storage_try_lock_row(dictionary, true))
			return false;
	return true;
}

/*
 * Forget those of the series that are empty.  Those that writers are in the way
 * of go to "busy", by rising id; return their number.
 */
static int
forget_empty(Maintenance *maintenance, const MaintenanceTasks *tasks,
			 int64 *busy)
{
	const Stream *stream = maintenance->stream;
	size_t size = tasks->count * sizeof(int64);
	int64 *ids = memcpy(palloc(size), tasks->subjects, size);
	int empty = keep_empty(stream, ids, series_ids_sort(ids, tasks->count));
	TableScan *dictionary = dictionary_open(stream, RowExclusiveLock, NULL);
	int busy_count = 0;
	int count = 0;

	for (int i = 0; i < empty; i++)
	{
		if (lock_series(dictionary, ids[i]))
			ids[count++] = ids[i];
		else
			busy[busy_count++] = ids[i];
	}
	if (count > 0 && !lock_out_batches(maintenance->relid))
	{
		memcpy(busy + busy_count, ids, count * sizeof(int64));
		busy_count = series_ids_sort(busy, busy_count + count);
	}
	else if (count > 0)
	{
		/*
		 * Writers may have committed before we had the locks.  The scan keeps
		 * its snapshot, so it leaves the rows of those that came after.
		 */
		count = keep_empty(stream, ids, count);
		for (int i = 0; i < count; i++)
			for (bool found = dictionary_seek(dictionary, ids[i]); found;
				 found = storage_next(dictionary))
				storage_delete(dictionary->table, &dictionary->tid);

		/* This tells batches to look again for the series that they remember.
		 */
		maintenance->state.generation++;
	}
	storage_finish(dictionary);
	return busy_count;
}

/* Work through some tasks, and return how many have to stay in the queue. */
static int
forget_step(Maintenance *maintenance, MaintenanceTasks *tasks)
{
	int64 *busy = palloc(tasks->count * sizeof(int64));
	int busy_count = forget_empty(maintenance, tasks, busy);
	int all = tasks->count;

	tasks->count = 0;
	for (int i = 0; i < all; i++)
		if (!series_ids_contain(busy, busy_count, tasks->subjects[i]))
			tasks->rows[tasks->count++] = tasks->rows[i];
	maintenance_queue_delete(maintenance->stream, tasks);
	maintenance->worked |= tasks->count > 0;
	return all - tasks->count;
}

/* These tasks have done their work by being written. */
static bool
drop_corrections(Maintenance *maintenance)
{
	MaintenanceTasks tasks = maintenance_queue_read(
		maintenance->stream, TASK_CORRECTED, 0, SERIES_PER_STEP);

	maintenance_queue_delete(maintenance->stream, &tasks);
	return tasks.count == SERIES_PER_STEP;
}

void
forget_series(Maintenance *maintenance)
{
	bool more = true;
	int put_off = 0;

	while (more && maintenance_begin(maintenance))
	{
		MaintenanceTasks tasks = maintenance_queue_read(
			maintenance->stream, TASK_SERIES, put_off, SERIES_PER_STEP);

		more = tasks.count > 0 &&
			   (maintenance->thorough ||
				maintenance->state.retry_at <= GetCurrentTimestamp());
		if (more)
			put_off += forget_step(maintenance, &tasks);
		else if (put_off > 0)
			maintenance->state.retry_at = GetCurrentTimestamp() + RETRY_DELAY;
		more |= drop_corrections(maintenance);
		maintenance_commit(maintenance);
	}
}
