/*
 * series.h
 *	  Questions about one series of a stream.
 */
#ifndef QUERY_SERIES_H
#define QUERY_SERIES_H

#include "store/samples/reader.h"
#include "store/series/series_key.h"

/* Set "value" to a label's, which is not copied, or return false. */
static inline bool
series_label(const Series *series, const char *name, Slice *value)
{
	JsonbValue found;

	if (!getKeyJsonValueFromContainer(&series->labels->root, name, strlen(name),
									  &found))
		return false;
	*value = (Slice){found.val.string.val, found.val.string.len};
	return true;
}

/* Whether a reader has anything to give of the series. */
static inline bool
series_has_samples(Reader *reader, const Series *series)
{
	CrCursor *cursor = reader_open(reader, series->id);
	bool found = cr_cursor_next(cursor) != NULL;

	reader_release(reader, cursor);
	return found;
}

#endif
