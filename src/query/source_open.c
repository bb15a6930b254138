/*
 * source_open.c
 *	  The source and the matchers that a call's first arguments name.
 */
#include "postgres.h"

#include "storage/lmgr.h"
#include "utils/lsyscache.h"

#include "query/relation_source.h"
#include "query/selector.h"
#include "query/source_open.h"
#include "query/stream_source.h"

SeriesSource *
source_open(Oid relid)
{
	const Stream *stream;

	/* What is no relation at all gets the error for a missing stream. */
	LockRelationOid(relid, AccessShareLock);
	stream = stream_open(relid, AccessShareLock, get_rel_name(relid) != NULL);
	return stream ? stream_source_open(stream) : relation_source_open(relid);
}

List *
source_matchers(SeriesSource *source, const char *metric)
{
	List *by_name =
		list_make1(matcher_create(METRIC_LABEL, MATCH_EQUAL, metric));

	if (strchr(metric, '{') == NULL || source->find(source, by_name) != NIL)
		return by_name;
	return selector_parse(metric);
}
