/*
 * earlier_samples.h
 *	  The step that led to the first sample that a query has read of a series.
 *
 * It decides whether a gauge still stands as the range begins.  That is seldom
 * in doubt, so the samples before the range are read only when it is.
 */
#ifndef QUERY_EARLIER_SAMPLES_H
#define QUERY_EARLIER_SAMPLES_H

#include "query/group_reader.h"

typedef struct EarlierSamples EarlierSamples;

/* "reader" is the query's own, with neighbours, of a range from "since" on. */
extern EarlierSamples *
earlier_samples_begin(GroupReader *groups, SourceReader *reader, CrTime since);
extern void earlier_samples_end(EarlierSamples *earlier);

/*
 * The time of a series' last row before "time", or INT64_MIN.  If the series
 * cannot stand at "since" either way, it may be an earlier row's.
 */
extern CrTime earlier_samples_find(EarlierSamples *earlier,
								   const Series *series, CrTime time);

#endif
