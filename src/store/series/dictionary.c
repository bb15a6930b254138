/*
 * dictionary.c
 *	  The table of a stream's series.
 *
 * Text is stored in UTF-8, so that a dump can go into a database with another
 * encoding.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "fmgr.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "glue/compat.h"
#include "store/samples/maintenance_state.h"
#include "store/series/dictionary.h"
#include "store/table/table_ddl.h"

enum
{
	DICTIONARY_ID, /* for a page, its last number with the sign bit set */
	DICTIONARY_DATA
};

/* Without a pending list, the cost of a search never depends on vacuum. */
const TableDef dictionary_table = {
	"series",
	{INT8OID, BYTEAOID},
	"CREATE TABLE %1$s (id bigint NOT NULL, key bytea NOT NULL)"
	"WITH (vacuum_truncate = off," DICTIONARY_OPTIONS ");"
	"CREATE INDEX %1$s_id" INDEX_MARK " ON %1$s (id);"
	"CREATE INDEX %1$s_terms" INDEX_MARK
	" ON %1$s USING gin (key series_key_ops)"
	"WITH (fastupdate = off)"};

/*
 * GIN never removes an entry, so labels that come and go would make it grow for
 * ever.  With this few entries, a million values still lead to only 60 rows too
 * many.
 */
#define TERM_MASK 0x3FFF

/* It follows a page in its row.  A key of version 1 ends with a NUL. */
#define PAGE_END 0xFF

/* Typical densities, for estimates. */
#define SERIES_PER_BLOCK 300
#define OLD_SERIES_PER_BLOCK 90

static Datum
number_to_id(int64 number)
{
	return Int64GetDatum(PG_INT64_MIN + number);
}

DictionaryScan *
dictionary_open(const Stream *stream, LOCKMODE mode, Snapshot snapshot)
{
	DictionaryScan *scan = palloc0(sizeof(DictionaryScan));
	TableKey key = {DICTIONARY_ID, BTGreaterEqualStrategyNumber,
					number_to_id(0)};

	scan->rows = storage_scan(storage_open(&dictionary_table, stream->id, mode),
							  "id", snapshot, &key, 1);
	return scan;
}

void
dictionary_close(DictionaryScan *scan)
{
	storage_finish(scan->rows);
	cr_free(scan->copy);
	pfree(scan);
}

void
dictionary_start(DictionaryScan *scan, int64 number)
{
	storage_rescan(scan->rows, &(Datum){number_to_id(number)},
				   ForwardScanDirection);
}

void
dictionary_start_old(DictionaryScan *scan, int64 id)
{
	storage_rescan(scan->rows, &(Datum){Int64GetDatum(Max(id, 0))},
				   ForwardScanDirection);
}

/* A key of version 1 is a metric and whole labels, each ended by a NUL. */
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

static void
open_page(const bytea *stored, CrSeriesPage *page)
{
	const uint8 *data = (const uint8 *) VARDATA_ANY(stored);
	size_t size = VARSIZE_ANY_EXHDR(stored);

	cr_require(size > 0 && data[size - 1] == PAGE_END,
			   "a series page has no end");
	cr_series_page_open(data, size - 1, page);
}

int64
dictionary_row_number(const DictionaryScan *scan)
{
	int64 id = DatumGetInt64(scan->rows->values[DICTIONARY_ID]);

	return id < 0 ? id & PG_INT64_MAX : NO_NUMBER;
}

static bool
read_row(DictionaryScan *scan)
{
	const TableScan *rows = scan->rows;
	Datum datum = rows->values[DICTIONARY_DATA];
	MemoryContext caller = MemoryContextSwitchTo(rows->memory);
	bytea *stored;

	cr_require(!rows->nulls[DICTIONARY_DATA], "a series has no key");
	stored = DatumGetByteaPP(datum);
	MemoryContextSwitchTo(caller);
	cr_free(scan->copy);
	scan->copy = PointerGetDatum(stored) != datum ? stored : NULL;

	scan->old_id = DatumGetInt64(rows->values[DICTIONARY_ID]);
	scan->is_page = scan->old_id < 0;
	scan->data = VARDATA_ANY(stored);
	scan->size = VARSIZE_ANY_EXHDR(stored);
	if (!scan->is_page)
	{
		scan->old_key = checked_key(stored);
		return true;
	}
	open_page(stored, &scan->page);
	scan->size--;
	cr_require(series_page_last(&scan->page) == dictionary_row_number(scan),
			   "a series page's numbers are not those that it is filed under");
	return true;
}

bool
dictionary_next(DictionaryScan *scan)
{
	return storage_next(scan->rows) && read_row(scan);
}

bool
dictionary_fetch(DictionaryScan *scan, ItemPointer row)
{
	return storage_fetch(scan->rows, row) && read_row(scan);
}

bool
dictionary_seek_old(DictionaryScan *scan, int64 id)
{
	dictionary_start_old(scan, id);
	return dictionary_next(scan) && scan->old_id == id;
}

bool
dictionary_has_old(const Stream *stream, Snapshot snapshot)
{
	DictionaryScan *scan = dictionary_open(stream, AccessShareLock, snapshot);
	bool found;

	dictionary_start_old(scan, 0);
	found = storage_next(scan->rows);
	dictionary_close(scan);
	return found;
}

bool
dictionary_is_guarded(const Stream *stream)
{
	return storage_index_is_marked(&dictionary_table, stream->id, "id");
}

bool
dictionary_guard(const Stream *stream, bool wait)
{
	return storage_mark_index(&dictionary_table, stream->id, "terms", wait) &&
		   storage_mark_index(&dictionary_table, stream->id, "id", wait);
}

int
series_page_find(const CrSeriesPage *page, int64 number)
{
	size_t low = 0;
	size_t high = page->count - 1;

	while (low < high)
	{
		size_t middle = (low + high) / 2;

		if (cr_series_page_number(page, middle) < number)
			low = middle + 1;
		else
			high = middle;
	}
	return cr_series_page_number(page, low) == number ? (int) low : -1;
}

bool
series_page_is_small(const CrSeriesPage *page, size_t size)
{
	return size < CR_SERIES_PAGE_BYTES / 2 &&
		   page->term_count < CR_SERIES_PAGE_MAX_TERMS * 3 / 4;
}

void
dictionary_insert(const Stream *stream, Table *table,
				  CrSeriesPageWriter *writer)
{
	CrBuffer bytes = {0};
	CrSeriesPage page;
	int64 last;

	cr_write_bytes(&bytes, &(int32){0}, VARHDRSZ);
	if (cr_series_page_finish(writer, &bytes) > 0)
	{
		size_t size = bytes.size - VARHDRSZ;

		cr_write_bytes(&bytes, &(uint8){PAGE_END}, 1);
		SET_VARSIZE(bytes.data, bytes.size);
		open_page((bytea *) bytes.data, &page);
		last = series_page_last(&page);
		storage_insert(
			table, (Datum[]){number_to_id(last), PointerGetDatum(bytes.data)},
			NULL);
		if (stream != NULL && series_page_is_small(&page, size))
			maintenance_queue_add(stream, TASK_SMALL_PAGE, &last, 1);
	}
	pfree(bytes.data);
}

void
dictionary_copy(const DictionaryScan *scan, size_t index,
				CrSeriesPageWriter *writer, CrBuffer *key)
{
	cr_series_page_key(&scan->page, index, key);
	cr_require(key->size <= CR_SERIES_PAGE_MAX_KEY,
			   "a series has a broken key");
	while (!cr_series_page_add(writer, cr_series_page_id(&scan->page, index),
							   cr_series_page_number(&scan->page, index),
							   (char *) key->data, key->size))
		dictionary_insert(NULL, scan->rows->table, writer);
}

/* The number after the last page that ends before "limit", or 0. */
static int64
number_after_last(Table *table, Snapshot snapshot, int64 limit)
{
	TableKey key = {DICTIONARY_ID, BTLessStrategyNumber, number_to_id(limit)};
	TableScan *scan = storage_scan(table, "id", snapshot, &key, 1);
	int64 number = 0;

	scan->direction = BackwardScanDirection;
	if (storage_next(scan))
		number =
			(DatumGetInt64(scan->values[DICTIONARY_ID]) & PG_INT64_MAX) + 1;
	storage_end_scan(scan);
	return number;
}

int64
dictionary_number_before(const DictionaryScan *scan, int64 number)
{
	int64 after =
		number_after_last(scan->rows->table, scan->rows->snapshot, number);

	return Max(after - 1, 0);
}

/* A number is in use while any transaction can see its row, or may come to. */
int64
dictionary_next_number(Table *table)
{
	return number_after_last(table, SnapshotAny, PG_INT64_MAX);
}

double
dictionary_estimate(const Stream *stream, Snapshot snapshot)
{
	Table *table = storage_open(&dictionary_table, stream->id, AccessShareLock);
	double blocks = RelationGetNumberOfBlocks(table->relation);
	double series =
		Min((double) number_after_last(table, snapshot, PG_INT64_MAX),
			blocks * SERIES_PER_BLOCK);

	storage_close(table);
	if (dictionary_has_old(stream, snapshot))
		series = Max(series, blocks * OLD_SERIES_PER_BLOCK);
	return series;
}

/* The metric's term is that of a label without a name. */
static int32
hash_term(const char *name, const char *value)
{
	return (int32) hash_combine(
		hash_bytes((const uint8 *) name, (int) strlen(name)),
		hash_bytes((const uint8 *) value, (int) strlen(value)));
}

void
dictionary_term(const char *name, const char *value, Datum *entries)
{
	int32 hash = hash_term(name, value);

	entries[0] = Int32GetDatum(hash & TERM_MASK);
	entries[1] = Int32GetDatum(hash);
}

static Datum *
terms_of_page(const bytea *stored, int32 *count)
{
	CrSeriesPage page;
	Datum *terms;

	open_page(stored, &page);
	terms = palloc(page.term_count * sizeof(Datum));
	for (*count = 0; *count < (int32) page.term_count; ++*count)
	{
		CrTerm term = cr_series_page_term(&page, *count);

		terms[*count] =
			Int32GetDatum(hash_term(term.name, term.value) & TERM_MASK);
	}
	return terms;
}

static Datum *
terms_of_key(Slice key, int32 *count)
{
	Datum *terms = palloc((SERIES_MAX_LABELS + 1) * sizeof(Datum));
	const char *name;
	const char *value = key.data;

	terms[0] = Int32GetDatum(hash_term("", value));
	for (*count = 1; series_key_next(key, &name, &value); ++*count)
		terms[*count] = Int32GetDatum(hash_term(name, value));
	return terms;
}

/* GIN's extractValue for series_key_ops.  Only a page begins with a NUL. */
PG_FUNCTION_INFO_V1(counter_rate_series_key_terms);
Datum
counter_rate_series_key_terms(PG_FUNCTION_ARGS)
{
	const bytea *stored = PG_GETARG_BYTEA_PP(0);
	int32 *count = (int32 *) PG_GETARG_POINTER(1);

	if (VARSIZE_ANY_EXHDR(stored) > 0 && *VARDATA_ANY(stored) == '\0')
		PG_RETURN_POINTER(terms_of_page(stored, count));
	PG_RETURN_POINTER(terms_of_key(checked_key(stored), count));
}
