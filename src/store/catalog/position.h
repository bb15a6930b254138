/*
 * position.h
 *	  How far a stream has read each partition of its source.
 */
#ifndef STORE_CATALOG_POSITION_H
#define STORE_CATALOG_POSITION_H

#include "nodes/pg_list.h"
#include "utils/snapshot.h"

/*
 * A stored position in this partition stands for all those that have none: it
 * is a target, such as "latest", that the broker has yet to be asked about.
 */
#define PARTITION_UNRESOLVED (-1)

typedef struct Position
{
	int32 partition;
	char *position; /* as users see it: an offset, or an entry id */
	char *identity; /* the source's own notes, to notice loss; or NULL */
	int64 lag;		/* messages beyond it, or -1 if not known */
} Position;

/* A list of Position, by rising partition. */
extern List *positions_read(int32 stream_id, Snapshot snapshot);

/* Store a list of Position.  Those that are unchanged cost no write. */
extern void positions_write(int32 stream_id, List *positions);

/* The entry of a list for one partition, or NULL. */
extern Position *positions_find(List *positions, int32 partition);

extern void positions_delete_partition(int32 stream_id, int32 partition);
extern void positions_delete(int32 stream_id);

#endif
