/*
 * concurrency.h
 *	  Locks on rows, and what other transactions have written.
 */
#ifndef STORE_TABLE_CONCURRENCY_H
#define STORE_TABLE_CONCURRENCY_H

#include "store/table/table.h"

/* Lock a table for writing, ahead of its use, until the transaction ends. */
extern void storage_lock(const TableDef *def, int32 stream_id);

/*
 * Lock a scan's current row, as FOR UPDATE or FOR KEY SHARE would.  Return
 * false at once if another transaction is in the way, or has deleted it.
 */
extern bool storage_try_lock_row(TableScan *scan, bool exclusive);

/*
 * Visit the rows that are too new for a snapshot in use: those that others have
 * committed since, and this transaction's "own".  Rows that have been deleted
 * again are among them, as vacuum spares those for as long as the snapshot
 * lasts.
 */
typedef void (*NewRowVisitor)(void *arg, const Datum *values, bool own);

extern void storage_visit_new_rows(Table *table, Snapshot snapshot,
								   NewRowVisitor visit, void *arg);

#endif
