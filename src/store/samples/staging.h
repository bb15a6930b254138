/*
 * staging.h
 *	  The table of samples whose segments are not yet sealed.
 *
 * It has no index and no TOAST, so that vacuum leaves nothing behind.  Readers
 * take all of its rows, whatever the state of their segments.
 */
#ifndef STORE_SAMPLES_STAGING_H
#define STORE_SAMPLES_STAGING_H

#include "store/catalog/stream.h"
#include "store/samples/sample_buffer.h"
#include "store/table/table.h"

extern const TableDef staging_table;

/* Stage the result of sample_buffer_sort; "first" if the segment may be new. */
extern void staging_write(const Stream *stream, int64 segment, bool first,
						  const BufferedSeries *series, int count);

/*
 * Each commit leaves a row that every query has to look at, however few samples
 * it has.  If there are many such small pages, set a segment that has some.
 * Maintenance seals its rows so far, which changes nothing but where they are.
 */
extern bool staging_has_small_pages(const Stream *stream, int64 *segment);

/* Told how many of a segment's samples are built. */
typedef void (*BuildProgress)(int64 done);

/* Move a segment from staging to a run, in the caller's transaction. */
extern void samples_seal(const Stream *stream, int64 segment,
						 BuildProgress progress);

#endif
