/*
 * table.h
 *	  Direct access to the tables in counter_rate_storage.
 *
 * We read and write them as the server does its catalogs: no SQL, triggers,
 * privilege checks or constraints, except that indexes are kept up and unique
 * ones enforced.  Columns count from 0.  To read or write a value that is big
 * enough for TOAST, the caller needs an active snapshot or an open scan.
 */
#ifndef STORE_TABLE_TABLE_H
#define STORE_TABLE_TABLE_H

#include "access/genam.h"
#include "access/relscan.h"
#include "access/stratnum.h"
#include "catalog/indexing.h"
#include "catalog/pg_type_d.h"
#include "executor/tuptable.h"
#include "utils/snapshot.h"

#include "store/table/table_name.h"

#define HINT_NEWER_LIBRARY \
	"Install the release of counter_rate that wrote it, and restart the server."

#define STORAGE_MAX_COLUMNS 32
#define STORAGE_MAX_KEYS 4

typedef struct TableDef
{
	/* A shared table's name, or the role in a stream's "s<id>_<role>". */
	const char *name;

	/*
	 * The columns' types.  A table with any others is refused, except that one
	 * to which a later release has added columns at the end can be read.
	 */
	Oid types[STORAGE_MAX_COLUMNS];

	/*
	 * For a stream's table, the statements that make it, with %1$s for its
	 * name.  Indexes are on plain columns, and named %1$s_<something>.
	 */
	const char *ddl;

	/*
	 * How many of the last columns were added after the table's first release.
	 * Where a table lacks them they read as NULL, and only NULL can be written.
	 */
	int added_columns;
} TableDef;

typedef struct Table
{
	Relation relation;
	int columns;			   /* in its TableDef */
	CatalogIndexState indexes; /* opened by the first write */
	bool written;
	ItemPointerData inserted; /* where the last new row went */
} Table;

extern bool storage_exists(const TableDef *def, int32 stream_id);

/*
 * Take AccessShareLock to read and RowExclusiveLock to write.  The lock stays
 * until the transaction ends.  Closing a table that was written starts a new
 * command, so that later snapshots of this transaction see the changes.
 */
extern Table *storage_open(const TableDef *def, int32 stream_id, LOCKMODE mode);
extern void storage_close(Table *table);

/* Whether a table has one of its TableDef's added columns. */
extern bool storage_has_column(const Table *table, int column);

/* The pages of a table and its TOAST table. */
extern int64 storage_pages(Table *table);

/* The index named <table>_<suffix>, such as "pkey", locked for reading. */
extern Relation storage_open_index(Table *table, const char *suffix);

/* An index is also found with this after its name, but not by release 1.0.0. */
#define INDEX_MARK "_v2"

/* "column <strategy> value", where the value has the column's type. */
typedef struct TableKey
{
	int column;
	StrategyNumber strategy; /* BTEqualStrategyNumber and its kin */
	Datum value;
} TableKey;

typedef struct TableScan
{
	/* The current row.  Values may be toasted, and last until the next. */
	Datum *values;
	bool *nulls;
	ItemPointerData tid;

	/* The rest is private. */
	MemoryContext memory; /* access methods allocate as they go */
	Table *table;
	Snapshot snapshot;
	TupleTableSlot *slot;
	Relation index;
	IndexScanDesc index_scan;
	TableScanDesc heap_scan;
	ScanDirection direction;
	ScanKeyData keys[STORAGE_MAX_KEYS];
	int key_count;
} TableScan;

/*
 * Scan in the order of the btree with the given suffix, or the heap if that is
 * NULL.  Keys must be in the order of the index's columns.  Without a
 * snapshot, see all that is committed by now, whatever the isolation level; a
 * parallel query must give one.  A dirty snapshot, or SnapshotAny, may be
 * given.
 */
extern TableScan *storage_scan(Table *table, const char *index,
							   Snapshot snapshot, const TableKey *keys,
							   int key_count);

/* Start again, with new values for the same keys.  A heap goes forward only. */
extern void storage_rescan(TableScan *scan, const Datum *values,
						   ScanDirection direction);
extern bool storage_next(TableScan *scan);

/* Confine a new scan of the heap to some of the blocks that it has. */
extern void storage_limit_scan(TableScan *scan, BlockNumber first,
							   BlockNumber count);

/* Make the row at "tid" the current one, if the scan's snapshot sees it. */
extern bool storage_fetch(TableScan *scan, ItemPointer tid);

/* Whether this transaction wrote the current row, in that command or later. */
extern bool storage_written_since(TableScan *scan, CommandId command);

/*
 * This unlocks the scan's index.  REINDEX shuts writers out before it waits for
 * the index, so a transaction that kept that lock could not go on to write.
 */
extern void storage_end_scan(TableScan *scan);

/* End a scan, and close its table too. */
extern void storage_finish(TableScan *scan);

/*
 * "nulls" may be NULL for none.  It is an error to update or delete a row that
 * another transaction has changed, and to write in a read-only transaction.
 */
extern void storage_insert(Table *table, const Datum *values,
						   const bool *nulls);
extern void storage_update(Table *table, ItemPointer tid, const Datum *values,
						   const bool *nulls);
extern void storage_delete(Table *table, ItemPointer tid);

/*
 * Delete a row.  Return false if another transaction has changed it or, unless
 * we are to wait for it, is doing so.
 */
extern bool storage_try_delete(Table *table, ItemPointer tid, bool wait);

#endif
