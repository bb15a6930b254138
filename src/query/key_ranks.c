/*
 * key_ranks.c
 *	  Each of many keys' place among the distinct ones, in the order of bytes.
 *
 * A key gets a number and goes to the server's sort, unless a hash table knows
 * it already.  Once that table is full it learns no more, so one key may have
 * several numbers, which the sort brings together.
 */
#include "postgres.h"

#include "catalog/pg_operator_d.h"
#include "catalog/pg_type_d.h"
#include "common/hashfn.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/tuplesort.h"

#include "glue/compat.h"
#include "query/key_ranks.h"
#include "query/memory.h"

typedef struct Known
{
	Slice key;
	uint32 hash;
	int number;
	char status;
} Known;

#define SH_PREFIX known
#define SH_ELEMENT_TYPE Known
#define SH_KEY_TYPE Slice
#define SH_KEY key
#define SH_HASH_KEY(table, key) \
	hash_bytes((const unsigned char *) (key).data, (key).size)
#define SH_EQUAL(table, a, b) slice_is(a, b)
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) ((entry)->hash)
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

struct KeyRanks
{
	MemoryContext context;
	known_hash *known;
	Tuplesortstate *sort; /* of (key, number) */
	TupleTableSlot *row;
	int *numbers; /* of each key */
	int added;
	int numbered;
};

KeyRanks *
key_ranks_begin(int count)
{
	int *numbers = palloc(count * sizeof(int));
	MemoryContext context = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate keys", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	KeyRanks *ranks = palloc(sizeof(KeyRanks));
	TupleDesc desc = CreateTemplateTupleDesc(2);

	TupleDescInitEntry(desc, 1, NULL, BYTEAOID, -1, 0);
	TupleDescInitEntry(desc, 2, NULL, INT4OID, -1, 0);
	*ranks =
		(KeyRanks){context, known_create(context, 32, NULL),
				   tuplesort_begin_heap(
					   desc, 1, (AttrNumber[]){1}, (Oid[]){ByteaLessOperator},
					   (Oid[]){InvalidOid}, (bool[]){false},
					   query_sort_kilobytes(), NULL, TUPLESORT_NONE),
				   MakeSingleTupleTableSlot(desc, &TTSOpsVirtual), numbers};
	MemoryContextSwitchTo(caller);
	return ranks;
}

static int
number_key(KeyRanks *ranks, Slice key)
{
	TupleTableSlot *row = ExecClearTuple(ranks->row);
	bytea *copy = MemoryContextAlloc(ranks->context, VARHDRSZ + key.size);

	SET_VARSIZE(copy, VARHDRSZ + key.size);
	key.data = memcpy(VARDATA(copy), key.data, key.size);
	row->tts_values[0] = PointerGetDatum(copy);
	row->tts_values[1] = Int32GetDatum(ranks->numbered);
	row->tts_isnull[0] = row->tts_isnull[1] = false;
	tuplesort_puttupleslot(ranks->sort, ExecStoreVirtualTuple(row));

	if (MemoryContextMemAllocated(ranks->context, false) <
		query_array_bytes() / 4)
		known_insert(ranks->known, key, &(bool){false})->number =
			ranks->numbered;
	else
		pfree(copy);
	return ranks->numbered++;
}

void
key_ranks_add(KeyRanks *ranks, Slice key)
{
	const Known *known = known_lookup(ranks->known, key);

	CHECK_FOR_INTERRUPTS();
	ranks->numbers[ranks->added++] =
		known ? known->number : number_key(ranks, key);
}

/* Return the rank of each number. */
static int *
rank_numbers(KeyRanks *ranks, int *distinct)
{
	int *rank_of = palloc(ranks->numbered * sizeof(int));
	TupleTableSlot *row = MakeSingleTupleTableSlot(
		ranks->row->tts_tupleDescriptor, &TTSOpsMinimalTuple);
	StringInfo last = makeStringInfo();

	*distinct = 0;
	tuplesort_performsort(ranks->sort);
	while (tuplesort_gettupleslot(ranks->sort, true, false, row, NULL))
	{
		Slice key;

		CHECK_FOR_INTERRUPTS();
		slot_getallattrs(row);
		key = (Slice){VARDATA_ANY(DatumGetPointer(row->tts_values[0])),
					  VARSIZE_ANY_EXHDR(DatumGetPointer(row->tts_values[0]))};
		if (*distinct == 0 ||
			slice_compare(key, (Slice){last->data, last->len}) != 0)
		{
			resetStringInfo(last);
			appendBinaryStringInfo(last, key.data, key.size);
			++*distinct;
		}
		rank_of[DatumGetInt32(row->tts_values[1])] = *distinct - 1;
	}
	tuplesort_end(ranks->sort);
	return rank_of;
}

int *
key_ranks_end(KeyRanks *ranks, int *distinct)
{
	MemoryContext caller = MemoryContextSwitchTo(ranks->context);
	const int *rank_of = rank_numbers(ranks, distinct);
	int *result = ranks->numbers;

	for (int i = 0; i < ranks->added; i++)
		result[i] = rank_of[result[i]];
	MemoryContextDelete(MemoryContextSwitchTo(caller));
	return result;
}
