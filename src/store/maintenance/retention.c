/*
 * retention.c
 *	  Dropping samples past the retention, and series that have none left.
 */
#include "postgres.h"

#include "utils/fmgrprotos.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "store/maintenance/maintenance.h"
#include "store/samples/runs.h"
#include "store/samples/sample_locks.h"
#include "store/samples/staging.h"
#include "store/series/dictionary.h"

/* Samples outlive the retention by this share of it, or a day, at most. */
#define GRACE_SHARE 16

/* Further back than this, the time would be out of range. */
#define LONGEST_RETENTION_DAYS (6000 * DAYS_PER_YEAR)

/* A chunk that is looked at or dropped whole counts as this many samples. */
#define CHUNK_COST 100

/* Consumers wait while series are forgotten, so few go at a time. */
#define SERIES_PER_STEP 4096
#define SERIES_LOCK_TRIES 100

Expiry
expiry_now(const Stream *stream, bool exact)
{
	Interval *retention = stream->settings.retention;
	TimestampTz now = GetCurrentTimestamp();
	CrTime cutoff;
	int64 grace;

	if (retention == NULL ||
		(double) retention->month * DAYS_PER_YEAR / MONTHS_PER_YEAR +
				retention->day + (double) retention->time / USECS_PER_DAY >
			LONGEST_RETENTION_DAYS)
		return (Expiry){CR_TIME_MIN, CR_TIME_MIN, CR_TIME_MIN};

	cutoff = DatumGetTimestampTz(
		DirectFunctionCall2(timestamptz_mi_interval, TimestampTzGetDatum(now),
							IntervalPGetDatum(retention)));
	cutoff = Min(cutoff, now);
	grace = exact ? 0 : Min((now - cutoff) / GRACE_SHARE, USECS_PER_DAY);
	return (Expiry){cutoff, cutoff - grace / 2, cutoff - grace};
}

/* Drop a chunk's expired samples; return the time of the first that is left. */
static CrTime
trim_chunk(Chunks *chunks, Chunk *chunk, CrTime cutoff)
{
	CrSample *samples;
	size_t count;

	if (!chunk_delete(chunks, chunk))
		elog(ERROR, "a chunk was deleted concurrently");
	if (chunk->last_time < cutoff)
		return DT_NOEND;
	samples = chunk_decode(chunk, chunks->kind, cutoff, &count);
	cr_require(count > 0, "a chunk ends before its time");
	chunk_insert(chunks, chunk->series, samples, count);
	return samples[0].time;
}

/* Go on through the oldest chunks of every series. */
static void
sweep_step(Maintenance *maintenance)
{
	MemoryContext scratch = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate expiry", ALLOCSET_DEFAULT_SIZES);
	MaintenanceState *state = &maintenance->state;
	Chunks *chunks = maintenance_open_chunks(maintenance);
	TableScan *scan = chunks_scan(chunks, state->sweep_from);
	CrBuffer emptied = {0};
	int64 last_emptied = -1;
	int64 work = 0;

	while (state->sweep_from != NO_SWEEP &&
		   !maintenance_step_is_full(maintenance, chunks, work))
	{
		MemoryContext caller;
		CrTime first_time;
		Chunk *chunk;

		if (!storage_next(scan))
		{
			state->sweep_from = NO_SWEEP;
			break;
		}
		caller = MemoryContextSwitchTo(scratch);
		chunk = chunk_from_row(scan);
		first_time = chunk->first_time;
		if (first_time < maintenance->expiry.worthwhile)
			first_time = trim_chunk(chunks, chunk, maintenance->expiry.cutoff);
		MemoryContextSwitchTo(caller);

		work += CHUNK_COST;
		state->sweep_from = chunk->series;
		if (first_time != DT_NOEND)
		{
			/* The series' other chunks are later. */
			work += first_time != chunk->first_time ? chunk->samples : 0;
			state->oldest = Min(state->oldest, first_time);
			state->sweep_from =
				chunk->series == PG_INT64_MAX ? NO_SWEEP : chunk->series + 1;
			storage_rescan(scan, &(Datum){Int64GetDatum(state->sweep_from)},
						   ForwardScanDirection);
		}
		else if (chunk->series != last_emptied)
		{
			last_emptied = chunk->series;
			cr_write_bytes(&emptied, &last_emptied, sizeof(int64));
		}
		MemoryContextReset(scratch);
	}
	storage_end_scan(scan);
	maintenance_close_chunks(maintenance, chunks);
	maintenance_queue_add(maintenance->stream, TASK_SERIES,
						  (int64 *) emptied.data,
						  (int) (emptied.size / sizeof(int64)));
}

/* Finish the sweep that is under way, and make one more if it is due. */
void
expire_chunks(Maintenance *maintenance)
{
	MaintenanceState *state = &maintenance->state;
	bool started = false;
	bool sweeping = true;

	while (sweeping && maintenance_begin(maintenance))
	{
		if (!started && state->sweep_from == NO_SWEEP &&
			state->oldest < maintenance->expiry.due)
		{
			started = true;
			state->sweep_from = 0;
			state->oldest = DT_NOEND;
		}
		sweeping = state->sweep_from != NO_SWEEP;
		if (sweeping)
		{
			sweep_step(maintenance);
			maintenance->worked = true;
		}
		maintenance_commit(maintenance);
	}
}

typedef struct Census
{
	PageQuery query;
	bool *alive;
} Census;

static void
note_alive(void *arg, TableScan *scan, SamplePage *page)
{
	Census *census = arg;
	int wanted;

	for (int i = 0; (wanted = page_query_match(&census->query, page, &i)) >= 0;
		 i++)
		census->alive[wanted] = true;
}

/* Keep those of the rising ids that have no sample now; return how many. */
static int
keep_empty(const Stream *stream, int64 *ids, int count)
{
	Chunks *chunks = chunks_open(stream, AccessShareLock, NULL);
	Table *staging = storage_open(&staging_table, stream->id, AccessShareLock);
	Table *pages = storage_open(&pages_table, stream->id, AccessShareLock);
	Census census = {
		{ids, count, CR_TIME_MIN, CR_TIME_MAX, note_alive, &census},
		palloc0(count * sizeof(bool))};
	int kept = 0;

	page_query_run(&census.query, staging, chunks->snapshot);
	runs_query(stream, pages, chunks->snapshot, &census.query);
	for (int i = 0; i < count; i++)
		if (!census.alive[i] && chunk_from(chunks, ids[i], CR_TIME_MIN) == NULL)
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
