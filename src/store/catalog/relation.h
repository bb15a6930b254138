/*
 * relation.h
 *	  The foreign table through which users see a stream.
 */
#ifndef STORE_CATALOG_RELATION_H
#define STORE_CATALOG_RELATION_H

#include "store/catalog/stream.h"

/* Whether every stream has a column of this name, or PostgreSQL reserves it. */
extern bool relation_reserves(const char *name);

/* Make the relation for a definition, as the current user. */
extern Oid relation_create(const Stream *stream, Oid schema, const char *name);

/* Add columns for a list of Mapping, which the catalog must already have. */
extern void relation_add_labels(const Stream *stream, List *labels);

/* Drop the relation, as the current user. */
extern void relation_drop(const Stream *stream);

/* Whether the relation has just the columns that the definition gives it. */
extern bool relation_matches(const Stream *stream);

/*
 * For event triggers, as lists of OIDs: the relations that the command has
 * altered, and the foreign tables that it has dropped or dropped a column of.
 */
extern List *relations_altered(void);
extern List *relations_dropped(void);

#endif
