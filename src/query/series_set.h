/*
 * series_set.h
 *	  The series that a query selects, and a reader of their samples.
 */
#ifndef QUERY_SERIES_SET_H
#define QUERY_SERIES_SET_H

#include "store/samples/reader.h"

typedef bool (*SeriesTest)(void *arg, const Series *series);

typedef struct SeriesQuery
{
	const Stream *stream;
	Snapshot snapshot;

	/* As in reader_begin. */
	CrTime since;
	CrTime until;
	bool neighbours;

	/* A series must pass the index's filter, and then the test, if any. */
	SeriesFilter filter;
	SeriesTest test;

	/*
	 * With "omit_empty" it must also have a sample to read, and only then is
	 * it put to "late_test", if any.  That is for tests that can raise errors.
	 */
	bool omit_empty;
	SeriesTest late_test;
	void *arg;

	/* The caller's reader of this range and at least these series, or NULL. */
	Reader *reader;
} SeriesQuery;

/* A list of Series, by rising id. */
extern List *series_select(const SeriesQuery *query);

/*
 * A reader of some of those, or NULL for none.  It is fastest if they are
 * opened in the order of the list.
 */
extern Reader *series_read(const SeriesQuery *query, List *series);

/* A cursor over the samples that are rows of the relation: no stale marks. */
static inline CrCursor *
series_open_rows(Reader *reader, const Series *series)
{
	CrCursor *cursor = reader_open(reader, series);

	cr_cursor_set_view(cursor, CR_VIEW_ROWS, false);
	return cursor;
}

/* For messages: its metric and labels. */
extern char *series_name(const Series *series);

#endif
