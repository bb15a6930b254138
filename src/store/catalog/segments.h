/*
 * segments.h
 *	  The record of a stream's committing segments and its latest sealed ones.
 */
#ifndef STORE_CATALOG_SEGMENTS_H
#define STORE_CATALOG_SEGMENTS_H

#include "store/catalog/progress.h"

typedef struct Segment
{
	int64 number;
	int32 consumer;
	int64 samples;
	TimestampTz opened_at;
	TimestampTz committed_at;
	TimestampTz sealed_at; /* or NEVER */
} Segment;

/* Record a consumer's open segment as committing. */
extern void segments_commit(int32 stream_id, const Progress *progress,
							TimestampTz now);

/* Mark one as sealed, and forget sealed ones that are long past. */
extern void segments_seal(int32 stream_id, int64 number, TimestampTz now);

/* A list of Segment, by rising number. */
extern List *segments_list(int32 stream_id, Snapshot snapshot);

extern void segments_delete(int32 stream_id);

#endif
