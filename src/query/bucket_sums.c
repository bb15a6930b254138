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

struct BucketSums
{
	MemoryContext context;
	PartialSum *shares;
	size_t count;
	size_t capacity;
	size_t sorted;	 /* how many at the front are in order */
	size_t position; /* of the walk along those, or of reading */

	Tuplesortstate *spill; /* of (bucket, from, the share's bytes), or NULL */
	TupleTableSlot *input;
	TupleTableSlot *output;

	bool reading;
	bool has_ahead;
	PartialSum
		ahead; /* the first share that bucket_sums_next has not counted */
};

BucketSums *
bucket_sums_create(void)
{
	BucketSums *sums = palloc0(sizeof(BucketSums));
	TupleDesc desc = CreateTemplateTupleDesc(3);

	sums->context = CurrentMemoryContext;
	sums->capacity = 256;
	sums->shares = palloc(sums->capacity * sizeof(PartialSum));
	TupleDescInitEntry(desc, 1, NULL, INT8OID, -1, 0);
	TupleDescInitEntry(desc, 2, NULL, INT8OID, -1, 0);
	TupleDescInitEntry(desc, 3, NULL, BYTEAOID, -1, 0);
	sums->input = MakeSingleTupleTableSlot(desc, &TTSOpsVirtual);
	sums->output = MakeSingleTupleTableSlot(desc, &TTSOpsMinimalTuple);
	return sums;
}

static int
compare_shares(const void *left, const void *right)
{
	const PartialSum *a = left;
	const PartialSum *b = right;

	if (a->bucket != b->bucket)
		return a->bucket < b->bucket ? -1 : 1;
	return (a->from > b->from) - (a->from < b->from);
}

static void
add_figures(PartialSum *total, const PartialSum *share)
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
absorb(PartialSum *into, const PartialSum *share)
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
compact(BucketSums *sums)
{
	size_t kept = 0;

	qsort(sums->shares, sums->count, sizeof(PartialSum), compare_shares);
	for (size_t i = 0; i < sums->count; i++)
		if (kept == 0 || !absorb(&sums->shares[kept - 1], &sums->shares[i]))
			sums->shares[kept++] = sums->shares[i];
	sums->count = sums->sorted = kept;
	sums->position = 0;
}

static void
spill(BucketSums *sums)
{
	TupleTableSlot *slot = sums->input;
	bytea *bytes = palloc(VARHDRSZ + sizeof(PartialSum));

	if (sums->spill == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(sums->context);

		sums->spill = tuplesort_begin_heap(
			slot->tts_tupleDescriptor, 2, (AttrNumber[]){1, 2},
			(Oid[]){Int8LessOperator, Int8LessOperator},
			(Oid[]){InvalidOid, InvalidOid}, (bool[]){false, false}, work_mem,
			NULL, TUPLESORT_NONE);
		MemoryContextSwitchTo(caller);
	}
	SET_VARSIZE(bytes, VARHDRSZ + sizeof(PartialSum));
	for (size_t i = 0; i < sums->count; i++)
	{
		memcpy(VARDATA(bytes), &sums->shares[i], sizeof(PartialSum));
		ExecClearTuple(slot);
		slot->tts_values[0] = Int64GetDatum(sums->shares[i].bucket);
		slot->tts_values[1] = Int64GetDatum(sums->shares[i].from);
		slot->tts_values[2] = PointerGetDatum(bytes);
		memset(slot->tts_isnull, false, 3);
		tuplesort_puttupleslot(sums->spill, ExecStoreVirtualTuple(slot));
	}
	pfree(bytes);
	sums->count = sums->sorted = sums->position = 0;
}

static void
make_room(BucketSums *sums)
{
	size_t doubled = 2 * sums->capacity * sizeof(PartialSum);

	compact(sums);
	if (sums->count <= sums->capacity / 2)
		return;
	if (doubled > Min((size_t) work_mem * 1024, MaxAllocSize))
		spill(sums);
	else
	{
		sums->shares = repalloc(sums->shares, doubled);
		sums->capacity *= 2;
	}
}

/* Move to the first share of the front whose bucket is not before this one. */
static void
seek(BucketSums *sums, CrTime bucket)
{
	const PartialSum *shares = sums->shares;
	size_t low = sums->position;
	size_t high = sums->sorted;

	if (low < high && shares[low].bucket < bucket &&
		(low + 1 == high || shares[low + 1].bucket >= bucket))
	{
		sums->position++;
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
	sums->position = low;
}

void
bucket_sums_add(BucketSums *sums, const PartialSum *share)
{
	if (sums->count == sums->capacity)
		make_room(sums);
	seek(sums, share->bucket);
	if (sums->position < sums->sorted &&
		absorb(&sums->shares[sums->position], share))
		return;
	if (sums->position == sums->count)
		sums->sorted++;
	sums->shares[sums->count++] = *share;
}

static bool
read_share(BucketSums *sums, PartialSum *share)
{
	bool isnull;

	if (sums->spill == NULL)
	{
		if (sums->position == sums->count)
			return false;
		*share = sums->shares[sums->position++];
		return true;
	}
	if (!tuplesort_gettupleslot(sums->spill, true, false, sums->output, NULL))
		return false;
	memcpy(share,
		   VARDATA_ANY(DatumGetPointer(slot_getattr(sums->output, 3, &isnull))),
		   sizeof(PartialSum));
	return true;
}

static void
begin_reading(BucketSums *sums)
{
	compact(sums);
	if (sums->spill != NULL)
	{
		spill(sums);
		tuplesort_performsort(sums->spill);
	}
	sums->reading = true;
	sums->has_ahead = read_share(sums, &sums->ahead);
}

static void
end_reading(BucketSums *sums)
{
	if (sums->spill != NULL)
		tuplesort_end(sums->spill);
	sums->spill = NULL;
	sums->count = sums->sorted = sums->position = 0;
	sums->reading = false;
}

bool
bucket_sums_next(BucketSums *sums, PartialSum *total, uint64 *covered)
{
	const PartialSum *share = &sums->ahead;

	if (!sums->reading)
		begin_reading(sums);
	if (!sums->has_ahead)
	{
		end_reading(sums);
		return false;
	}

	/* Stretches come by their starts; "to" is how far they have reached. */
	*total = (PartialSum){share->bucket, NOTHING_COVERED, NOTHING_COVERED};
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
		sums->has_ahead = read_share(sums, &sums->ahead);
	} while (sums->has_ahead && share->bucket == total->bucket);
	return true;
}
