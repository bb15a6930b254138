/*
 * selection.h
 *	  The series and samples of one remote read query, as Prometheus needs them.
 */
#ifndef HTTP_REMOTE_READ_SELECTION_H
#define HTTP_REMOTE_READ_SELECTION_H

#include "http/remote_read/request.h"
#include "query/series_set.h"

/* A sample in Prometheus' terms. */
typedef struct ReadSample
{
	int64 time;	 /* milliseconds since 1970 */
	uint64 bits; /* of a double */
} ReadSample;

typedef struct ReadSelection ReadSelection;

extern ReadSelection *read_selection_create(const Stream *stream,
											Snapshot snapshot,
											const ReadQuery *wanted);
extern void read_selection_end(ReadSelection *selection);

/* Series are numbered from 0, in the order of their labels. */
extern int read_selection_count(const ReadSelection *selection);

/* Append a series' labels, as field 1 of a TimeSeries or ChunkedSeries. */
extern void read_selection_put_labels(const ReadSelection *selection,
									  int series, StringInfo out);

/* Begin on a series' samples, of which there may be none. */
extern void read_selection_open(ReadSelection *selection, int series);

/*
 * Take the next ones, stale marks included, and return how many.  That is less
 * than "room" only at their end.  Their times rise strictly.
 */
extern int read_selection_take(ReadSelection *selection, ReadSample *samples,
							   int room);

#endif
