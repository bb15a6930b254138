/*
 * label_groups.h
 *	  The series that a call of rates sums, by its "filter" and "group_by".
 */
#ifndef QUERY_LABEL_GROUPS_H
#define QUERY_LABEL_GROUPS_H

#include "utils/array.h"

#include "store/samples/reader.h"

typedef struct LabelGroup
{
	Jsonb *labels; /* those of "group_by" that its series have */
	List *series;  /* of Series, by rising id */
} LabelGroup;

/* The matching series of a metric, by rising id.  "filter" may be NULL. */
extern List *label_groups_find(const Stream *stream, Snapshot snapshot,
							   char *metric, Jsonb *filter);

/*
 * Divide series into a list of LabelGroup, in the order of the bytes of their
 * values for the labels "group_by", which may be NULL.
 */
extern List *label_groups_form(List *series, ArrayType *group_by);

#endif
