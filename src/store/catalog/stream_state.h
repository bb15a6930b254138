/*
 * stream_state.h
 *	  Whether a stream runs, and the locks that order its workers and its owner.
 */
#ifndef STORE_CATALOG_STREAM_STATE_H
#define STORE_CATALOG_STREAM_STATE_H

#include "storage/lockdefs.h"
#include "utils/snapshot.h"

typedef struct StreamState
{
	bool paused;
	bool restored; /* from a dump, and untouched since; implies paused */
	int64 epoch;   /* when it changes, consumers open the source again */
} StreamState;

/* Here and in the headers beside it, a NULL snapshot means the latest. */
extern StreamState stream_state_read(int32 stream_id, Snapshot snapshot);

/* Begin a new epoch.  The caller holds the ingest lock exclusively. */
extern void stream_state_write(int32 stream_id, bool paused);
extern void stream_state_delete(int32 stream_id);

/*
 * These locks last until the transaction ends.  They come after the lock on the
 * stream's relation, and no reader or publisher takes any.
 *
 * Every batch holds the ingest lock in shared mode, and every build the build
 * lock.  So whoever holds one exclusively knows that no batch, or no build, is
 * in progress, and that the next will see what it changed.  A worker waits for
 * the stream's owner only here, where it holds nothing, so the owner may take
 * any lock afterwards.
 */
typedef enum WorkerLock
{
	WITH_NO_LOCK,
	WITH_INGEST_LOCK,
	WITH_BUILD_LOCK
} WorkerLock;

/*
 * Take AccessShareLock on the relation and this lock shared, or return false.
 */
extern bool lock_try_for_worker(Oid relid, WorkerLock lock);

/* Outside a transaction: wait until another try is worth making. */
extern void lock_wait_for_worker(Oid relid, WorkerLock lock);

extern void lock_ingest_exclusive(Oid relid);

/* Take both exclusively.  The owner must, before it takes a lock below. */
extern void lock_workers_out(Oid relid);

/* Needed to change one consumer's progress. */
extern void lock_progress(Oid relid, int consumer);

/* Needed for what one consumer does for all, such as numbering a segment. */
extern void lock_all_consumers(Oid relid);

/*
 * Whether another transaction, prepared or not, may be writing to the stream.
 */
extern bool stream_has_writers(Oid relid);

/* INSERT and DELETE call this, as they may leave work for maintenance. */
extern void stream_note_write(Oid relid);
extern void (*stream_write_hook)(Oid relid);

#endif
