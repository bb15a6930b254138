/*
 * compaction.c
 *	  Moving a table's last rows into its free space, so that vacuum can cut it.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/freespace.h"
#include "storage/smgr.h"
#include "utils/rel.h"

#include "store/table/compaction.h"

/*
 * Go on to a block before the end that has room for a row, and take that room.
 * The free space map does not learn of our rows, so "room" keeps count.
 */
static bool
find_room(Relation relation, Compaction *compaction, int64 *room, int64 size)
{
	while (*room < size)
	{
		CHECK_FOR_INTERRUPTS();
		if (compaction->front + 1 >= compaction->end)
			return false;
		*room = (int64) GetRecordedFreeSpace(relation, compaction->front++);
	}
	*room -= size + (int64) sizeof(ItemIdData);
	return compaction->front < compaction->end;
}

/* Return false if a row of the last block finds no room before it. */
static bool
empty_last_block(TableScan *scan, Compaction *compaction, int64 *room)
{
	Table *table = scan->table;
	BlockNumber block = compaction->end - 1;

	for (int offset = 1; offset <= MaxHeapTuplesPerPage; offset++)
	{
		ItemPointerData row;

		ItemPointerSet(&row, block, offset);
		if (!storage_fetch(scan, &row))
			continue;
		if (!find_room(
				table->relation, compaction, room,
				MAXALIGN(
					ExecFetchSlotHeapTuple(scan->slot, false, NULL)->t_len)))
			return false;
		RelationSetTargetBlock(table->relation, compaction->front - 1);
		storage_insert(table, scan->values, scan->nulls);
		storage_delete(table, &row);
		compaction->moved++;

		/* Another writer has taken the room. */
		if (ItemPointerGetBlockNumber(&table->inserted) >= block)
			return false;
	}
	compaction->end = block;
	return true;
}

bool
storage_compact(const TableDef *def, int32 stream_id, Compaction *compaction,
				int limit)
{
	Table *table = storage_open(def, stream_id, RowExclusiveLock);
	TableScan *scan = storage_scan(table, NULL, NULL, NULL, 0);
	int64 stop = compaction->moved + limit;
	int64 room = 0;
	bool more = true;

	compaction->end =
		Min(compaction->end, RelationGetNumberOfBlocks(table->relation));

	while (more && compaction->moved < stop)
		more = compaction->front < compaction->end &&
			   empty_last_block(scan, compaction, &room);
	storage_finish(scan);
	return more;
}
