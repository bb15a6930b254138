/*
 * rescan_reader.h
 *	  One reader for many passes of a scan, once that is cheaper.
 */
#ifndef QUERY_RESCAN_READER_H
#define QUERY_RESCAN_READER_H

#include "query/series_set.h"

typedef struct RescanReader RescanReader;

/*
 * Every pass reads in one snapshot, and selects only series that pass "filter",
 * which must last.  It allocates in the memory context of its creation.
 */
extern RescanReader *rescan_reader_create(const SeriesFilter *filter);
extern void rescan_reader_end(RescanReader *rescans);

/*
 * Tell of a pass.  Return a reader for it, which the caller must not end; or
 * NULL, if it is to begin its own.
 */
extern Reader *rescan_reader_get(RescanReader *rescans,
								 const SeriesQuery *query);

#endif
