/*
 * source.h
 *	  Where series come from: a stream's storage, or a query of any relation.
 */
#ifndef QUERY_SOURCE_H
#define QUERY_SOURCE_H

#include "query/matcher.h"

/* Which samples are wanted, besides the nearest on either side of them. */
typedef struct SampleRequest
{
	CrTime since; /* both included */
	CrTime until;
	bool gauges;	/* whether values that no counter has are wanted */
	uint64 max_gap; /* if not 0, no longer step is of interest */
} SampleRequest;

typedef struct SeriesSource SeriesSource;
typedef struct SourceReader SourceReader;

struct SeriesSource
{
	const char *name; /* for messages */

	/* NULL unless the relation is a stream, all of which the user may read. */
	const Stream *stream;

	/* The stream whose metrics and values these are, also beneath a view. */
	const Stream *base_stream;

	/* The names that need no series to be known, as lists of char *. */
	List *declared_metrics;
	List *declared_labels;

	/* Of the cursors' values.  It is known after "select". */
	CrValueType value_type;

	/* The Series that a list of Matcher accepts, whose samples go unread. */
	List *(*find)(SeriesSource *source, List *matchers);

	/*
	 * Optional: the values of a label, or of METRIC_LABEL, among those.  They
	 * are a list of char *, each once and in order.
	 */
	List *(*values)(SeriesSource *source, List *matchers, const char *label);

	/* As "find", for reading.  It is called once. */
	List *(*select)(SeriesSource *source, List *matchers,
					const SampleRequest *request);

	/*
	 * As reader_begin, for some of those, and at least one.  Beyond the request
	 * a source may have no more than each series' last step before it.
	 */
	SourceReader *(*read)(SeriesSource *source, List *series, CrTime since,
						  CrTime until, bool neighbours);

	/* The latest time up to "now" of which it knows a sample, or DT_NOBEGIN. */
	CrTime (*newest)(SeriesSource *source, CrTime now);
};

/* As reader_open, reader_release and reader_end. */
struct SourceReader
{
	CrCursor *(*open)(SourceReader *reader, const Series *series);
	void (*release)(SourceReader *reader, CrCursor *cursor);
	void (*end)(SourceReader *reader);
};

/* The time of the last row up to "until" that a reader has, or INT64_MIN. */
static inline CrTime
source_latest_time(SourceReader *reader, const Series *series, CrTime until)
{
	CrCursor *cursor = reader->open(reader, series);
	CrTime time;

	cr_cursor_set_view(cursor, CR_VIEW_ROWS, false);
	time = cr_cursor_latest_time(cursor, until);
	reader->release(reader, cursor);
	return time;
}

#endif
