/*
 * chunks.h
 *	  The main table of version 1: long stretches of one series each.
 *
 * The chunks of a series never overlap in time, nor touch, so one probe of the
 * index finds a range or its neighbours.  A stream that was made by a later
 * release has no such table.
 */
#ifndef STORE_VERSION1_CHUNKS_H
#define STORE_VERSION1_CHUNKS_H

#include "core/codec/cursor.h"
#include "store/catalog/stream.h"
#include "store/table/table.h"

extern const TableDef chunks_table;

typedef struct Chunk
{
	int64 series;
	CrTime first_time;
	CrTime last_time;
	int32 samples;
	Datum data; /* a copy, or of its TOAST pointer */
	ItemPointerData tid;
} Chunk;

/* Read the scan's row, in any scan of the table. */
extern Chunk *chunk_from_row(const TableScan *scan);
extern void chunk_feed(const Chunk *chunk, CrCursor *cursor);

/* The table, open for many lookups under one snapshot. */
typedef struct Chunks
{
	Table *table;
	TableScan *forward;
	TableScan *backward;
} Chunks;

extern Chunks *chunks_open(const Stream *stream, LOCKMODE mode,
						   Snapshot snapshot);
extern void chunks_close(Chunks *chunks);

/*
 * The chunks that reach into since..until, as a list of Chunk in time order.
 * With "neighbours", also those that have the nearest sample on either side.
 */
extern List *chunks_find(Chunks *chunks, int64 series, CrTime since,
						 CrTime until, bool neighbours);

#endif
