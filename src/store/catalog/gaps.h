/*
 * gaps.h
 *	  The record of positions that a source had lost, and a stream went past.
 */
#ifndef STORE_CATALOG_GAPS_H
#define STORE_CATALOG_GAPS_H

#include "datatype/timestamp.h"
#include "nodes/pg_list.h"
#include "utils/snapshot.h"

typedef struct SkippedGap
{
	int32 partition;
	char *from;
	char *to;
	char *reason;
	TimestampTz skipped_at;
} SkippedGap;

extern void gaps_add(int32 stream_id, const SkippedGap *gap);

/* A list of SkippedGap. */
extern List *gaps_list(int32 stream_id, Snapshot snapshot);

extern void gaps_delete(int32 stream_id);

#endif
