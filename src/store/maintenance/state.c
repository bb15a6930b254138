/*
 * state.c
 *	  What upkeep remembers about a stream, and the chores left for it.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "store/maintenance/state.h"

enum
{
	LEDGER_GENERATION,
	LEDGER_SAMPLES,
	LEDGER_OLDEST,
	LEDGER_SWEEP_FROM,
	LEDGER_SHRINK_AFTER,
	LEDGER_RETRY_AT,
	LEDGER_COLUMNS
};

/* It has one row, or none yet. */
const TableDef ledger_table = {
	"ledger",
	{INT8OID, INT8OID, TIMESTAMPTZOID, INT8OID, INT8OID, TIMESTAMPTZOID},
	"CREATE TABLE %1$s (generation bigint NOT NULL, samples bigint NOT NULL,"
	"oldest timestamptz NOT NULL, sweep_from bigint NOT NULL,"
	"shrink_after bigint NOT NULL, retry_at timestamptz NOT NULL)"
	"WITH (vacuum_truncate = off)"};

enum
{
	CHORE_SUBJECT,
	CHORE_KIND,
	CHORE_COLUMNS
};

const TableDef chores_table = {
	"chores",
	{INT8OID, CHAROID},
	"CREATE TABLE %1$s (subject bigint NOT NULL, kind \"char\" NOT NULL)"
	"WITH (vacuum_truncate = off)"};

Ledger
ledger_read(const Stream *stream, Snapshot snapshot)
{
	Table *table = storage_open(&ledger_table, stream->id, AccessShareLock);
	TableScan *scan = storage_scan(table, NULL, snapshot, NULL, 0);
	const Datum *row = scan->values;
	Ledger ledger = {.oldest = DT_NOEND, .sweep_from = NO_SWEEP};

	if (storage_next(scan))
		ledger =
			(Ledger){.generation = DatumGetInt64(row[LEDGER_GENERATION]),
					 .samples = DatumGetInt64(row[LEDGER_SAMPLES]),
					 .oldest = DatumGetTimestampTz(row[LEDGER_OLDEST]),
					 .sweep_from = DatumGetInt64(row[LEDGER_SWEEP_FROM]),
					 .shrink_after = DatumGetInt64(row[LEDGER_SHRINK_AFTER]),
					 .retry_at = DatumGetTimestampTz(row[LEDGER_RETRY_AT])};
	storage_end_scan(scan);
	storage_close(table);
	return ledger;
}

void
ledger_write(const Stream *stream, const Ledger *ledger)
{
	Table *table = storage_open(&ledger_table, stream->id, RowExclusiveLock);
	TableScan *scan = storage_scan(table, NULL, NULL, NULL, 0);
	Datum row[LEDGER_COLUMNS] = {
		[LEDGER_GENERATION] = Int64GetDatum(ledger->generation),
		[LEDGER_SAMPLES] = Int64GetDatum(ledger->samples),
		[LEDGER_OLDEST] = TimestampTzGetDatum(ledger->oldest),
		[LEDGER_SWEEP_FROM] = Int64GetDatum(ledger->sweep_from),
		[LEDGER_SHRINK_AFTER] = Int64GetDatum(ledger->shrink_after),
		[LEDGER_RETRY_AT] = TimestampTzGetDatum(ledger->retry_at)};

	if (storage_next(scan))
		storage_update(table, &scan->tid, row, NULL);
	else
		storage_insert(table, row, NULL);
	storage_end_scan(scan);
	storage_close(table);
}

void
chores_add(const Stream *stream, ChoreKind kind, const int64 *subjects,
		   int count)
{
	Table *table = storage_open(&chores_table, stream->id, RowExclusiveLock);

	for (int i = 0; i < count; i++)
	{
		Datum row[CHORE_COLUMNS] = {[CHORE_SUBJECT] =
										Int64GetDatum(subjects[i]),
									[CHORE_KIND] = CharGetDatum(kind)};

		storage_insert(table, row, NULL);
	}
	storage_close(table);
}

Chores
chores_read(const Stream *stream, ChoreKind kind, int limit)
{
	Table *table = storage_open(&chores_table, stream->id, AccessShareLock);
	TableKey key = {CHORE_KIND, BTEqualStrategyNumber, CharGetDatum(kind)};
	TableScan *scan = storage_scan(table, NULL, NULL, &key, 1);
	Chores chores = {.subjects = palloc(limit * sizeof(int64)),
					 .rows = palloc(limit * sizeof(ItemPointerData))};

	while (chores.count < limit && storage_next(scan))
	{
		chores.subjects[chores.count] =
			DatumGetInt64(scan->values[CHORE_SUBJECT]);
		chores.rows[chores.count++] = scan->tid;
	}
	storage_end_scan(scan);
	storage_close(table);
	return chores;
}

void
chores_delete(const Stream *stream, const Chores *chores)
{
	Table *table = storage_open(&chores_table, stream->id, RowExclusiveLock);

	for (int i = 0; i < chores->count; i++)
		storage_delete(table, &chores->rows[i]);
	storage_close(table);
}
