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

/* What the header says.  A series has at least one sample. */
typedef struct CrSeriesInfo
{
	CrKind kind;
	uint64_t count;
	CrTime first_time;
	CrTime last_time;
} CrSeriesInfo;

typedef struct CrSeriesWriter CrSeriesWriter;

extern CrSeriesWriter *cr_series_writer_create(CrKind kind);

/* Samples come in order, also from call to call, without exact repeats. */
extern void cr_series_writer_add(CrSeriesWriter *writer,
								 const CrSample *samples, size_t count);

/*
 * Return the series, in memory from cr_alloc, after "reserve" bytes that are
 * the caller's to fill and that count in the size.  The writer is then empty
 * and can take another series.
 */
extern CrBytes cr_series_writer_finish(CrSeriesWriter *writer, size_t reserve);
extern void cr_series_writer_free(CrSeriesWriter *writer);

/* This needs only the first CR_SERIES_HEADER_MAX of the "size" bytes. */
#define CR_SERIES_HEADER_MAX 64

extern void cr_series_info(const uint8_t *data, size_t size,
						   CrSeriesInfo *info);

/* Decode everything, and check that the directory tells the truth. */
extern void cr_series_verify(const uint8_t *data, size_t size);

#endif
