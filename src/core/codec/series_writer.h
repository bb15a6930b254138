/*
 * series_writer.h
 *	  Encoding samples as a series.
 */
#ifndef CORE_CODEC_SERIES_WRITER_H
#define CORE_CODEC_SERIES_WRITER_H

#include "core/codec/series.h"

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

#endif
