/*
 * delete.c
 *	  Deleting samples, wherever they are.
 *
 * An eraser holds LOCK_CHUNKS to the end of its transaction, so only seals move
 * samples beside it.  It follows them: first staging, then with a new snapshot
 * the layers, where a seal that got to a row first has put its samples.
 *
 * A transaction that keeps its snapshot cannot follow, as it would go on seeing
 * the old rows.  It fails as an UPDATE would.
 *
 * A statement may also insert, by itself or through triggers and functions, and
 * a corrected sample can equal a doomed one.  Those are in layers of their own
 * until the commit, and the eraser leaves such layers alone.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "store/maintenance/state.h"
#include "store/samples/chunks.h"
#include "store/samples/reader.h"
#include "store/samples/runs.h"
#include "store/samples/sample_locks.h"
#include "store/samples/staging.h"

struct Eraser
{
	const Stream *stream;
	CommandId command; /* of the statement that deletes */
	Pile *pile;
	MemoryContext memory;  /* of one pass */
	MemoryContext scratch; /* of one row */

	/* During a pass. */
	PileSeries *doomed;
	PackQuery query;
	bool staging;
	int64 *later_layers;
	int later_count;
};

Eraser *
eraser_begin(const Stream *stream)
{
	Eraser *eraser = palloc0(sizeof(Eraser));

	eraser->stream = stream;
	eraser->command = GetActiveSnapshot()->curcid;
	eraser->pile = pile_create();
	eraser->memory = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate eraser", ALLOCSET_DEFAULT_SIZES);
	eraser->scratch =
		AllocSetContextCreate(CurrentMemoryContext, "counter_rate erased row",
							  ALLOCSET_DEFAULT_SIZES);
	return eraser;
}

/* Remove the doomed from some samples; return how many are left. */
static size_t
subtract(CrSample *samples, size_t count, const PileSeries *doomed)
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
has_any_within(const PileSeries *doomed, CrTime since, CrTime until)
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
 * For each piece of a pack that loses samples, what it has left; for the
 * others, NULL data.  Return NULL if there are none of the former.
 */
static CrBuffer *
find_survivors(Eraser *eraser, const Pack *pack)
{
	CrBuffer *survivors = NULL;
	int wanted;

	for (int i = 0; (wanted = pack_query_match(&eraser->query, pack, &i)) >= 0;
		 i++)
	{
		const PileSeries *doomed = &eraser->doomed[wanted];
		Piece piece = pack_piece(pack, i);
		CrBuffer samples = {0};
		size_t count;
		size_t kept;

		if (!has_any_within(doomed, pack->first_time, pack->last_time))
			continue;
		piece_decode(&piece, eraser->stream->kind, &samples);
		count = samples.size / sizeof(CrSample);
		kept = subtract((CrSample *) samples.data, count, doomed);
		if (kept == count)
			continue;
		if (survivors == NULL)
			survivors = palloc0(pack->count * sizeof(CrBuffer));
		samples.size = kept * sizeof(CrSample);
		survivors[i] = samples;
	}
	return survivors;
}

static void
rewrite_pack(Eraser *eraser, Table *table, const Pack *pack,
			 const CrBuffer *survivors)
{
	PackWriter *writer = pack_writer_begin(
		table, pack->group, eraser->stream->kind, eraser->staging);

	for (int i = 0; i < pack->count; i++)
	{
		Piece piece = pack_piece(pack, i);

		if (survivors[i].data == NULL)
			pack_writer_copy(writer, &piece);
		else
			pack_writer_add(writer, piece.series,
							(CrSample *) survivors[i].data,
							survivors[i].size / sizeof(CrSample));
	}
	pack_writer_end(writer);
}

static bool
is_inserted_later(const Eraser *eraser, const Pack *pack)
{
	for (int i = 0; !eraser->staging && i < eraser->later_count; i++)
		if (eraser->later_layers[i] == pack->group)
			return true;
	return false;
}

static void
erase_from_pack(void *arg, TableScan *scan, Pack *pack)
{
	Eraser *eraser = arg;
	MemoryContext caller = MemoryContextSwitchTo(eraser->scratch);
	CrBuffer *survivors =
		is_inserted_later(eraser, pack) ? NULL : find_survivors(eraser, pack);

	if (survivors != NULL)
	{
		if (storage_try_delete(scan->table, &scan->tid, true))
			rewrite_pack(eraser, scan->table, pack, survivors);
		else
			row_has_moved();
	}
	MemoryContextSwitchTo(caller);
	MemoryContextReset(eraser->scratch);
}

static void
erase_from_packs(Eraser *eraser, bool staging)
{
	const Stream *stream = eraser->stream;
	Table *table = storage_open(staging ? &staging_table : &packs_table,
								stream->id, RowExclusiveLock);

	eraser->staging = staging;
	PushActiveSnapshot(GetTransactionSnapshot());
	if (staging)
		pack_query_run(&eraser->query, table, GetActiveSnapshot());
	else
		layers_query(stream, table, GetActiveSnapshot(), &eraser->query);
	PopActiveSnapshot();
	storage_close(table);
}

static void
erase_from_chunk(Chunks *chunks, Chunk *chunk, const PileSeries *doomed)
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
erase_from_chunks(Eraser *eraser)
{
	const Stream *stream = eraser->stream;
	Chunks *chunks =
		chunks_open(stream, RowExclusiveLock, GetTransactionSnapshot());
	MemoryContext caller = MemoryContextSwitchTo(eraser->scratch);
	int64 added;

	for (int i = 0; i < eraser->query.id_count; i++)
	{
		const PileSeries *doomed = &eraser->doomed[i];
		List *found =
			chunks_find(chunks, doomed->id, doomed->samples[0].time,
						doomed->samples[doomed->count - 1].time, false);
		ListCell *cell;

		foreach (cell, found)
		{
			Chunk *chunk = lfirst(cell);

			if (has_any_within(doomed, chunk->first_time, chunk->last_time))
				erase_from_chunk(chunks, chunk, doomed);
		}
		MemoryContextReset(eraser->scratch);
	}
	MemoryContextSwitchTo(caller);
	added = chunks->samples_added;
	chunks_close(chunks);

	if (added != 0)
	{
		Ledger ledger = ledger_read(stream, NULL);

		ledger.samples += added;
		ledger_write(stream, &ledger);
	}
}

static void
erase_pile(Eraser *eraser)
{
	MemoryContext caller = MemoryContextSwitchTo(eraser->memory);
	PackQuery *query = &eraser->query;
	int64 *ids;
	int count;

	eraser->doomed = pile_sort(eraser->pile, &count);
	ids = palloc(count * sizeof(int64));
	*query = (PackQuery){ids,		  count,		   CR_TIME_MAX,
						 CR_TIME_MIN, erase_from_pack, eraser};
	for (int i = 0; i < count; i++)
	{
		const PileSeries *doomed = &eraser->doomed[i];

		ids[i] = doomed->id;
		query->since = Min(query->since, doomed->samples[0].time);
		query->until =
			Max(query->until, doomed->samples[doomed->count - 1].time);
	}

	sample_lock(eraser->stream->relid, LOCK_CHUNKS, ExclusiveLock, true);
	CommandCounterIncrement();
	eraser->later_layers = layers_written_since(eraser->stream, eraser->command,
												&eraser->later_count);
	erase_from_packs(eraser, true);
	erase_from_packs(eraser, false);
	erase_from_chunks(eraser);
	chores_add(eraser->stream, CHORE_SERIES, ids, count);

	pile_clear(eraser->pile);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(eraser->memory);
}

void
eraser_add(Eraser *eraser, int64 series_id, const CrSample *samples,
		   size_t count)
{
	pile_add(eraser->pile, pile_series(eraser->pile, series_id), samples,
			 count);
	if (pile_size(eraser->pile) >= PILE_FULL)
		erase_pile(eraser);
}

void
eraser_end(Eraser *eraser)
{
	if (pile_size(eraser->pile) > 0)
		erase_pile(eraser);
	pile_free(eraser->pile);
	MemoryContextDelete(eraser->memory);
	MemoryContextDelete(eraser->scratch);
	pfree(eraser);
}
