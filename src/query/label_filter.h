/*
 * label_filter.h
 *	  Reading the argument "filter".
 */
#ifndef QUERY_LABEL_FILTER_H
#define QUERY_LABEL_FILTER_H

#include "query/matcher.h"

/* A list of Matcher.  Every key names a label. */
extern List *label_filter_read(Jsonb *filter);

#endif
