/*
 * label_groups.h
 *	  Grouping series by the argument "group_by".
 */
#ifndef QUERY_LABEL_GROUPS_H
#define QUERY_LABEL_GROUPS_H

#include "utils/array.h"

#include "query/series_groups.h"

/* The names in an array, as a list of char *. */
extern List *label_groups_read(ArrayType *group_by);

/* Groups come in the order of the bytes of their values for those labels. */
extern SeriesGroups *label_groups_begin(List *series, List *names);

/* Those of the labels that a group's series have. */
extern Jsonb *label_groups_labels(const SeriesGroup *group, List *names);

/* A group's value of the first of the labels, or "". */
extern char *label_groups_first_value(const SeriesGroup *group);

#endif
