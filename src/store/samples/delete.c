/*
 * delete.c
 *	  Deleting samples, wherever they are.
 *
 * A deletion holds LOCK_CHUNKS to the end of its transaction, so only seals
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
 */
#include "postgres.h"

#include "access/xact.h"
#include "lib/ilist.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "store/samples/chunks.h"
#include "store/samples/delete.h"
#include "store/samples/last_time.h"
#include "store/samples/maintenance_state.h"
#include "store/samples/recheck.h"
#include "store/samples/runs.h"
#include "store/samples/sample_locks.h"
#include "store/samples/staging.h"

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

	/* During a pass. */
	BufferedSeries *doomed;
	PageQuery query;
	bool staging;
	int64 *later_runs;
	int later_count;
};

/* A statement can have several deletions, and so can the functions it calls. */
static dlist_head open_deletions = DLIST_STATIC_INIT(open_deletions);

/* The latest of this backend's transactions that has deleted samples. */
static FullTransactionId deleting_transaction;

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

bool
sample_delete_is_uncommitted(void)
{
	return FullTransactionIdIsValid(deleting_transaction) &&
		   FullTransactionIdEquals(deleting_transaction,
								   GetTopFullTransactionIdIfAny());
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

static bool
has_any_within(const BufferedSeries *doomed, CrTime since, CrTime until)
{
	size_t at = cr_samples_earlier(doomed->samples, doomed->count, since);

	return at < doomed->count && doomed->samples[at].time <= until;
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
find_survivors(SampleDelete *deletion, const SamplePage *page)
{
	CrBuffer *survivors = NULL;
	int wanted;

	for (int i = 0;
		 (wanted = page_query_match(&deletion->query, page, &i)) >= 0; i++)
	{
		const BufferedSeries *doomed = &deletion->doomed[wanted];
		Fragment fragment = page_fragment(page, i);
		CrBuffer samples = {0};
		size_t count;
		size_t kept;

		if (!has_any_within(doomed, page->first_time, page->last_time))
			continue;
		fragment_decode(&fragment, deletion->stream->kind, &samples);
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
rewrite_page(SampleDelete *deletion, Table *table, const SamplePage *page,
			 const CrBuffer *survivors)
{
	PageWriter *writer = page_writer_begin(
		table, page->group, deletion->stream->kind, deletion->staging);

	for (int i = 0; i < page->count; i++)
	{
		Fragment fragment = page_fragment(page, i);

		if (survivors[i].data == NULL)
			page_writer_copy(writer, &fragment);
		else
			page_writer_add(writer, fragment.series,
							(CrSample *) survivors[i].data,
							survivors[i].size / sizeof(CrSample));
	}
	page_writer_end(writer);
}

static bool
is_inserted_later(const SampleDelete *deletion, const SamplePage *page)
{
	for (int i = 0; !deletion->staging && i < deletion->later_count; i++)
		if (deletion->later_runs[i] == page->group)
			return true;
	return false;
}

static void
delete_from_page(void *arg, TableScan *scan, SamplePage *page)
{
	SampleDelete *deletion = arg;
	MemoryContext caller = MemoryContextSwitchTo(deletion->scratch);
	CrBuffer *survivors = is_inserted_later(deletion, page)
							  ? NULL
							  : find_survivors(deletion, page);

	if (survivors != NULL)
	{
		if (storage_try_delete(scan->table, &scan->tid, true))
			rewrite_page(deletion, scan->table, page, survivors);
		else
			row_has_moved();
	}
	MemoryContextSwitchTo(caller);
	MemoryContextReset(deletion->scratch);
}

static void
delete_from_pages(SampleDelete *deletion, bool staging)
{
	const Stream *stream = deletion->stream;
	Table *table = storage_open(staging ? &staging_table : &pages_table,
								stream->id, RowExclusiveLock);

	deletion->staging = staging;
	PushActiveSnapshot(GetTransactionSnapshot());
	if (staging)
		page_query_run(&deletion->query, table, GetActiveSnapshot());
	else
		runs_query(stream, table, GetActiveSnapshot(), &deletion->query);
	PopActiveSnapshot();
	storage_close(table);
}

static void
delete_from_chunk(Chunks *chunks, Chunk *chunk, const BufferedSeries *doomed)
{
	size_t count;
	CrSample *samples = chunk_decode(chunk, chunks->kind, CR_TIME_MIN, &count);
	size_t kept = subtract(samples, count, doomed);

	if (kept < count)
	{
		if (!chunk_delete(chunks, chunk))
			row_has_moved();
		else if (kept > 0)
			chunk_insert(chunks, chunk->series, samples, kept);
	}
	pfree(samples);
}

static void
delete_from_chunks(SampleDelete *deletion)
{
	const Stream *stream = deletion->stream;
	Chunks *chunks =
		chunks_open(stream, RowExclusiveLock, GetTransactionSnapshot());
	MemoryContext caller = MemoryContextSwitchTo(deletion->scratch);
	int64 added;

	for (int i = 0; i < deletion->query.id_count; i++)
	{
		const BufferedSeries *doomed = &deletion->doomed[i];
		List *found =
			chunks_find(chunks, doomed->id, doomed->samples[0].time,
						doomed->samples[doomed->count - 1].time, false);
		ListCell *cell;

		foreach (cell, found)
		{
			Chunk *chunk = lfirst(cell);

			if (has_any_within(doomed, chunk->first_time, chunk->last_time))
				delete_from_chunk(chunks, chunk, doomed);
		}
		MemoryContextReset(deletion->scratch);
	}
	MemoryContextSwitchTo(caller);
	added = chunks->samples_added;
	chunks_close(chunks);

	if (added != 0)
	{
		MaintenanceState state = maintenance_state_read(stream, NULL);

		state.samples += added;
		maintenance_state_write(stream, &state);
	}
}

static void
delete_buffer(SampleDelete *deletion)
{
	MemoryContext caller = MemoryContextSwitchTo(deletion->memory);
	PageQuery *query = &deletion->query;
	int64 *ids;
	int count;

	deletion->doomed = sample_buffer_sort(deletion->buffer, &count);
	ids = palloc(count * sizeof(int64));
	*query = (PageQuery){
		ids, count, CR_TIME_MAX, CR_TIME_MIN, delete_from_page, deletion};
	for (int i = 0; i < count; i++)
	{
		const BufferedSeries *doomed = &deletion->doomed[i];

		ids[i] = doomed->id;
		query->since = Min(query->since, doomed->samples[0].time);
		query->until =
			Max(query->until, doomed->samples[doomed->count - 1].time);
	}

	CommandCounterIncrement();
	deletion->later_runs = runs_written_since(
		deletion->stream, deletion->snapshot->curcid, &deletion->later_count);
	delete_from_pages(deletion, true);
	delete_from_pages(deletion, false);
	delete_from_chunks(deletion);
	maintenance_queue_add(deletion->stream, TASK_SERIES, ids, count);
	last_time_note_deletion(deletion->stream, query->until);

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

	sample_lock(deletion->stream->relid, LOCK_CHUNKS, ExclusiveLock, true);
	deleting_transaction = GetTopFullTransactionId();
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
	MemoryContextDelete(deletion->home);
}
