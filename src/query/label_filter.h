/*
 * label_filter.h
 *	  Selecting series by a metric and the argument "filter".
 */
#ifndef QUERY_LABEL_FILTER_H
#define QUERY_LABEL_FILTER_H

#include "query/series_set.h"

/* A list of LabelMatch, in which "" stands for the absence of the label. */
extern List *label_filter_read(Jsonb *filter);

/* Make a query select the series that have all those, and the metric if any. */
extern void label_filter_apply(SeriesQuery *query, const char *metric,
							   List *matches);

/* The labels that they name, as a list of char *. */
extern List *label_filter_names(List *matches);

#endif
