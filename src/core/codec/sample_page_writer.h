/*
 * sample_page_writer.h
 *	  Filling sample pages, one after another.
 */
#ifndef CORE_CODEC_SAMPLE_PAGE_WRITER_H
#define CORE_CODEC_SAMPLE_PAGE_WRITER_H

#include "core/codec/sample_page.h"

/* The size of a page may be set between these. */
#define CR_SAMPLE_PAGE_LEAST 256
#define CR_SAMPLE_PAGE_MOST 8192

/* A finished page, which lasts until the callback returns. */
typedef struct CrWrittenPage
{
	const uint8_t *data;
	size_t size;
	int64_t first_key;
	int64_t last_key;
	CrTime first_time;
	CrTime last_time;
	uint64_t samples;
} CrWrittenPage;

typedef void (*CrPageSink)(void *arg, const CrWrittenPage *page);

typedef struct CrPageWriter CrPageWriter;

/* Its buffers are all made here, and then only grow by cr_realloc. */
extern CrPageWriter *cr_page_writer_create(CrKind kind, size_t page_size,
										   CrPageSink sink, void *arg);

/*
 * Keys never fall.  The samples of one key are in order and without exact
 * repeats, also from call to call, and may go on over several pages.
 */
extern void cr_page_writer_add(CrPageWriter *writer, int64_t key,
							   const CrSample *samples, size_t count);

/* Finish the page at hand, if there is one.  Any key may follow. */
extern void cr_page_writer_flush(CrPageWriter *writer);
extern void cr_page_writer_free(CrPageWriter *writer);

#endif
