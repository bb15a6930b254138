/*
 * series_groups.h
 *	  Series divided into groups by their keys, in the order of those keys.
 */
#ifndef QUERY_SERIES_GROUPS_H
#define QUERY_SERIES_GROUPS_H

#include "utils/sortsupport.h"

#include "query/series_set.h"

/* One thing to be known of each series. */
typedef struct GroupColumn
{
	Oid type;
	Oid collation;

	/* For a key, the operator that orders it.  Keys come first. */
	Oid sort_operator;
	bool nulls_first;

	/* Optional: raise an error unless two series of one group agree in it. */
	void (*check_same)(Datum first, Datum other);
} GroupColumn;

typedef struct SeriesGrouping
{
	const GroupColumn *columns;
	int column_count;

	/* Work out the columns of a series.  They must last until the next call. */
	void (*evaluate)(void *arg, const Series *series, Datum *values,
					 bool *nulls);
	void *arg;
} SeriesGrouping;

typedef struct SeriesGroup
{
	Series *const *series; /* by rising id */
	int count;

	/* The columns of its first series. */
	const Datum *values;
	const bool *nulls;
} SeriesGroup;

typedef struct SeriesGroups SeriesGroups;

/*
 * Take the result of series_select, and leave it in the order of the groups,
 * for series_read.  Their columns spill past work_mem.
 */
extern SeriesGroups *series_groups_begin(List *series,
										 const SeriesGrouping *grouping);

/* The next group, which lasts until the next call, or NULL. */
extern const SeriesGroup *series_groups_next(SeriesGroups *groups);
extern void series_groups_end(SeriesGroups *groups);

#endif
