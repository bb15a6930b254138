/*
 * replicas.h
 *	  Series that are one counter or gauge, seen by several scrapers.
 */
#ifndef QUERY_REPLICAS_H
#define QUERY_REPLICAS_H

#include "query/source.h"

/* One Series for each set of a list's series that differ only in a label. */
extern List *replicas_join(List *series, const char *label);

/* As the source's "read", for such a list. */
extern SourceReader *replicas_read(SeriesSource *source, List *joined,
								   const SampleRequest *request,
								   bool neighbours);

#endif
