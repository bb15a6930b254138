/*
 * label_filter.h
 *	  Selecting series by a metric and the argument "filter".
 */
#ifndef QUERY_LABEL_FILTER_H
#define QUERY_LABEL_FILTER_H

#include "query/series_set.h"

/* A list of LabelMatch, in which "" stands for the absence of the label. */
extern List *label_filter_read(Jsonb *filter);

/* Make a query select the series of a metric that have all those matches. */
extern void label_filter_apply(SeriesQuery *query, const char *metric,
							   List *matches);

#endif
