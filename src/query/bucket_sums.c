/*
 * bucket_sums.c
 *	  Figures of several series added up for each bucket, in bounded memory.
 *
 * Series mostly have the same buckets, so most entries are found by a walk
 * along the sorted front of an array.  The others are appended, and sorted in
 * when the array is full.  What outgrows it goes to the server's sort.
 *
 * With that sort alone, rates of 4,000 series in 8 groups and 60 buckets takes
 * 141 ms of CPU time in place of 40.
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
#include "query/memory.h"

struct BucketSums
{
	MemoryContext context;
	size_t size;
	BucketCombine combine;
	void *arg;

	char *entries;
	size_t count;
	size_t capacity;
	size_t sorted;	 /* how many at the front are in order */
	size_t position; /* the next of the walk along those, or of reading */
	bool reading;

	Tuplesortstate *spill; /* of (bucket, the entry's bytes), or NULL */
	TupleTableSlot *input;
	TupleTableSlot *output;
};

static inline void *
entry_at(const BucketSums *sums, size_t index)
{
	return sums->entries + index * sums->size;
}

static inline CrTime
bucket_at(const BucketSums *sums, size_t index)
{
	return *(CrTime *) entry_at(sums, index);
}

BucketSums *
bucket_sums_create(size_t size, BucketCombine combine, void *arg)
{
	BucketSums *sums = palloc(sizeof(BucketSums));

	*sums =
		(BucketSums){CurrentMemoryContext, size, combine, arg, .capacity = 64};
	sums->entries = palloc(sums->capacity * size);
	return sums;
}

static int
compare_entries(const void *left, const void *right, void *arg)
{
	CrTime a = *(const CrTime *) left;
	CrTime b = *(const CrTime *) right;

	return (a > b) - (a < b);
}

static void
compact(BucketSums *sums)
{
	size_t kept = 0;

	sums->position = 0;
	if (sums->sorted == sums->count)
		return;
	qsort_interruptible(sums->entries, sums->count, sums->size, compare_entries,
						NULL);
	for (size_t i = 0; i < sums->count; i++)
	{
		if (kept > 0 && bucket_at(sums, kept - 1) == bucket_at(sums, i))
			sums->combine(sums->arg, entry_at(sums, kept - 1),
						  entry_at(sums, i));
		else
			memmove(entry_at(sums, kept++), entry_at(sums, i), sums->size);
	}
	sums->count = sums->sorted = kept;
}

static void
begin_spill(BucketSums *sums)
{
	MemoryContext caller = MemoryContextSwitchTo(sums->context);

	if (sums->input == NULL)
	{
		TupleDesc desc = CreateTemplateTupleDesc(2);

		TupleDescInitEntry(desc, 1, NULL, INT8OID, -1, 0);
		TupleDescInitEntry(desc, 2, NULL, BYTEAOID, -1, 0);
		sums->input = MakeSingleTupleTableSlot(desc, &TTSOpsVirtual);
		sums->output = MakeSingleTupleTableSlot(desc, &TTSOpsMinimalTuple);
	}
	sums->spill = tuplesort_begin_heap(
		sums->input->tts_tupleDescriptor, 1, (AttrNumber[]){1},
		(Oid[]){Int8LessOperator}, (Oid[]){InvalidOid}, (bool[]){false},
		query_sort_kilobytes(), NULL, TUPLESORT_NONE);
	MemoryContextSwitchTo(caller);
}

/* Move all but the first "kept" entries, which are in order, to the sort. */
static void
spill(BucketSums *sums, size_t kept)
{
	bytea *bytes = palloc(VARHDRSZ + sums->size);

	if (sums->spill == NULL)
		begin_spill(sums);
	SET_VARSIZE(bytes, VARHDRSZ + sums->size);
	for (size_t i = kept; i < sums->count; i++)
	{
		TupleTableSlot *slot = ExecClearTuple(sums->input);

		CHECK_FOR_INTERRUPTS();
		memcpy(VARDATA(bytes), entry_at(sums, i), sums->size);
		slot->tts_values[0] = Int64GetDatum(bucket_at(sums, i));
		slot->tts_values[1] = PointerGetDatum(bytes);
		slot->tts_isnull[0] = slot->tts_isnull[1] = false;
		tuplesort_puttupleslot(sums->spill, ExecStoreVirtualTuple(slot));
	}
	pfree(bytes);
	sums->count = sums->sorted = kept;
}

static void
make_room(BucketSums *sums)
{
	size_t doubled = 2 * sums->capacity * sums->size;

	compact(sums);
	if (sums->count <= sums->capacity / 4 * 3)
		return;
	if (doubled > query_array_bytes())
		spill(sums, sums->capacity / 4 * 3);
	else
	{
		sums->entries = repalloc(sums->entries, doubled);
		sums->capacity *= 2;
	}
}

/* The first entry of the front whose bucket is not before this one. */
static size_t
search(const BucketSums *sums, CrTime bucket)
{
	size_t low = 0;
	size_t high = sums->sorted;

	if (high > 0 && bucket_at(sums, high - 1) < bucket)
		return high;
	while (low < high)
	{
		size_t middle = low + (high - low) / 2;

		if (bucket_at(sums, middle) < bucket)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static pg_noinline void *
find_or_append(BucketSums *sums, CrTime bucket)
{
	void *entry;

	if (sums->count == sums->capacity)
		make_room(sums);
	sums->position = search(sums, bucket);
	if (sums->position < sums->sorted &&
		bucket_at(sums, sums->position) == bucket)
		return entry_at(sums, sums->position++);
	if (sums->position == sums->count)
		sums->sorted++;
	entry = memset(entry_at(sums, sums->count++), 0, sums->size);
	*(CrTime *) entry = bucket;
	return entry;
}

void *
bucket_sums_entry(BucketSums *sums, CrTime bucket)
{
	if (sums->position < sums->sorted &&
		bucket_at(sums, sums->position) == bucket)
		return entry_at(sums, sums->position++);
	return find_or_append(sums, bucket);
}

/* Read the sort's next entry into the array's second place, if it has one. */
static void
read_spilled(BucketSums *sums)
{
	bool isnull;

	CHECK_FOR_INTERRUPTS();
	if (tuplesort_gettupleslot(sums->spill, true, false, sums->output, NULL))
		memcpy(entry_at(sums, 1),
			   VARDATA_ANY(
				   DatumGetPointer(slot_getattr(sums->output, 2, &isnull))),
			   sums->size);
}

static const void *
next_spilled(BucketSums *sums)
{
	void *total = entry_at(sums, 0);

	if (TTS_EMPTY(sums->output))
		return NULL;
	memcpy(total, entry_at(sums, 1), sums->size);
	for (read_spilled(sums);
		 !TTS_EMPTY(sums->output) && bucket_at(sums, 1) == bucket_at(sums, 0);
		 read_spilled(sums))
		sums->combine(sums->arg, total, entry_at(sums, 1));
	return total;
}

static void
begin_reading(BucketSums *sums)
{
	compact(sums);
	sums->reading = true;
	if (sums->spill == NULL)
		return;
	spill(sums, 0);
	tuplesort_performsort(sums->spill);
	read_spilled(sums);
}

const void *
bucket_sums_next(BucketSums *sums)
{
	const void *total = NULL;

	if (!sums->reading)
		begin_reading(sums);
	if (sums->spill != NULL)
		total = next_spilled(sums);
	else if (sums->position < sums->count)
		total = entry_at(sums, sums->position++);
	if (total == NULL)
		bucket_sums_clear(sums);
	return total;
}

void
bucket_sums_clear(BucketSums *sums)
{
	if (sums->spill != NULL)
		tuplesort_end(sums->spill);
	sums->spill = NULL;
	sums->count = sums->sorted = sums->position = 0;
	sums->reading = false;
}
