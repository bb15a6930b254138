/*
 * page_writer.h
 *	  Filling sample pages with fragments.
 */
#ifndef STORE_SAMPLES_PAGE_WRITER_H
#define STORE_SAMPLES_PAGE_WRITER_H

#include "store/samples/page.h"

/* Writes sample pages of one group.  Series must come by rising id. */
typedef struct PageWriter PageWriter;

/* Sample pages for staging hold only loose fragments, and never need TOAST. */
extern PageWriter *page_writer_begin(Table *table, int64 group, CrKind kind,
									 bool staging);
extern void page_writer_add(PageWriter *writer, int64 series,
							const CrSample *samples, size_t count);

/* Take over a fragment of a page that is not bare, without decoding it. */
extern void page_writer_copy(PageWriter *writer, const Fragment *fragment);

/* Return the bytes written in all. */
extern int64 page_writer_end(PageWriter *writer);

#endif
