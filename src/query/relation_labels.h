/*
 * relation_labels.h
 *	  The series that a row of any relation belongs to.
 */
#ifndef QUERY_RELATION_LABELS_H
#define QUERY_RELATION_LABELS_H

#include "query/relation_sql.h"

/*
 * The key of series_key.h, from the metric as text and then either the labels
 * as jsonb or each label column as text.  Without a metric its data is NULL.
 */
extern Slice relation_series_key(const RelationSql *sql, const Datum *values,
								 const bool *nulls);

#endif
