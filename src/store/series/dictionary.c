/*
 * dictionary.c
 *	  The table of a stream's series: each one's id and key.
 *
 * A key is stored as series_key.h spells it, but always in UTF-8, so that a
 * dump can go into a database with another encoding.  That takes half the room
 * of text and jsonb columns, which counts for idle counters.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "common/hashfn.h"
#include "fmgr.h"
#include "storage/bufmgr.h"

#include "core/bytes.h"
#include "glue/compat.h"
#include "store/series/dictionary.h"

/* Without a pending list, the cost of a search never depends on vacuum. */
const TableDef dictionary_table = {
	"series",
	{INT8OID, BYTEAOID},
	"CREATE TABLE %1$s (id bigint NOT NULL, key bytea NOT NULL)"
	"WITH (vacuum_truncate = off);"
	"CREATE INDEX %1$s_id ON %1$s (id);"
	"CREATE INDEX %1$s_terms ON %1$s USING gin (key series_key_ops)"
	"WITH (fastupdate = off)"};

TableScan *
dictionary_open(const Stream *stream, LOCKMODE mode, Snapshot snapshot)
{
	TableKey key = {DICTIONARY_ID, BTEqualStrategyNumber, Int64GetDatum(0)};

	return storage_scan(storage_open(&dictionary_table, stream->id, mode), "id",
						snapshot, &key, 1);
}

bool
dictionary_seek(TableScan *scan, int64 id)
{
	Datum key = Int64GetDatum(id);

	storage_rescan(scan, &key, ForwardScanDirection);
	return storage_next(scan);
}

/* A stored key is a metric and whole labels, each ended by a NUL. */
static Slice
checked_key(const bytea *stored)
{
	Slice key = {VARDATA_ANY(stored), (int) VARSIZE_ANY_EXHDR(stored)};
	int ends = 0;

	for (int i = 0; i < key.size; i++)
		ends += key.data[i] == '\0';
	cr_require(ends % 2 == 1 && ends <= 2 * SERIES_MAX_LABELS + 1 &&
				   key.data[key.size - 1] == '\0',
			   "a series has a broken key");
	return key;
}

Slice
dictionary_key(const TableScan *scan)
{
	Datum datum = scan->values[DICTIONARY_KEY];
	bytea *stored;
	Slice key;

	cr_require(!scan->nulls[DICTIONARY_KEY], "a series has no key");
	stored = DatumGetByteaPP(datum);
	key = series_key_from_utf8(checked_key(stored));
	if (PointerGetDatum(stored) != datum)
		pfree(stored);
	return key;
}

void
dictionary_insert(Table *table, int64 id, Slice key)
{
	Slice utf8 = series_key_to_utf8(key);
	bytea *stored = palloc(VARHDRSZ + utf8.size);
	Datum row[DICTIONARY_COLUMNS] = {[DICTIONARY_ID] = Int64GetDatum(id),
									 [DICTIONARY_KEY] =
										 PointerGetDatum(stored)};

	SET_VARSIZE(stored, VARHDRSZ + utf8.size);
	memcpy(VARDATA(stored), utf8.data, utf8.size);
	storage_insert(table, row, NULL);
	pfree(stored);
	pfree((void *) utf8.data);
}

int64
dictionary_count(TableScan *scan)
{
	TableScan *all = storage_scan(scan->table, "id", scan->snapshot, NULL, 0);
	int64 count = 0;
	int64 previous = -1;

	while (storage_next(all))
	{
		int64 id = DatumGetInt64(all->values[DICTIONARY_ID]);

		count += id != previous;
		previous = id;
	}
	storage_end_scan(all);
	return count;
}

int64
dictionary_bound(Table *table)
{
	size_t smallest_row = MAXALIGN(SizeofHeapTupleHeader) + 2 * sizeof(int64) +
						  sizeof(ItemIdData);

	return (int64) RelationGetNumberOfBlocks(table->relation) *
		   (int64) (BLCKSZ / smallest_row);
}

/* The metric's term is that of a label without a name. */
static int32
hash_term(const char *name, const char *value)
{
	return (int32) hash_combine(
		hash_bytes((const uint8 *) name, (int) strlen(name)),
		hash_bytes((const uint8 *) value, (int) strlen(value)));
}

int32
dictionary_term(const char *name, const char *value)
{
	Slice utf8_name = series_key_to_utf8((Slice){name, (int) strlen(name) + 1});
	Slice utf8_value =
		series_key_to_utf8((Slice){value, (int) strlen(value) + 1});
	int32 term = hash_term(utf8_name.data, utf8_value.data);

	pfree((void *) utf8_name.data);
	pfree((void *) utf8_value.data);
	return term;
}

/* GIN's extractValue for series_key_ops. */
PG_FUNCTION_INFO_V1(counter_rate_series_key_terms);
Datum
counter_rate_series_key_terms(PG_FUNCTION_ARGS)
{
	Slice key = checked_key(PG_GETARG_BYTEA_PP(0));
	int32 *count = (int32 *) PG_GETARG_POINTER(1);
	Datum *terms = palloc((SERIES_MAX_LABELS + 1) * sizeof(Datum));
	const char *name;
	const char *value = key.data;

	terms[0] = Int32GetDatum(hash_term("", value));
	for (*count = 1; series_key_next(key, &name, &value); ++*count)
		terms[*count] = Int32GetDatum(hash_term(name, value));
	PG_RETURN_POINTER(terms);
}
