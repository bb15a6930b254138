/*
 * forget.c
 *	  Removing series that have no samples left from the dictionary.
 *
 * A writer holds LOCK_SERIES only while it writes, as its transaction may stay
 * open for hours.  So with that lock held, the last look for a series' samples
 * is under a dirty snapshot, which shows those that are not yet committed.  A
 * series that has only such samples is looked at again later.
 */
#include "postgres.h"

#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "store/maintenance/forget.h"
#include "store/samples/extents.h"
#include "store/samples/sample_locks.h"
#include "store/samples/search.h"
#include "store/series/dictionary.h"
#include "store/series/series_find.h"

/* Writers wait while series are forgotten, so few go at a time. */
#define SERIES_PER_STEP 16384
#define SERIES_LOCK_TRIES 100

/* Some series, by rising number. */
typedef struct Candidates
{
	SeriesNumber *series;
	int count;
} Candidates;

/* Keep the series without a sample.  The others' ids go to "rest", if given. */
static void
keep_empty(const Stream *stream, Snapshot snapshot, Candidates *candidates,
		   CrBuffer *rest)
{
	int64 *numbers =
		series_numbers_alone(candidates->series, candidates->count);
	bool *found = samples_search_any((SampleSearch){stream, snapshot, numbers,
													candidates->count, DT_NOEND,
													DT_NOEND, .earlier = true});
	int kept = 0;

	for (int i = 0; i < candidates->count; i++)
	{
		if (!found[i])
			candidates->series[kept++] = candidates->series[i];
		else if (rest != NULL)
			cr_write_bytes(rest, &candidates->series[i].id, sizeof(int64));
	}
	candidates->count = kept;
}

/* Find a moment when no batch is writing. */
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

static void
remove_series(const Stream *stream, const Candidates *doomed)
{
	DictionaryScan *scan = dictionary_open(stream, RowExclusiveLock, NULL);
	CrSeriesPageWriter *writer = cr_series_page_writer_create();
	const CrSeriesPage *page = &scan->page;
	CrBuffer key = {0};

	for (int at = 0; at < doomed->count;)
	{
		int first = at;

		dictionary_start(scan, doomed->series[at].number);
		if (!dictionary_next_page(scan))
			break;
		for (size_t i = 0; i < page->count; i++)
		{
			if (at < doomed->count &&
				doomed->series[at].number == cr_series_page_number(page, i))
				at++;
			else
				dictionary_copy(scan, i, writer, &key);
		}
		cr_require(at > first, "a series page's numbers are out of order");
		storage_delete(scan->rows->table, &scan->rows->tid);
		dictionary_insert(stream, scan->rows->table, writer);
	}
	dictionary_close(scan);
}

/* Forget the empty ones.  Those that writers are in the way of go to "busy". */
static void
forget_empty(Maintenance *maintenance, Candidates *candidates, CrBuffer *busy)
{
	const Stream *stream = maintenance->stream;
	SnapshotData dirty;

	keep_empty(stream, GetActiveSnapshot(), candidates, NULL);
	if (candidates->count == 0)
		return;
	if (!lock_out_batches(maintenance->relid))
	{
		for (int i = 0; i < candidates->count; i++)
			cr_write_bytes(busy, &candidates->series[i].id, sizeof(int64));
		return;
	}
	InitDirtySnapshot(dirty);
	keep_empty(stream, &dirty, candidates, busy);
	if (candidates->count == 0)
		return;
	remove_series(stream, candidates);
	extents_forget(stream,
				   series_numbers_alone(candidates->series, candidates->count),
				   candidates->count, &maintenance->state.garbage);

	/* This tells batches to look again for the series that they remember. */
	maintenance->state.generation++;
	maintenance->forgot = true;
}

/* Work through some tasks, and return how many have to stay in the queue. */
static int
forget_step(Maintenance *maintenance, MaintenanceTasks *tasks)
{
	Candidates candidates;
	CrBuffer busy = {0};
	int all = tasks->count;
	int busy_count;

	candidates.series =
		series_find_numbers(maintenance->stream, GetActiveSnapshot(),
							tasks->subjects, tasks->count, &candidates.count);
	for (; candidates.count > 0 && candidates.series->number == NO_NUMBER;
		 candidates.count--)
		candidates.series++;
	cr_buffer_room(&busy, sizeof(int64));
	forget_empty(maintenance, &candidates, &busy);
	busy_count =
		series_ids_sort((int64 *) busy.data, (int) (busy.size / sizeof(int64)));

	tasks->count = 0;
	for (int i = 0; i < all; i++)
		if (!series_ids_contain((int64 *) busy.data, busy_count,
								tasks->subjects[i]))
			tasks->rows[tasks->count++] = tasks->rows[i];
	maintenance_queue_delete(maintenance->stream, tasks);
	maintenance->worked |= tasks->count > 0;
	return all - tasks->count;
}

void
forget_sweep_all(const Stream *stream)
{
	MaintenanceTasks tasks = maintenance_queue_read(stream, TASK_SWEEP, 0, 2);

	/* One that is under way goes on, or under steady expiry none would end. */
	maintenance_queue_keep(&tasks, 0);
	if (tasks.count == 0)
		maintenance_queue_add(stream, TASK_SWEEP, &(int64){0}, 1);
}

/*
 * Go on with the sweep that has come furthest.  Return false if there is none.
 */
static bool
sweep_step(Maintenance *maintenance)
{
	const Stream *stream = maintenance->stream;
	MaintenanceTasks tasks =
		maintenance_queue_read(stream, TASK_SWEEP, 0, ALL_TASKS);
	CrBuffer series = {0};
	CrBuffer busy = {0};
	bool more;
	int64 from = 0;

	if (tasks.count == 0)
		return false;
	for (int i = 0; i < tasks.count; i++)
		from = Max(from, tasks.subjects[i]);
	maintenance_queue_keep(&tasks, from);
	maintenance_queue_delete(stream, &tasks);

	more = series_numbers_list(stream, GetActiveSnapshot(), &from,
							   SERIES_PER_STEP, &series);

	forget_empty(maintenance,
				 &(Candidates){(SeriesNumber *) series.data,
							   (int) (series.size / sizeof(SeriesNumber))},
				 &busy);
	maintenance_queue_add(stream, TASK_SERIES, (int64 *) busy.data,
						  (int) (busy.size / sizeof(int64)));
	if (more)
		maintenance_queue_add(stream, TASK_SWEEP, &from, 1);
	maintenance->worked = true;
	return true;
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

bool
forgetting_is_due(const Stream *stream)
{
	return maintenance_queue_read(stream, TASK_SERIES, 0, 1).count > 0 ||
		   maintenance_queue_read(stream, TASK_SWEEP, 0, 1).count > 0;
}

void
forget_series(Maintenance *maintenance)
{
	bool more = true;
	int put_off = 0;

	while (more && maintenance_begin(maintenance))
	{
		more = sweep_step(maintenance);
		maintenance_commit(maintenance);
	}
	more = true;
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
