/*
 * series_find.h
 *	  Finding series by metric, labels and id.
 */
#ifndef STORE_SERIES_SERIES_FIND_H
#define STORE_SERIES_SERIES_FIND_H

#include "utils/snapshot.h"

#include "core/bytes.h"
#include "store/catalog/stream.h"
#include "store/series/series.h"
#include "store/series/series_filter.h"

/* The matching series, each once, by rising id, as a list of Series. */
extern List *series_find(const Stream *stream, Snapshot snapshot,
						 const SeriesFilter *filter);

/*
 * The values that a label has among them, each once and sorted by their bytes,
 * as a list of char *.  The empty name gives their metrics.
 */
extern List *series_label_values(const Stream *stream, Snapshot snapshot,
								 const char *name, const SeriesFilter *filter);

typedef struct SeriesNumber
{
	int64 id;
	int64 number; /* NO_NUMBER for a row of version 1 */
} SeriesNumber;

/* Sort by rising number. */
extern void series_numbers_sort(SeriesNumber *series, int count);

/* A new array of their numbers alone. */
extern int64 *series_numbers_alone(const SeriesNumber *series, int count);

/*
 * Append the SeriesNumber of each series from the page with the number *from
 * on, until a page has brought them to "limit".  Move *from past the pages
 * read, and return whether more may follow.
 */
extern bool series_numbers_list(const Stream *stream, Snapshot snapshot,
								int64 *from, size_t limit, CrBuffer *series);

/* All numbers of the series with these ids, by rising number. */
extern SeriesNumber *series_find_numbers(const Stream *stream,
										 Snapshot snapshot, const int64 *ids,
										 int id_count, int *count);

#endif
