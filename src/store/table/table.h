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

#define STORAGE_SCHEMA "counter_rate_storage"

/* As a stream's id: the table is one that all streams share. */
#define STORAGE_SHARED (-1)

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

/* Make one of a stream's tables, for the extension's owner and nobody else. */
extern void storage_create(const TableDef *def, int32 stream_id);

/*
 * Run statements, with %1$s for the table's name, if they can have their lock
 * at once.  Return false if not.
 */
extern bool storage_try_alter(const TableDef *def, int32 stream_id,
							  LOCKMODE mode, const char *statements);

extern bool storage_exists(const TableDef *def, int32 stream_id);

/* Whether one of a stream's tables has all the columns of its TableDef. */
extern bool storage_is_complete(const TableDef *def, int32 stream_id);

/*
 * Add its last column, given as "name type", unless it has that.  The table is
 * locked until the commit.  Return false if others are using it.
 */
extern bool storage_try_add_column(const TableDef *def, int32 stream_id,
								   const char *column);

/* Whether this transaction has read or written the table "s<id>_<role>". */
extern bool storage_is_used(const char *role, int32 stream_id);

/* The OIDs of a stream's tables. */
extern List *storage_tables(int32 stream_id);

/* These cover all the tables that a stream has, with TOAST and indexes. */
extern void storage_drop(int32 stream_id);
extern int64 storage_size(int32 stream_id);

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

/* Its bytes on disk, with TOAST and indexes. */
extern int64 storage_total_size(Table *table);

/* The index named <table>_<suffix>, such as "pkey", locked for reading. */
extern Relation storage_open_index(Table *table, const char *suffix);

/* An index is also found with this after its name, but not by release 1.0.0. */
#define INDEX_MARK "_v2"

/*
 * Give an index the mark, unless it has it.  Readers and writers of its table
 * go on.  Without "wait", return false if another is altering the index.
 */
extern bool storage_mark_index(const TableDef *def, int32 stream_id,
							   const char *suffix, bool wait);
extern bool storage_index_is_marked(const TableDef *def, int32 stream_id,
									const char *suffix);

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

/*
 * Vacuum one of a stream's tables, or all of them, in a transaction that has
 * done nothing else.  A table that another vacuum holds is passed over.  To
 * "shrink" is to give empty pages at the end back, if nobody uses the table.
 * That locks it for a moment, also on standbys.  The result is false if others
 * were in the way.
 */
extern bool storage_vacuum(const TableDef *def, int32 stream_id, bool shrink);
extern void storage_vacuum_all(int32 stream_id, bool shrink);

/*
 * The table that these are at, if autovacuum would finish it should they be
 * cancelled.  For a signal handler to read; an error leaves it set.
 */
extern volatile Oid cancellable_vacuum;

/*
 * Indexes never shrink, so give new files to those of a stream's tables that
 * have shrunk to nothing and are not in use.  They are locked until the commit.
 */
extern void storage_renew_empty(int32 stream_id);

#endif
