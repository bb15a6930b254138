/*
 * series_page_writer.h
 *	  Filling a series page.
 */
#ifndef CORE_CODEC_SERIES_PAGE_WRITER_H
#define CORE_CODEC_SERIES_PAGE_WRITER_H

#include "core/codec/series_page.h"

/* No key may be longer than this. */
#define CR_SERIES_PAGE_MAX_KEY (UINT16_MAX - 1)

typedef struct CrSeriesPageWriter CrSeriesPageWriter;

extern CrSeriesPageWriter *cr_series_page_writer_create(void);
extern void cr_series_page_writer_free(CrSeriesPageWriter *writer);

/*
 * Numbers rise.  Return false if the page has no room for the series, which an
 * empty one always has.
 */
extern bool cr_series_page_add(CrSeriesPageWriter *writer, int64_t id,
							   int64_t number, const char *key, size_t size);

/* Append the page, and empty the writer.  Return the number of its series. */
extern size_t cr_series_page_finish(CrSeriesPageWriter *writer, CrBuffer *out);

#endif
