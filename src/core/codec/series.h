/*
 * series.h
 *	  The encoded form of a counter's samples: counter_series.
 *
 * A header and a directory of blocks come first and the blocks' samples after
 * them, so a reader that needs only statistics fetches only the front. Decoding
 * trusts nothing: bytes that break the format end in cr_corrupt.
 */
#ifndef CORE_CODEC_SERIES_H
#define CORE_CODEC_SERIES_H

#include "core/codec/block.h"

typedef struct CrBytes
{
	uint8_t *data;
	size_t size;
} CrBytes;

#define CR_SERIES_HEADER_MAX 64

/* What the header says.  A series has at least one sample. */
typedef struct CrSeriesInfo
{
	CrKind kind;
	uint64_t count;
	CrTime first_time;
	CrTime last_time;
} CrSeriesInfo;

/* An encoded series whose bytes are fetched when they are needed. */
typedef struct CrSeriesRef
{
	CrTime first_time;
	CrTime last_time;
	size_t size;

	/*
	 * Copy "size" bytes from "offset" on into "into".  If this is NULL, "arg"
	 * points to all the bytes.
	 */
	void (*fetch)(void *arg, size_t offset, size_t size, uint8_t *into);
	void *arg;
} CrSeriesRef;

#endif
