/*
 * unknown_names.h
 *	  The warning for a metric or a label that a stream does not have.
 */
#ifndef QUERY_UNKNOWN_NAMES_H
#define QUERY_UNKNOWN_NAMES_H

#include "query/series_set.h"

/*
 * Warn of the metric, which may be NULL, and of each of a list of labels,
 * unless the stream's definition or any of its series has it.  That costs next
 * to nothing if one of the series that the query has selected does.
 */
extern void warn_of_unknown_names(const SeriesQuery *query, List *selected,
								  const char *metric, List *labels);

#endif
