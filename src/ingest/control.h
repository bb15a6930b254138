/*
 * control.h
 *	  What users ask of a stream's workers: to start, stop, move or read.
 *
 * All of these take effect when the transaction commits, and leave no trace if
 * it rolls back.  A transaction that creates or alters a stream cannot be
 * prepared, as nobody would be there to start its workers.
 */
#ifndef INGEST_CONTROL_H
#define INGEST_CONTROL_H

#include "store/catalog/stream.h"
#include "store/series/series_key.h"

/* An error unless the library is in shared_preload_libraries. */
extern void control_require_launcher(void);

/*
 * Call once the stream is in the catalog and has its sample storage.  Makes its
 * inbox, rejects, first segments and starting positions, and starts it.  If
 * the broker does not answer, the consumer finds the positions later.
 */
extern void control_stream_created(const Stream *stream);

/*
 * Call after the catalog has the new definition, with ShareUpdateExclusiveLock
 * or more on the relation, and a lock that keeps publishers out if the source
 * has changed.  Waits for the batch in progress.  Positions are kept if the
 * source has the same type and the same topic or key.
 */
extern void control_stream_altered(const Stream *before, const Stream *after);

/*
 * Call when the relation has been dropped.  Removes the stream's rows from the
 * shared tables; the caller drops the stream's own tables.  Works without the
 * launcher too.
 */
extern void control_stream_dropped(Oid relid, int32 stream_id);

/*
 * For these four the caller holds ShareUpdateExclusiveLock on the relation, and
 * has checked that the user owns it.
 */
extern void control_pause(const Stream *stream);
extern void control_resume(const Stream *stream);

/* "partition" is -1 for all. */
extern void control_seek(const Stream *stream, const char *target,
						 int32 partition);

/*
 * Read the rejects here and now, so also those of a paused stream.  Return how
 * many were tried.
 */
extern int64 control_retry_rejects(const Stream *stream);

/*
 * Add a message to the inbox, and wake the consumer at the commit.  The caller
 * holds RowExclusiveLock on the relation.
 */
extern void control_publish(const Stream *stream, const bytea *message,
							Slice labels);

#endif
