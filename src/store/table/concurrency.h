/*
 * concurrency.h
 *	  Locking a table early, and what other transactions have written.
 */
#ifndef STORE_TABLE_CONCURRENCY_H
#define STORE_TABLE_CONCURRENCY_H

#include "store/table/table.h"

/* Lock a table for writing, ahead of its use, until the transaction ends. */
extern void storage_lock(const TableDef *def, int32 stream_id);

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
