/*
 * relation_sql.h
 *	  Queries of any relation that has the columns ts, metric and value.
 *
 * They are plain SQL, run as the current user in the active snapshot.  So
 * privileges, row security and views apply as they do to the user's own.
 */
#ifndef QUERY_RELATION_SQL_H
#define QUERY_RELATION_SQL_H

#include "utils/relcache.h"

#include "query/matcher.h"
#include "query/relation_labels.h"
#include "query/relation_origin.h"

/* It begins a query of a known stream, whose caller warns of downsampling. */
#define KNOWN_STREAM_MARK "/* of a stream */ "

typedef struct RelationSql
{
	Oid relid;
	RelationOrigin origin;
	RelationLabels labels;
	char *group_by;

	/* It is a security_barrier view of a stream; see relation_sql.c. */
	bool merges_barrier;
} RelationSql;

/* Raise an error if it lacks a column, or has one of the wrong type. */
extern RelationSql *relation_sql_create(Relation relation,
										const RelationOrigin *origin);

/* Takes the key of a series, and aggregates over some of its rows. */
typedef void (*RowReceiver)(void *arg, Slice key, const Datum *values,
							const bool *nulls);

/*
 * Group the rows with since <= ts <= until by series, and give a list of
 * "aggregates", which may be NULL, for each group.
 * A series may come in several parts.  The matchers only narrow the search: the
 * receiver must test them.
 */
extern void relation_sql_run(const RelationSql *sql, const char *aggregates,
							 List *matchers, CrTime since, CrTime until,
							 RowReceiver receive, void *arg);

#endif
