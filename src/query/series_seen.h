/*
 * series_seen.h
 *	  When each of a stream's series has its first or its last sample.
 */
#ifndef QUERY_SERIES_SEEN_H
#define QUERY_SERIES_SEEN_H

#include "utils/snapshot.h"

#include "store/catalog/stream.h"

typedef struct SeriesSeen SeriesSeen;

/* Work it out for all series.  Stale marks do not count. */
extern SeriesSeen *series_seen_read(const Stream *stream, Snapshot snapshot,
									bool last);

/* Return false if the series has no sample. */
extern bool series_seen_find(const SeriesSeen *seen, int64 id, CrTime *time);

#endif
