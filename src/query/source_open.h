/*
 * source_open.h
 *	  The source and the matchers that a call's first arguments name.
 */
#ifndef QUERY_SOURCE_OPEN_H
#define QUERY_SOURCE_OPEN_H

#include "query/source.h"

/* A source that shows what the current user's query would, or an error. */
extern SeriesSource *source_open(Oid relid);

/* For a metric's name or a selector.  A metric of that very name wins. */
extern List *source_matchers(SeriesSource *source, const char *metric);

#endif
