/*
 * replicas.h
 *	  Series that are one counter or gauge, seen by several scrapers.
 */
#ifndef QUERY_REPLICAS_H
#define QUERY_REPLICAS_H

#include "query/source.h"

/* One Series for each set of a list's series that differ only in a label. */
extern List *replicas_join(List *series, const char *label);

/* What the source must be asked for, to answer a request for joined series. */
extern SampleRequest replicas_request(const SampleRequest *request);

/* As the source's "read", for such a list. */
extern SourceReader *replicas_read(SeriesSource *source, List *joined,
								   const SampleRequest *request,
								   bool neighbours);

/*
 * Each scraper's own samples of a gauge, as a list of Samples, for the cursor
 * that such a reader opened last.  It lasts as long as that cursor.
 */
extern List *replicas_scrapes(const SourceReader *reader);

/* The shortest of the scrapers' latest steps up to a time, or 0. */
extern uint64 scrapes_interval(List *scrapes, CrTime time);

#endif
