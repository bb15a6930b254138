/*
 * series_filter.h
 *	  The conditions by which series are found.
 */
#ifndef STORE_SERIES_SERIES_FILTER_H
#define STORE_SERIES_SERIES_FILTER_H

#include "nodes/pg_list.h"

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

/* Add a LabelMatch, which points to the name and the values. */
static inline void
series_filter_require_label(SeriesFilter *filter, char *name, List *values)
{
	LabelMatch *match = palloc(sizeof(LabelMatch));

	*match = (LabelMatch){name, values};
	filter->labels = lappend(filter->labels, match);
}

#endif
