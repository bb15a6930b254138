/*
 * unknown_names.h
 *	  The warning for a metric or a label that a source does not have.
 */
#ifndef QUERY_UNKNOWN_NAMES_H
#define QUERY_UNKNOWN_NAMES_H

#include "query/source.h"

/*
 * Warn of each metric and label that a list of Matcher names, and of each of a
 * further list of labels, unless the source declares it or any of its series
 * has it.  That costs next to nothing if one of the selected series does.
 */
extern void warn_of_unknown_names(SeriesSource *source, List *selected,
								  List *matchers, List *labels);

#endif
