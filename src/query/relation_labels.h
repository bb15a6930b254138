/*
 * relation_labels.h
 *	  The series that a row of any relation belongs to.
 */
#ifndef QUERY_RELATION_LABELS_H
#define QUERY_RELATION_LABELS_H

#include "nodes/pg_list.h"

#include "store/series/series_key.h"

/* Where a relation has its labels. */
typedef struct RelationLabels
{
	char *relation;	 /* its name, quoted and with its schema */
	bool has_object; /* in the column "labels"; or else */
	List *columns;	 /* in these, by name */
} RelationLabels;

/*
 * The key of series_key.h, from the metric as text and then either the object
 * as jsonb or each label column as text.  Without a metric its data is NULL.
 */
extern Slice relation_series_key(const RelationLabels *from,
								 const Datum *values, const bool *nulls);

#endif
