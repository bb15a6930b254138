/*
 * table_ddl.h
 *	  Making, altering, dropping and measuring a stream's tables.
 */
#ifndef STORE_TABLE_TABLE_DDL_H
#define STORE_TABLE_TABLE_DDL_H

#include "nodes/pg_list.h"

#include "store/table/table.h"

/* Make one of a stream's tables, for the extension's owner and nobody else. */
extern void storage_create(const TableDef *def, int32 stream_id);

/*
 * Run statements, with %1$s for the table's name, if they can have their lock
 * at once.  Return false if not.
 */
extern bool storage_try_alter(const TableDef *def, int32 stream_id,
							  LOCKMODE mode, const char *statements);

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

/* Its bytes on disk, with TOAST and indexes. */
extern int64 storage_total_size(Table *table);

/*
 * Give an index the mark, unless it has it.  Readers and writers of its table
 * go on.  Without "wait", return false if another is altering the index.
 */
extern bool storage_mark_index(const TableDef *def, int32 stream_id,
							   const char *suffix, bool wait);
extern bool storage_index_is_marked(const TableDef *def, int32 stream_id,
									const char *suffix);

/*
 * Indexes never shrink, so give new files to those of a stream's tables that
 * have shrunk to nothing and are not in use.  They are locked until the commit.
 */
extern void storage_renew_empty(int32 stream_id);

/* Whether a moment comes soon when no other transaction uses the table. */
extern bool storage_is_idle(Oid relid);

#endif
