/*
 * table_vacuum.h
 *	  Vacuuming a stream's tables.
 */
#ifndef STORE_TABLE_TABLE_VACUUM_H
#define STORE_TABLE_TABLE_VACUUM_H

#include "store/table/table.h"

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

#endif
