/*
 * old_reader.h
 *	  Reading the samples that are still in rows of version 1.
 */
#ifndef STORE_VERSION1_OLD_READER_H
#define STORE_VERSION1_OLD_READER_H

#include "store/catalog/stream.h"
#include "store/samples/fragment_set.h"
#include "store/samples/page_query.h"

typedef struct OldReader OldReader;

/* As reader_begin, for rising ids that outlast it. */
extern OldReader *old_reader_begin(const Stream *stream, Snapshot snapshot,
								   const int64 *ids, int count, CrTime since,
								   CrTime until, bool neighbours);
extern void old_reader_add(OldReader *reader, int64 id, FragmentSet *set);
extern void old_reader_end(OldReader *reader);

/*
 * Run a query by ids over the runs of version 1.  The snapshot is registered.
 */
extern void old_runs_query(const Stream *stream, Table *pages,
						   Snapshot snapshot, const PageQuery *query);

#endif
