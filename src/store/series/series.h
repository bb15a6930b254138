/*
 * series.h
 *	  A series in memory: its id, its metric and its labels.
 *
 * A query may hold a million, so those of one page of the dictionary share
 * their text.  A Series may be copied by value.
 */
#ifndef STORE_SERIES_SERIES_H
#define STORE_SERIES_SERIES_H

#include "nodes/pg_list.h"
#include "utils/jsonb.h"

#include "core/codec/series_page.h"
#include "store/series/series_key.h"

typedef struct Series
{
	int64 id;

	/* For the reader: where its samples are, and where it has more. */
	int64 number;
	struct Series *twin;

	/*
	 * Private: the number of labels, and how many bytes after this array the
	 * metric and each label begin.
	 */
	const uint16 *terms;
} Series;

/* A series without a number, so no reader can be asked for its samples. */
extern Series *series_of_key(int64 id, Slice key);

/* An array of those at "count" places of a page, in one piece of "memory". */
extern Series *series_of_page(const CrSeriesPage *page, const uint16 *places,
							  int count, MemoryContext memory);

/* The text that these give is not copied, and is followed by a NUL. */
extern Slice series_metric(const Series *series);
extern bool series_label(const Series *series, const char *name, Slice *value);

static inline int
series_label_count(const Series *series)
{
	return series->terms[0];
}

/* Labels are in the order of the bytes of their names. */
extern Label series_label_at(const Series *series, int index);

/* A new object of strings. */
extern Jsonb *series_labels(const Series *series);

/* The one with an id in a list of Series by rising id, or NULL. */
extern Series *series_with_id(const List *series, int64 id);

#endif
