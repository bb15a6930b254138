/*
 * series_find.h
 *	  Finding series by metric, labels and id.
 */
#ifndef STORE_SERIES_SERIES_FIND_H
#define STORE_SERIES_SERIES_FIND_H

#include "utils/snapshot.h"

#include "store/catalog/stream.h"
#include "store/series/series.h"

/* A label must have one of these values, compared as bytes. */
typedef struct LabelMatch
{
	char *name;
	List *values; /* of char *; NIL matches nothing */
} LabelMatch;

/*
 * A label must pass this test, which is made once for each of its values, and
 * only on series that meet the other conditions.  An absent label has the empty
 * value, and the metric is the label with the empty name.
 */
typedef struct LabelTest
{
	const char *name;
	bool (*test)(void *arg, const char *value);
	void *arg;
} LabelTest;

/* Conditions that the dictionary serves.  All must hold. */
typedef struct SeriesFilter
{
	List *metrics; /* of char *: any of them; NIL for all */
	List *labels;  /* of LabelMatch */
	int64 *ids;	   /* any of them; NULL for all */
	int id_count;
	List *tests; /* of LabelTest */
} SeriesFilter;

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

/* All numbers of the series with these ids, by rising number. */
extern SeriesNumber *series_find_numbers(const Stream *stream,
										 Snapshot snapshot, const int64 *ids,
										 int id_count, int *count);

#endif
