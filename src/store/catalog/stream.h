/*
 * stream.h
 *	  A stream's definition, as the catalog holds it.
 */
#ifndef STORE_CATALOG_STREAM_H
#define STORE_CATALOG_STREAM_H

#include "catalog/pg_type_d.h"
#include "nodes/pg_list.h"
#include "storage/lockdefs.h"
#include "utils/jsonb.h"

#include "core/sample.h"
#include "store/catalog/settings.h"

/* An entry of "labels", "counters" or "gauges": our name, and the message's. */
typedef struct Mapping
{
	char *name;
	char *path;
	bool pattern; /* in a list of metrics, a star in it stands for any text */
} Mapping;

typedef struct Stream
{
	int32 id;			 /* names its storage; survives a dump */
	Oid relid;			 /* its relation */
	Oid owner;			 /* the relation's owner */
	char *name;			 /* the relation's name, for messages */
	int64 revision;		 /* grows with every change of the definition */
	int storage_version; /* see storage_version.h */
	char *source;
	char *format;
	char *time_field;
	List *labels;	/* of Mapping */
	List *counters; /* of Mapping; NIL for all */
	List *gauges;	/* of Mapping; NIL for none */
	Oid value_type; /* FLOAT8OID, INT8OID or NUMERICOID */
	CrKind kind;
	StreamSettings settings;
} Stream;

static inline CrKind
stream_kind(Oid value_type)
{
	return value_type == FLOAT8OID ? CR_FLOAT : CR_WHOLE;
}

/*
 * Lock a stream's relation until the transaction ends, and read its latest
 * definition.  Whoever touches a stream's storage holds such a lock, so DROP
 * waits for them.  If the relation is gone or is no stream, return NULL or
 * raise an error.  No privilege is checked.
 */
extern Stream *stream_open(Oid relid, LOCKMODE mode, bool missing_ok);

/* The relation OIDs of this database's streams. */
extern List *stream_list(void);

/* The id of a relation's stream, or 0 if it has none.  Takes no lock on it. */
extern int32 stream_id(Oid relid);

/* The reverse: a stream's relation, or InvalidOid. */
extern Oid stream_relid(int32 id);

/* Raise an error unless the current user has the rights of the owner. */
extern void stream_check_owner(Oid relid);

/* stream_open for the owner alone.  Nobody else gets to queue for the lock. */
extern Stream *stream_open_owned(Oid relid, LOCKMODE mode);

/*
 * Read "name=path", or "x" for "x=x".  Either part may come out empty.  Only
 * the short form can be a pattern, and release 1.0.0 stored none of those.
 */
extern Mapping *mapping_from_text(const char *text);

/* A list of Mapping as a text array, in the short form where there is one. */
extern Datum mappings_show(List *mappings);

extern bool mappings_have_pattern(List *mappings);

/*
 * Enter a stream for the relation stream->relid, filling in its id, revision,
 * owner, name and storage version.
 */
extern void stream_insert(Stream *stream);

/*
 * Store a changed definition as the next revision.  The caller holds
 * ShareUpdateExclusiveLock or more on the relation.
 */
extern void stream_update(Stream *stream);

/*
 * Record a storage version, in the transaction that makes it true.  The caller
 * has just made the stream, or holds LOCK_RUNS.
 */
extern void stream_set_storage_version(Stream *stream, int version);

/* Remove the entry of a relation that was dropped. */
extern void stream_delete(Oid relid);

#endif
