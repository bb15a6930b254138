/*
 * shared_rows.h
 *	  Finding rows in the shared tables, whose first column is a stream's id.
 */
#ifndef STORE_TABLE_SHARED_ROWS_H
#define STORE_TABLE_SHARED_ROWS_H

#include "store/table/table.h"

/*
 * Open a table, and scan one stream's rows in the order of an index.  End this
 * and the next kind of scan with storage_finish.
 */
extern TableScan *shared_scan(const TableDef *def, const char *index,
							  LOCKMODE mode, Snapshot snapshot,
							  int32 stream_id);

/*
 * For a table that is updated all the time, with an index "key" on the stream
 * and an integer.  shared_floor goes to the stream's row with the greatest
 * number up to the given one, and shared_find to the row with just that one.
 * Both take the same time however many old versions a long reader keeps alive.
 */
extern TableScan *shared_scan_numbered(const TableDef *def, LOCKMODE mode,
									   Snapshot snapshot);
extern bool shared_floor(TableScan *scan, int32 stream_id, int32 number);
extern bool shared_find(TableScan *scan, int32 stream_id, int32 number);

extern void shared_delete(const TableDef *def, const char *index,
						  int32 stream_id);

#endif
