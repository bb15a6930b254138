/*
 * label_groups.h
 *	  Grouping series by the argument "group_by".
 */
#ifndef QUERY_LABEL_GROUPS_H
#define QUERY_LABEL_GROUPS_H

#include "utils/array.h"

#include "query/series_groups.h"

/* Among the names to group by: every label. */
#define ALL_LABELS "*"

typedef struct LabelGrouping
{
	List *names;		 /* of char *; METRIC_LABEL may be one */
	bool all;			 /* and then by all labels, */
	const char *ignored; /* but for this one, if any */
} LabelGrouping;

/* The names in an array, as a list of char *. */
extern List *label_groups_read(ArrayType *group_by);

/* Where there may be several metrics, ALL_LABELS takes in the metric. */
extern LabelGrouping label_grouping_make(List *names, bool several_metrics,
										 const char *ignored);

/* The labels that it names, as a new list of char *. */
extern List *label_grouping_labels(const LabelGrouping *grouping);

typedef struct LabelGroups
{
	List *series;
	int count;
	int *starts; /* where each group begins in the list, and the last ends */
} LabelGroups;

/*
 * Put a list of Series in the order of their groups, which is that of the bytes
 * of their values for those labels.
 */
extern LabelGroups label_groups_make(List *series,
									 const LabelGrouping *grouping);

/* One of the groups, without columns. */
extern SeriesGroup label_groups_get(const LabelGroups *groups, int number);

/* Those of the labels that a group's series have. */
extern Jsonb *label_groups_labels(const SeriesGroup *group,
								  const LabelGrouping *grouping);

/* A series' value for one of the names, or "". */
extern Slice label_groups_value(const Series *series, const char *name);

#endif
