/*
 * inbox.h
 *	  The messages that were published to a stream and are not yet consumed.
 */
#ifndef STORE_CATALOG_INBOX_H
#define STORE_CATALOG_INBOX_H

#include "datatype/timestamp.h"
#include "storage/lockdefs.h"
#include "utils/snapshot.h"

#include "store/series/series_key.h"

/* The publisher's transaction, and a number that rises within it. */
typedef struct InboxKey
{
	int64 transaction;
	int64 number;
} InboxKey;

/* All keys from "first" to the end of a transaction. */
typedef struct InboxRange
{
	InboxKey first;
	int64 last_transaction;
} InboxRange;

extern void inbox_create_storage(int32 stream_id);

/* Release 1.0.0 had no labels.  False if others are using the table. */
extern bool inbox_add_labels_column(int32 stream_id);

/* Text in "message" is UTF-8.  The labels' bytes are the caller's to read. */
extern void inbox_add(int32 stream_id, const bytea *message, Slice labels);

/* Reads the committed messages of a range in order, within one transaction. */
typedef struct InboxScan InboxScan;

extern InboxScan *inbox_scan(int32 stream_id, InboxRange range, LOCKMODE mode);
extern bool inbox_next(InboxScan *scan, InboxKey *key);

/*
 * Delete the current message, and return at most "limit" bytes of it.  They
 * last until the scan moves or ends.
 */
extern const bytea *inbox_take(InboxScan *scan, int32 limit,
							   TimestampTz *published_at, Slice *labels);
extern void inbox_end_scan(InboxScan *scan);

/* The key of the last committed message; false if there is none. */
extern bool inbox_last(int32 stream_id, InboxKey *key);

extern int64 inbox_count(int32 stream_id, Snapshot snapshot);

/* Bytes on disk, whether in use or not. */
extern int64 inbox_size(int32 stream_id);

/* Whether vacuum can remove what was deleted before a recent transaction. */
extern bool inbox_can_vacuum(int32 stream_id, TransactionId xid);
extern void inbox_vacuum(int32 stream_id, bool shrink);

#endif
