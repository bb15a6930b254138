/*
 * progress.h
 *	  The open segment and the counts of each of a stream's consumers.
 *
 * A consumer's row outlives it when "consumers" is lowered, so the counts of a
 * stream are the sums over all its rows.
 */
#ifndef STORE_CATALOG_PROGRESS_H
#define STORE_CATALOG_PROGRESS_H

#include "datatype/timestamp.h"
#include "nodes/pg_list.h"
#include "utils/snapshot.h"

/* Segments are numbered from 1. */
#define NO_SEGMENT 0

/* A time of something that has not happened. */
#define NEVER DT_NOBEGIN

typedef struct Progress
{
	int32 consumer;

	/* The open segment, which is temporary while another is committing. */
	int64 segment;
	int64 segment_samples;
	TimestampTz opened_at;
	int64 committing;

	int64 messages;
	int64 samples;
	int64 rejected;
	int64 ignored;
	int64 reject_weight; /* see rejects.h */
	TimestampTz last_sample_time;
	TimestampTz last_commit_at;

	int64 waits;
	int64 waited_for; /* microseconds, of the waits that have ended */
	TimestampTz waiting_since;
} Progress;

/* Take lock_progress, and read the row.  It is an error if there is none. */
extern Progress *progress_lock(Oid relid, int32 stream_id, int consumer);

/* Insert or update. */
extern void progress_write(int32 stream_id, const Progress *progress);

/* A list of Progress, by rising consumer. */
extern List *progress_list(int32 stream_id, Snapshot snapshot);

/* A segment number that is not in use.  Write it before asking again. */
extern int64 progress_next_segment(Oid relid, int32 stream_id);

extern void progress_delete(int32 stream_id);

#endif
