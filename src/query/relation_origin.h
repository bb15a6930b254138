/*
 * relation_origin.h
 *	  The table whose metrics and values a relation shows, through any views.
 */
#ifndef QUERY_RELATION_ORIGIN_H
#define QUERY_RELATION_ORIGIN_H

#include "store/catalog/stream.h"

typedef struct RelationOrigin
{
	Oid relid; /* InvalidOid if a view changes them, or joins several */
	const Stream *stream; /* if it is one */
	bool is_remote;		  /* it, or a partition, is another foreign table */
} RelationOrigin;

/* The relation whose column of this name views pass on unchanged, if any. */
extern Oid column_origin(Oid relid, const char *name);

/* It locks what it finds, and checks no privilege. */
extern RelationOrigin relation_origin(Oid relid);

#endif
