/*
 * bucket_sums.c
 *	  The sum of several series' figures for each bucket, in bounded memory.
 *
 * Shares of one bucket whose stretches touch become one.  Series mostly cover
 * the same time, so most shares are absorbed as they come, by a walk along the
 * sorted front of an array.  The others are appended and sorted in when the
 * array is full, and what outgrows work_mem goes to the server's sort.
 */
#include "postgres.h"

#include "catalog/pg_operator_d.h"
#include "catalog/pg_type_d.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/tuplesort.h"

#include "glue/compat.h"
#include "query/bucket_sums.h"

struct Tally
{
	MemoryContext context;
	Share *shares;
	size_t count;
	size_t capacity;
	size_t sorted;	 /* how many at the front are in order */
	size_t position; /* of the walk along those, or of reading */

	Tuplesortstate *spill; /* of (bucket, from, the share's bytes), or NULL */
	TupleTableSlot *input;
	TupleTableSlot *output;

	bool reading;
	bool has_ahead;
	Share ahead; /* the first share that tally_next has not counted */
};

Tally *
tally_create(void)
{
	Tally *tally = palloc0(sizeof(Tally));
	TupleDesc desc = CreateTemplateTupleDesc(3);

	tally->context = CurrentMemoryContext;
	tally->capacity = 256;
	tally->shares = palloc(tally->capacity * sizeof(Share));
	TupleDescInitEntry(desc, 1, NULL, INT8OID, -1, 0);
	TupleDescInitEntry(desc, 2, NULL, INT8OID, -1, 0);
	TupleDescInitEntry(desc, 3, NULL, BYTEAOID, -1, 0);
	tally->input = MakeSingleTupleTableSlot(desc, &TTSOpsVirtual);
	tally->output = MakeSingleTupleTableSlot(desc, &TTSOpsMinimalTuple);
	return tally;
}

static int
compare_shares(const void *left, const void *right)
{
	const Share *a = left;
	const Share *b = right;

	if (a->bucket != b->bucket)
		return a->bucket < b->bucket ? -1 : 1;
	return (a->from > b->from) - (a->from < b->from);
}

static void
add_figures(Share *total, const Share *share)
{
	total->increase += share->increase;
	total->samples += share->samples;
	total->resets += share->resets;
	total->discarded += share->discarded;
	total->series += share->series;
	total->suspect += share->suspect;
}

/* Make two shares one, if one stretch can stand for both of theirs. */
static bool
absorb(Share *into, const Share *share)
{
	if (into->bucket != share->bucket)
		return false;
	if (into->from == NOTHING_COVERED)
		into->from = share->from;
	else if (share->from != NOTHING_COVERED)
	{
		if (share->from > into->to || share->to < into->from)
			return false;
		into->from = Min(into->from, share->from);
	}
	into->to = Max(into->to, share->to);
	add_figures(into, share);
	return true;
}

/*
 * Absorbing can move a stretch's start, so even the front is in order only by
 * bucket.  The server's qsort is quick on what is in order already.
 */
static void
compact(Tally *tally)
{
	size_t kept = 0;

	qsort(tally->shares, tally->count, sizeof(Share), compare_shares);
	for (size_t i = 0; i < tally->count; i++)
		if (kept == 0 || !absorb(&tally->shares[kept - 1], &tally->shares[i]))
			tally->shares[kept++] = tally->shares[i];
	tally->count = tally->sorted = kept;
	tally->position = 0;
}

static void
spill(Tally *tally)
{
	TupleTableSlot *slot = tally->input;
	bytea *bytes = palloc(VARHDRSZ + sizeof(Share));

	if (tally->spill == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(tally->context);

		tally->spill = tuplesort_begin_heap(
			slot->tts_tupleDescriptor, 2, (AttrNumber[]){1, 2},
			(Oid[]){Int8LessOperator, Int8LessOperator},
			(Oid[]){InvalidOid, InvalidOid}, (bool[]){false, false}, work_mem,
			NULL, TUPLESORT_NONE);
		MemoryContextSwitchTo(caller);
	}
	SET_VARSIZE(bytes, VARHDRSZ + sizeof(Share));
	for (size_t i = 0; i < tally->count; i++)
	{
		memcpy(VARDATA(bytes), &tally->shares[i], sizeof(Share));
		ExecClearTuple(slot);
		slot->tts_values[0] = Int64GetDatum(tally->shares[i].bucket);
		slot->tts_values[1] = Int64GetDatum(tally->shares[i].from);
		slot->tts_values[2] = PointerGetDatum(bytes);
		memset(slot->tts_isnull, false, 3);
		tuplesort_puttupleslot(tally->spill, ExecStoreVirtualTuple(slot));
	}
	pfree(bytes);
	tally->count = tally->sorted = tally->position = 0;
}

static void
make_room(Tally *tally)
{
	size_t doubled = 2 * tally->capacity * sizeof(Share);

	compact(tally);
	if (tally->count <= tally->capacity / 2)
		return;
	if (doubled > Min((size_t) work_mem * 1024, MaxAllocSize))
		spill(tally);
	else
	{
		tally->shares = repalloc(tally->shares, doubled);
		tally->capacity *= 2;
	}
}

/* Move to the first share of the front whose bucket is not before this one. */
static void
seek(Tally *tally, CrTime bucket)
{
	const Share *shares = tally->shares;
	size_t low = tally->position;
	size_t high = tally->sorted;

	if (low < high && shares[low].bucket < bucket &&
		(low + 1 == high || shares[low + 1].bucket >= bucket))
	{
		tally->position++;
		return;
	}
	for (low = 0; low < high;)
	{
		size_t middle = low + (high - low) / 2;

		if (shares[middle].bucket < bucket)
			low = middle + 1;
		else
			high = middle;
	}
	tally->position = low;
}

void
tally_add(Tally *tally, const Share *share)
{
	if (tally->count == tally->capacity)
		make_room(tally);
	seek(tally, share->bucket);
	if (tally->position < tally->sorted &&
		absorb(&tally->shares[tally->position], share))
		return;
	if (tally->position == tally->count)
		tally->sorted++;
	tally->shares[tally->count++] = *share;
}

static bool
read_share(Tally *tally, Share *share)
{
	bool isnull;

	if (tally->spill == NULL)
	{
		if (tally->position == tally->count)
			return false;
		*share = tally->shares[tally->position++];
		return true;
	}
	if (!tuplesort_gettupleslot(tally->spill, true, false, tally->output, NULL))
		return false;
	memcpy(
		share,
		VARDATA_ANY(DatumGetPointer(slot_getattr(tally->output, 3, &isnull))),
		sizeof(Share));
	return true;
}

static void
begin_reading(Tally *tally)
{
	compact(tally);
	if (tally->spill != NULL)
	{
		spill(tally);
		tuplesort_performsort(tally->spill);
	}
	tally->reading = true;
	tally->has_ahead = read_share(tally, &tally->ahead);
}

static void
end_reading(Tally *tally)
{
	if (tally->spill != NULL)
		tuplesort_end(tally->spill);
	tally->spill = NULL;
	tally->count = tally->sorted = tally->position = 0;
	tally->reading = false;
}

bool
tally_next(Tally *tally, Share *total, uint64 *covered)
{
	const Share *share = &tally->ahead;

	if (!tally->reading)
		begin_reading(tally);
	if (!tally->has_ahead)
	{
		end_reading(tally);
		return false;
	}

	/* Stretches come by their starts; "to" is how far they have reached. */
	*total = (Share){share->bucket, NOTHING_COVERED, NOTHING_COVERED};
	*covered = 0;
	do
	{
		add_figures(total, share);
		if (share->to > total->to)
		{
			*covered +=
				(uint64) share->to - (uint64) Max(share->from, total->to);
			total->to = share->to;
		}
		tally->has_ahead = read_share(tally, &tally->ahead);
	} while (tally->has_ahead && share->bucket == total->bucket);
	return true;
}
