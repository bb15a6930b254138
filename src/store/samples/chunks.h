/*
 * chunks.h
 *	  The main table: long stretches of one series each.
 *
 * The chunks of a series never overlap in time, nor touch, so one probe of the
 * index finds a range or its neighbours.  None crosses the edge of a UTC week.
 * Both hold because only the holder of LOCK_CHUNKS writes here.
 */
#ifndef STORE_SAMPLES_CHUNKS_H
#define STORE_SAMPLES_CHUNKS_H

#include "core/codec/cursor.h"
#include "store/catalog/stream.h"
#include "store/table/table.h"

extern const TableDef chunks_table;

/* A chunk ends at the first full hour after this many samples. */
#define CHUNK_FULL 65536

typedef struct Chunk
{
	int64 series;
	CrTime first_time;
	CrTime last_time;
	int32 samples;
	Datum data; /* a copy, or of its TOAST pointer */
	ItemPointerData tid;
} Chunk;

/* The last microsecond of the week that holds a time, or CR_TIME_MAX. */
extern CrTime chunk_limit(CrTime time);

/*
 * Whether a chunk in the making, of "count" samples from "first" to "last",
 * ends before a sample at "next".
 */
extern bool chunk_ends(size_t count, CrTime first, CrTime last, CrTime next);

/* Read the scan's row, in any scan of the table. */
extern Chunk *chunk_from_row(const TableScan *scan);
extern void chunk_feed(const Chunk *chunk, CrCursor *cursor);

/* The main table, open for many lookups under one snapshot. */
typedef struct Chunks
{
	Table *table;
	Snapshot snapshot;
	CrKind kind;
	int64 samples_added; /* less those deleted */
	int64 bytes_deleted;

	/* The rest is private. */
	TableScan *forward;
	TableScan *backward;
	CrSeriesWriter *encoder;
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

/* The last chunk that ends before a time, the first that does not, or NULL. */
extern Chunk *chunk_before(Chunks *chunks, int64 series, CrTime time);
extern Chunk *chunk_from(Chunks *chunks, int64 series, CrTime time);

/* Scan all chunks by series and time, from the given series on. */
extern TableScan *chunks_scan(Chunks *chunks, int64 series);

/* The samples are in order, and overlap no chunk that remains. */
extern void chunk_insert(Chunks *chunks, int64 series, const CrSample *samples,
						 size_t count);

/* Return false if another transaction has deleted it since our snapshot. */
extern bool chunk_delete(Chunks *chunks, Chunk *chunk);

/* Return a chunk's samples from a time on, and set their number. */
extern CrSample *chunk_decode(const Chunk *chunk, CrKind kind, CrTime since,
							  size_t *count);

/* Let lookups see what this transaction has written. */
extern void chunks_refresh(Chunks *chunks);

#endif
