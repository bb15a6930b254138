/*
 * compaction.h
 *	  Moving a table's last rows into its free space, so that vacuum can cut it.
 *
 * Unlike VACUUM FULL this shuts nobody out, and needs no room for a copy.
 */
#ifndef STORE_TABLE_COMPACTION_H
#define STORE_TABLE_COMPACTION_H

#include "store/table/table.h"

/* It starts at 0, but for an "end" of InvalidBlockNumber. */
typedef struct Compaction
{
	BlockNumber front; /* the blocks before this are full */
	BlockNumber end;   /* and those from this on have been emptied */
	int64 moved;
} Compaction;

/*
 * Move about "limit" rows of a table that has just been vacuumed, and whose
 * rows nobody else deletes.  Return whether there may be more to move.
 */
extern bool storage_compact(const TableDef *def, int32 stream_id,
							Compaction *compaction, int limit);

#endif
