/*
 * compact.h
 *	  Adding samples to the main table, so that its chunks stay long.
 */
#ifndef STORE_MAINTENANCE_COMPACT_H
#define STORE_MAINTENANCE_COMPACT_H

#include "core/bytes.h"
#include "store/samples/chunks.h"

/*
 * Put samples of one week into chunks, joined with those that they
 * overlap and with short ones beside them.  Unless forced, return false if they
 * are too few to be worth that.  Lookups must see the week's latest chunks.
 */
extern bool compact_into_chunks(Chunks *chunks, int64 series,
								const CrSample *samples, size_t count,
								bool force);

/* Cuts the samples of a cursor where chunks end. */
typedef struct ChunkSplitter
{
	CrCursor *cursor;
	const CrSample *next; /* what is left of the cursor's block */
	size_t left;
	CrBuffer *samples; /* the caller's */
} ChunkSplitter;

/* Set the next chunk's samples, and return how many; 0 at the end. */
extern size_t chunk_splitter_next(ChunkSplitter *splitter,
								  const CrSample **samples);

#endif
