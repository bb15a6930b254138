/*
 * position.c
 *	  How far a stream has read each partition of its source.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "store/catalog/position.h"
#include "store/table/shared_rows.h"

enum
{
	POSITION_STREAM,
	POSITION_PARTITION,
	POSITION_POSITION,
	POSITION_IDENTITY,
	POSITION_LAG,
	POSITION_COLUMNS
};

static const TableDef positions_table = {
	"positions", {INT4OID, INT4OID, TEXTOID, TEXTOID, INT8OID}};

static Position *
from_row(const TableScan *scan)
{
	Position *position = palloc0(sizeof(Position));

	position->partition = DatumGetInt32(scan->values[POSITION_PARTITION]);
	position->position = TextDatumGetCString(scan->values[POSITION_POSITION]);
	if (!scan->nulls[POSITION_IDENTITY])
		position->identity =
			TextDatumGetCString(scan->values[POSITION_IDENTITY]);
	position->lag = DatumGetInt64(scan->values[POSITION_LAG]);
	return position;
}

List *
positions_read(int32 stream_id, Snapshot snapshot)
{
	TableScan *scan =
		shared_scan_numbered(&positions_table, AccessShareLock, snapshot);
	int32 highest = PG_INT32_MAX;
	List *positions = NIL;

	while (highest >= PARTITION_UNRESOLVED &&
		   shared_floor(scan, stream_id, highest))
	{
		Position *position = from_row(scan);

		positions = lcons(position, positions);
		highest = position->partition - 1;
	}
	storage_finish(scan);
	return positions;
}

static bool
same_position(const Position *a, const Position *b)
{
	if (a->lag != b->lag || strcmp(a->position, b->position) != 0)
		return false;
	if (a->identity == NULL || b->identity == NULL)
		return a->identity == b->identity;
	return strcmp(a->identity, b->identity) == 0;
}

static void
write_position(TableScan *scan, int32 stream_id, const Position *position)
{
	bool found = shared_find(scan, stream_id, position->partition);
	bool nulls[POSITION_COLUMNS] = {[POSITION_IDENTITY] = !position->identity};
	Datum values[POSITION_COLUMNS] = {0};

	if (found && same_position(from_row(scan), position))
		return;
	values[POSITION_STREAM] = Int32GetDatum(stream_id);
	values[POSITION_PARTITION] = Int32GetDatum(position->partition);
	values[POSITION_POSITION] = CStringGetTextDatum(position->position);
	if (position->identity)
		values[POSITION_IDENTITY] = CStringGetTextDatum(position->identity);
	values[POSITION_LAG] = Int64GetDatum(position->lag);
	if (found)
		storage_update(scan->table, &scan->tid, values, nulls);
	else
		storage_insert(scan->table, values, nulls);
}

void
positions_write(int32 stream_id, List *positions)
{
	TableScan *scan =
		shared_scan_numbered(&positions_table, RowExclusiveLock, NULL);
	ListCell *cell;

	foreach (cell, positions)
		write_position(scan, stream_id, lfirst(cell));
	storage_finish(scan);
}

Position *
positions_find(List *positions, int32 partition)
{
	ListCell *cell;

	foreach (cell, positions)
	{
		Position *position = lfirst(cell);

		if (position->partition == partition)
			return position;
	}
	return NULL;
}

void
positions_delete_partition(int32 stream_id, int32 partition)
{
	TableScan *scan =
		shared_scan_numbered(&positions_table, RowExclusiveLock, NULL);

	if (shared_find(scan, stream_id, partition))
		storage_delete(scan->table, &scan->tid);
	storage_finish(scan);
}

void
positions_delete(int32 stream_id)
{
	shared_delete(&positions_table, "key", stream_id);
}
