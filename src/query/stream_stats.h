/*
 * stream_stats.h
 *	  What is known of a stream without reading its series.
 */
#ifndef QUERY_STREAM_STATS_H
#define QUERY_STREAM_STATS_H

#include "utils/snapshot.h"

#include "store/catalog/stream.h"

/*
 * The newest time, up to "now", that a consumer or a sorted run has on record;
 * or DT_NOBEGIN.  A record that a sample in the future has spoilt is left out.
 */
extern CrTime stream_newest_sample(const Stream *stream, Snapshot snapshot,
								   CrTime now);

#endif
