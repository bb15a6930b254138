/*
 * recheck.c
 *	  Whether a sample that a DELETE has read is still there to be deleted.
 *
 * Another DELETE may commit after our statement has taken its snapshot.  As on
 * a plain table, we must then neither count nor return what that one removed,
 * or two corrections would each insert their version of a sample.
 *
 * Every deletion queues its series for maintenance, so the queue tells which
 * series to look at again.  A sample that is gone from one of them is passed
 * over.  One that is still there is ours, unless a deleting transaction has
 * also added to the series: samples have no identity, so it may be a new one
 * that equals the old, and we give up.
 *
 * Above READ COMMITTED only this transaction's own deletions are looked for.
 * Those of others make delete.c fail, when it finds their rows changed.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "store/samples/maintenance_state.h"
#include "store/samples/reader.h"
#include "store/samples/recheck.h"

struct Recheck
{
	MemoryContext memory;
	int64 *changed; /* rising ids of series that have lost samples */
	int changed_count;
	int64 *corrected; /* and of those that a deleting transaction added to */
	int corrected_count;
	List *found;	/* of Series */
	Reader *reader; /* of the changed series, as they are now */

	/* Where the last sample was looked for. */
	CrCursor *cursor;
	int64 series;
	const CrBlock *block;	 /* NULL past the end */
	const CrSample *samples; /* the block's, once they are needed */
	CrSample last;
};

/* The latest of this backend's transactions that has deleted samples. */
static FullTransactionId deleting_transaction;

void
recheck_note_deleting(void)
{
	deleting_transaction = GetTopFullTransactionId();
}

bool
recheck_is_deleting(void)
{
	return FullTransactionIdIsValid(deleting_transaction) &&
		   FullTransactionIdEquals(deleting_transaction,
								   GetTopFullTransactionIdIfAny());
}

Recheck *
recheck_begin(const Stream *stream, Snapshot snapshot)
{
	MemoryContext memory = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate recheck", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	Recheck *recheck = palloc0(sizeof(Recheck));
	bool others = !IsolationUsesXactSnapshot();

	recheck->memory = memory;
	recheck->changed = maintenance_queue_since(
		stream, TASK_SERIES, snapshot, true, others, &recheck->changed_count);
	if (recheck->changed_count == 0)
	{
		MemoryContextSwitchTo(caller);
		MemoryContextDelete(memory);
		return NULL;
	}
	recheck->corrected =
		maintenance_queue_since(stream, TASK_CORRECTED, snapshot, false, others,
								&recheck->corrected_count);
	snapshot = RegisterSnapshot(GetTransactionSnapshot());
	recheck->found =
		series_find(stream, snapshot,
					&(SeriesFilter){.ids = recheck->changed,
									.id_count = recheck->changed_count});
	recheck->reader = reader_begin(stream, snapshot, recheck->found,
								   CR_TIME_MIN, CR_TIME_MAX, false);
	UnregisterSnapshot(snapshot);
	MemoryContextSwitchTo(caller);
	return recheck;
}

static void
next_block(Recheck *recheck)
{
	recheck->block = cr_cursor_next(recheck->cursor);
	recheck->samples = NULL;
}

static bool
is_stored(Recheck *recheck, int64 series, CrSample sample)
{
	if (recheck->cursor == NULL || series != recheck->series ||
		cr_sample_before(sample, recheck->last))
	{
		const Series *found = series_with_id(recheck->found, series);

		if (found == NULL)
			return false;
		if (recheck->cursor != NULL)
			reader_release(recheck->reader, recheck->cursor);
		recheck->cursor = reader_open(recheck->reader, found);
		recheck->series = series;
		next_block(recheck);
	}
	recheck->last = sample;
	while (recheck->block && cr_sample_before(recheck->block->last, sample))
		next_block(recheck);
	if (recheck->block == NULL)
		return false;

	if (recheck->samples == NULL)
		recheck->samples = cr_cursor_samples(recheck->cursor);
	for (size_t i = cr_samples_earlier(recheck->samples, recheck->block->count,
									   sample.time);
		 i < recheck->block->count && recheck->samples[i].time == sample.time;
		 i++)
		if (cr_sample_equal(recheck->samples[i], sample))
			return true;
	return false;
}

bool
recheck_sample(Recheck *recheck, int64 series, CrSample sample)
{
	MemoryContext caller;
	bool stored;

	if (!series_ids_contain(recheck->changed, recheck->changed_count, series))
		return true;
	caller = MemoryContextSwitchTo(recheck->memory);
	stored = is_stored(recheck, series, sample);
	MemoryContextSwitchTo(caller);
	if (stored && series_ids_contain(recheck->corrected,
									 recheck->corrected_count, series))
		ereport(
			ERROR,
			(errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
			 errmsg("could not serialize access due to concurrent update"),
			 errdetail(
				 "Another transaction has deleted and inserted samples of the same series since the statement began."),
			 errhint("Retry the transaction.")));
	return stored;
}

void
recheck_end(Recheck *recheck)
{
	reader_end(recheck->reader);
	MemoryContextDelete(recheck->memory);
}
