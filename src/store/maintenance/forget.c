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

/* Find a moment when no batch is between its write and its commit. */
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

/* Forget those of the series that are empty, unless writers are in the way. */
static bool
forget_empty(Maintenance *maintenance, int64 *ids, int count)
{
	TableScan *dictionary;

	count = keep_empty(maintenance->stream, ids, series_ids_sort(ids, count));
	if (count == 0)
		return true;
	if (!lock_out_batches(maintenance->relid))
		return false;
	count = keep_empty(maintenance->stream, ids, count);

	dictionary = dictionary_open(maintenance->stream, RowExclusiveLock, NULL);
	for (int i = 0; i < count; i++)
		for (bool found = dictionary_seek(dictionary, ids[i]); found;
			 found = storage_next(dictionary))
			storage_delete(dictionary->table, &dictionary->tid);
	storage_finish(dictionary);

	/* This tells batches to look again for the series that they remember. */
	maintenance->state.generation++;
	return true;
}

void
forget_series(Maintenance *maintenance)
{
	bool more = true;

	while (more && maintenance_begin(maintenance))
	{
		MaintenanceTasks tasks = maintenance_queue_read(
			maintenance->stream, TASK_SERIES, SERIES_PER_STEP);

		more = tasks.count > 0 &&
			   (maintenance->thorough ||
				maintenance->state.retry_at <= GetCurrentTimestamp());
		if (more && forget_empty(maintenance, tasks.subjects, tasks.count))
		{
			maintenance_queue_delete(maintenance->stream, &tasks);
			maintenance->worked = true;
		}
		else if (more)
		{
			maintenance->state.retry_at = GetCurrentTimestamp() + RETRY_DELAY;
			more = false;
		}
		maintenance_commit(maintenance);
	}
}
