/*
 * delete.c
 *	  Deleting samples, wherever they are.
 *
 * A deletion holds LOCK_RUNS to the end of its transaction, so only seals
 * move samples beside it.  It follows them: first staging, then with a new
 * snapshot the runs, where a seal that got to a row first has put its samples.
 *
 * A transaction that keeps its snapshot cannot follow, as it would go on seeing
 * the old rows.  It fails as an UPDATE would.
 *
 * It takes that lock with its first sample.  From then on no other transaction
 * can delete, so recheck.c can tell at once whether a sample is ours to count.
 *
 * A statement may also insert, by itself or through triggers and functions, and
 * a corrected sample can equal a doomed one.  Those are in runs of their own
 * until the commit, and the deletion leaves such runs alone.
 *
 * Rows of version 1 that may have doomed samples are converted first.
 */
#include "postgres.h"

#include "access/xact.h"
#include "lib/ilist.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "store/samples/delete.h"
#include "store/samples/last_time.h"
#include "store/samples/maintenance_state.h"
#include "store/samples/omission_delete.h"
#include "store/samples/page_query.h"
#include "store/samples/recheck.h"
#include "store/samples/runs.h"
#include "store/samples/sample_locks.h"
#include "store/samples/staging.h"
#include "store/series/series_find.h"
#include "store/version1/convert.h"

struct SampleDelete
{
	dlist_node node; /* in open_deletions */
	Oid relid;
	const Stream *stream;
	Snapshot snapshot; /* of the statement that deletes */
	SubTransactionId subtransaction;
	MemoryContext home; /* lasts as long as the deletion */
	MemoryContextCallback at_end;
	Recheck *recheck; /* NULL if there is no need */
	bool ready;		  /* the lock is held, and the recheck is up to date */
	SampleBuffer *buffer;
	MemoryContext memory;  /* of one pass */
	MemoryContext scratch; /* of one row */
	int64 omitted;		   /* samples that the deleted omissions stood for */

	/* During a pass. */
	PageQuery query;
	const BufferedSeries **doomed; /* for each of the query's keys */
	int64 rewritten;			   /* rows */
};

/* A statement can have several deletions, and so can the functions it calls. */
static dlist_head open_deletions = DLIST_STATIC_INIT(open_deletions);

static void
unlist(void *arg)
{
	dlist_delete(&((SampleDelete *) arg)->node);
}

SampleDelete *
sample_delete_begin(const Stream *stream, Snapshot snapshot)
{
	MemoryContext home = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate deletion", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(home);
	SampleDelete *deletion = palloc0(sizeof(SampleDelete));

	deletion->relid = stream->relid;
	deletion->stream = stream;
	deletion->snapshot = snapshot;
	deletion->subtransaction = GetCurrentSubTransactionId();
	deletion->home = home;
	deletion->at_end = (MemoryContextCallback){unlist, deletion};
	dlist_push_head(&open_deletions, &deletion->node);
	MemoryContextRegisterResetCallback(home, &deletion->at_end);
	deletion->buffer = sample_buffer_create();
	deletion->memory = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate delete", ALLOCSET_DEFAULT_SIZES);
	deletion->scratch =
		AllocSetContextCreate(CurrentMemoryContext, "counter_rate deleted row",
							  ALLOCSET_DEFAULT_SIZES);
	MemoryContextSwitchTo(caller);
	return deletion;
}

/* Remove the doomed from some samples; return how many are left. */
static size_t
subtract(CrSample *samples, size_t count, const BufferedSeries *doomed)
{
	size_t at =
		cr_samples_earlier(doomed->samples, doomed->count, samples->time);
	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
	{
		while (at < doomed->count &&
			   cr_sample_before(doomed->samples[at], samples[i]))
			at++;
		if (at == doomed->count ||
			!cr_sample_equal(doomed->samples[at], samples[i]))
			samples[kept++] = samples[i];
	}
	return kept;
}

static void
row_has_moved(void)
{
	if (IsolationUsesXactSnapshot())
		ereport(ERROR,
				(errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				 errmsg("could not serialize access due to concurrent update"),
				 errdetail("Samples to be deleted have been sealed, compacted "
						   "or deleted since the transaction began."),
				 errhint("Retry the transaction, or use READ COMMITTED.")));
}

/*
 * For each fragment of a sample page that loses samples, what it has left; for
 * the others, NULL data.  Return NULL if there are none of the former.
 */
static CrBuffer *
find_survivors(SampleDelete *deletion, const PageRow *row,
			   const CrSamplePage *page)
{
	CrBuffer *survivors = NULL;
	size_t i = 0;

	for (int at = 0; page_query_match(&deletion->query, page, &i, &at); i++)
	{
		const BufferedSeries *doomed = deletion->doomed[at];
		CrBuffer samples = {0};
		size_t count;
		size_t kept;

		if (!cr_samples_any_within(doomed->samples, doomed->count,
								   row->first_time, row->last_time))
			continue;
		page_decode(page, i, deletion->stream->kind, &samples);
		count = samples.size / sizeof(CrSample);
		kept = subtract((CrSample *) samples.data, count, doomed);
		if (kept == count)
			continue;
		if (survivors == NULL)
			survivors = palloc0(page->count * sizeof(CrBuffer));
		samples.size = kept * sizeof(CrSample);
		survivors[i] = samples;
	}
	return survivors;
}

static void
rewrite_page(Table *table, int64 group, CrKind kind, const CrSamplePage *page,
			 const CrBuffer *survivors)
{
	CrBuffer untouched = {0};
	PageWriter writer;

	page_writer_begin(&writer, table, group, kind);
	for (size_t i = 0; i < page->count; i++)
	{
		const CrBuffer *samples =
			survivors[i].data ? &survivors[i] : &untouched;

		untouched.size = 0;
		if (samples == &untouched)
			page_decode(page, i, kind, &untouched);
		cr_page_writer_add(writer.pages, cr_sample_page_key(page, i),
						   (CrSample *) samples->data,
						   samples->size / sizeof(CrSample));
	}
	page_writer_end(&writer);
}

static void
delete_from_page(void *arg, TableScan *scan, const PageRow *row)
{
	SampleDelete *deletion = arg;
	MemoryContext caller = MemoryContextSwitchTo(deletion->scratch);
	CrBuffer *survivors;
	CrSamplePage page;

	page_open(row, &page);
	survivors = find_survivors(deletion, row, &page);
	if (survivors != NULL)
	{
		if (storage_try_delete(scan->table, &scan->tid, true))
			rewrite_page(scan->table, row->group, deletion->stream->kind, &page,
						 survivors);
		else
			row_has_moved();
		deletion->rewritten++;
	}
	MemoryContextSwitchTo(caller);
	MemoryContextReset(deletion->scratch);
}

static void
delete_from_staging(SampleDelete *deletion)
{
	Table *table =
		storage_open(&staging_table, deletion->stream->id, RowExclusiveLock);

	page_query_staging(&deletion->query, table, GetTransactionSnapshot(),
					   false);
	storage_close(table);
}

static bool
is_inserted_later(const SampleDelete *deletion, TableScan *runs)
{
	return run_from_row(runs).written_at != RUN_MOVED &&
		   storage_written_since(runs, deletion->snapshot->curcid);
}

static void
delete_from_runs(SampleDelete *deletion)
{
	const Stream *stream = deletion->stream;
	const PageQuery *query = &deletion->query;
	TableScan *runs =
		runs_scan(stream, GetTransactionSnapshot(), day_of(query->since),
				  day_of(query->until), ForwardScanDirection);
	TableScan *pages =
		run_scan(storage_open(&pages_table, stream->id, RowExclusiveLock),
				 runs->snapshot, 0, 0);

	while (storage_next(runs))
	{
		SortedRun run = run_from_row(runs);
		int64 rewritten = deletion->rewritten;

		if (run.last_time >= query->since && run.first_time <= query->until &&
			!is_inserted_later(deletion, runs))
			page_query_run(query, pages, run.id);
		if (deletion->rewritten > rewritten)
			maintenance_queue_add(stream, TASK_RUN, &run.id, 1);
	}
	storage_finish(pages);
	storage_finish(runs);
}

/* This comes last, as it changes the query to that of the omissions' keys. */
static void
delete_omissions(SampleDelete *deletion, const DoomedOmissions *omissions)
{
	PageQuery *query = &deletion->query;

	if (omissions->count == 0)
		return;
	query->keys = omissions->keys;
	query->key_count = omissions->count;
	query->until = day_start(day_of(query->until) + 1) - 1;
	deletion->doomed = omissions->doomed;
	deletion->omitted += omissions->samples;
	CommandCounterIncrement();
	delete_from_runs(deletion);
}

/*
 * Set the query's keys to the series' numbers.  Return false if some series
 * have rows of version 1.
 */
static bool
find_numbers(SampleDelete *deletion, const BufferedSeries *series,
			 const PageQuery *by_id)
{
	int count;
	SeriesNumber *found =
		series_find_numbers(deletion->stream, GetTransactionSnapshot(),
							by_id->keys, by_id->key_count, &count);
	int64 *numbers = palloc(count * sizeof(int64));
	int kept = 0;

	deletion->doomed = palloc(count * sizeof(BufferedSeries *));
	for (int i = 0; i < count; i++)
		if (found[i].number != NO_NUMBER)
		{
			numbers[kept] = found[i].number;
			deletion->doomed[kept++] =
				&series[page_query_search(by_id, 0, found[i].id)];
		}
	deletion->query = (PageQuery){
		numbers, kept, by_id->since, by_id->until, delete_from_page, deletion};
	return kept == count;
}

static void
delete_buffer(SampleDelete *deletion)
{
	MemoryContext caller = MemoryContextSwitchTo(deletion->memory);
	const Stream *stream = deletion->stream;
	int count;
	BufferedSeries *series = sample_buffer_sort(deletion->buffer, &count);
	int64 *ids = palloc(count * sizeof(int64));
	PageQuery by_id = {ids, count, CR_TIME_MAX, CR_TIME_MIN};
	DoomedOmissions omissions;

	for (int i = 0; i < count; i++)
	{
		ids[i] = series[i].id;
		by_id.since = Min(by_id.since, series[i].samples[0].time);
		by_id.until =
			Max(by_id.until, series[i].samples[series[i].count - 1].time);
	}

	CommandCounterIncrement();
	if (!find_numbers(deletion, series, &by_id))
	{
		if (!convert_for_deletion(stream, &by_id))
			row_has_moved();
		(void) find_numbers(deletion, series, &by_id);
	}
	delete_from_staging(deletion);
	omissions = find_doomed_omissions(stream, deletion->snapshot,
									  &deletion->query, deletion->doomed);
	delete_from_runs(deletion);
	delete_omissions(deletion, &omissions);
	maintenance_queue_add(stream, TASK_SERIES, ids, count);
	last_time_note_deletion(stream, by_id.until);

	sample_buffer_clear(deletion->buffer);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(deletion->memory);
}

static void
end_recheck(SampleDelete *deletion)
{
	if (deletion->recheck != NULL)
		recheck_end(deletion->recheck);
	deletion->recheck = NULL;
}

/*
 * Become the one deletion of this stream that has samples pending.  The others
 * write theirs, unless a rollback of our subtransaction could undo that.
 */
static void
take_turn(SampleDelete *deletion)
{
	MemoryContext caller = MemoryContextSwitchTo(deletion->home);
	dlist_iter each;

	sample_lock(deletion->stream->relid, LOCK_RUNS, ExclusiveLock, true);
	recheck_note_deleting();
	dlist_foreach (each, &open_deletions)
	{
		SampleDelete *other = dlist_container(SampleDelete, node, each.cur);

		if (other->relid != deletion->relid)
			continue;
		other->ready = false;
		if (other->subtransaction == GetCurrentSubTransactionId() &&
			sample_buffer_size(other->buffer) > 0)
			delete_buffer(other);
	}
	end_recheck(deletion);
	deletion->recheck = recheck_begin(deletion->stream, deletion->snapshot);
	deletion->ready = true;
	MemoryContextSwitchTo(caller);
}

static void
doom(SampleDelete *deletion, int64 series_id, const CrSample *samples,
	 size_t count)
{
	sample_buffer_add(deletion->buffer,
					  sample_buffer_series(deletion->buffer, series_id),
					  samples, count);
	if (sample_buffer_size(deletion->buffer) >= SAMPLE_BUFFER_FULL)
		delete_buffer(deletion);
}

size_t
sample_delete_add(SampleDelete *deletion, int64 series_id,
				  const CrSample *samples, size_t count)
{
	size_t taken = 0;

	if (!deletion->ready)
		take_turn(deletion);
	if (deletion->recheck == NULL)
	{
		doom(deletion, series_id, samples, count);
		return count;
	}
	for (size_t i = 0; i < count; i++)
	{
		if (recheck_sample(deletion->recheck, series_id, samples[i]))
		{
			doom(deletion, series_id, &samples[i], 1);
			taken++;
		}
	}
	return taken;
}

void
sample_delete_end(SampleDelete *deletion)
{
	end_recheck(deletion);
	if (sample_buffer_size(deletion->buffer) > 0)
		delete_buffer(deletion);
	if (deletion->omitted > 0)
		ereport(NOTICE,
				(errmsg("the deleted rows also stood for " INT64_FORMAT
						" samples that downsampling had dropped",
						deletion->omitted),
				 errdetail("Those samples no longer count in any figure.")));
	MemoryContextDelete(deletion->home);
}
