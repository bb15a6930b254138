/*
 * rejects.h
 *	  The latest lines and documents that a stream could not read.
 *
 * A reject weighs its bytes, but at least a 10,000th of the budget, which is
 * 64 MiB for each consumer.  Its key is the weight of all that its consumer
 * has rejected up to and including it, so what is over the budget is a range of
 * keys.
 */
#ifndef STORE_CATALOG_REJECTS_H
#define STORE_CATALOG_REJECTS_H

#include "store/catalog/progress.h"
#include "store/series/series_key.h"

typedef struct Reject
{
	int32 partition;
	const char *position;
	const char *data;
	size_t size;
	Slice labels;	/* that came beside the message */
	bool retryable; /* whether "data" is what the parser would need */
	TimestampTz message_time;
	const char *reason;
	TimestampTz rejected_at;
} Reject;

extern void rejects_create_storage(int32 stream_id);

/*
 * Release 1.0.0 had no labels.  The inbox gets its column first.
 *  Adding gives false if others are using the table.
 */
extern bool rejects_have_labels_column(int32 stream_id);
extern bool rejects_add_labels_column(int32 stream_id);

/*
 * Add rejects of one consumer, whose progress the caller has locked and will
 * write.  They are written at the end, and the oldest make room.
 */
typedef struct RejectWriter RejectWriter;

extern RejectWriter *rejects_begin(int32 stream_id, Progress *progress);
extern void rejects_add(RejectWriter *writer, const Reject *reject);
extern void rejects_end(RejectWriter *writer);

/* A reject lasts only for the call. */
typedef void (*RejectVisitor)(const Reject *reject, void *arg);

extern void rejects_visit(int32 stream_id, Snapshot snapshot,
						  RejectVisitor visit, void *arg);

/*
 * Visit and delete one consumer's retryable rejects, oldest first.  Those that
 * are added meanwhile stay.
 */
extern void rejects_take(int32 stream_id, int consumer, RejectVisitor visit,
						 void *arg);

extern void rejects_vacuum(int32 stream_id, bool shrink);

#endif
