/*
 * source.c
 *	  Where series come from: a stream's storage, or a query of any relation.
 */
#include "postgres.h"

#include "query/selector.h"
#include "query/source.h"
#include "query/stream_source.h"

SeriesSource *
source_open(Oid relid)
{
	return stream_source_open(stream_open(relid, AccessShareLock, false));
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
