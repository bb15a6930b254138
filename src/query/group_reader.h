/*
 * group_reader.h
 *	  The series of a BucketQuery and their samples, a group at a time.
 *
 * Replicas of one series come as that one series.
 */
#ifndef QUERY_GROUP_READER_H
#define QUERY_GROUP_READER_H

#include "query/bucket_query.h"
#include "query/downsampled.h"
#include "query/series_groups.h"

typedef struct GroupReader GroupReader;

/*
 * Select the series and warn of unknown names.  Return NULL if there are none.
 */
extern GroupReader *group_reader_begin(const BucketQuery *query,
									   const SampleRequest *request);

/* What is downsampled of the request, for warnings: nothing, in a worker. */
extern const Downsampled *group_reader_downsampled(const GroupReader *groups);

/* Whether any series has several scrapers, for warnings: not in a worker. */
extern bool group_reader_has_replicas(const GroupReader *groups);

/* All that it has selected, as a list of Series. */
extern List *group_reader_series(const GroupReader *groups);

/*
 * The next group, which lasts until the next call, or NULL.  The caller adds a
 * group's rows to the result of query->call before it asks for the next, and
 * goes on to the end.  Groups may be left out, as parallel workers have taken
 * them; their rows are then added in their place.
 */
extern const SeriesGroup *group_reader_next(GroupReader *groups);

/* That group's labels, in the current memory context. */
extern Jsonb *group_reader_labels(const GroupReader *groups);

/*
 * A reader of a range, as by reader_begin, for any series of any group.  The
 * caller ends it.  Outside the request it gives what the source has.
 */
extern SourceReader *group_reader_read(GroupReader *groups, CrTime since,
									   CrTime until, bool neighbours);

#endif
