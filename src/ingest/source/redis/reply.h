/*
 * reply.h
 *	  Taking what we need from Redis's replies, as hiredis reads them.
 */
#ifndef INGEST_SOURCE_REDIS_REPLY_H
#define INGEST_SOURCE_REDIS_REPLY_H

#include <hiredis.h>

#include "ingest/source/redis/cursor.h"
#include "store/series/series_key.h"

typedef struct Entry
{
	EntryId id;
	size_t offset;	 /* of its message in the reply's bytes */
	size_t size;	 /* cut off just past the limit of a message */
	int labels_size; /* they follow the message; see message_labels.h */
	bool bad_labels; /* one had a NUL, or they were too many or too long */
	bool ambiguous; /* several fields and none "message"; the bytes list them */
} Entry;

/*
 * Redis 7.0 at its memory limit queues nothing in a transaction, not even
 * reads. We then send XRANGE between two XINFO instead.  If those agree, the
 * key has not changed meanwhile; until that is known, the entries are held
 * back.
 */
typedef enum Bracket
{
	BRACKET_NONE, /* the request is a transaction */
	BRACKET_OPENING,
	BRACKET_RANGE,
	BRACKET_CLOSING
} Bracket;

typedef enum ReplyStatus
{
	REPLY_PARTIAL,
	REPLY_COMPLETE,
	REPLY_ASK_BRACKETED /* the request must be sent again, in that form */
} ReplyStatus;

/* The answer to XINFO STREAM and XRANGE, as far as it has come. */
typedef struct Reply
{
	KeyInfo key;	/* whole once there is an entry, or the reply is complete */
	Entry *entries; /* those not yet released */
	int count;
	char *bytes;
	size_t size;
	int64 total_count; /* these include what has been released */
	int64 total_size;
	EntryId last;
	bool in_auth;	   /* the next reply is to AUTH */
	char failure[256]; /* what went wrong, if anything */

	/* The caller sets these: the fields to keep, each followed by a NUL. */
	const Slice *label_names;
	int label_count;

	/* The rest is private. */
	MemoryContext context;
	bool in_exec;	 /* the next array from Redis is the answer */
	bool refused;	 /* the transaction was, for lack of memory */
	Bracket bracket; /* which command of a bracket is being answered */
	KeyInfo opening; /* what its first XINFO said */
	int stored;		 /* "count", and the entries that are held back */
	int entry_room;
	size_t byte_room;
	Entry entry;	 /* the one being read */
	char field[32];	 /* the name of XINFO's field being read */
	bool is_message; /* the entry's field being read is its message */
	bool has_message;
	const Slice *label; /* the name of the field being read, if it is a label */
	int labels_read;	/* of the entry, so far */
	char labels[SERIES_MAX_LABEL_BYTES + 2 * SERIES_MAX_LABELS];
} Reply;

/* Set up a zeroed reply, which takes memory from the current context. */
extern void reply_init(Reply *reply);

/* Make a reader fill it. */
extern void reply_attach(Reply *reply, redisReader *reader);

/* Call with each object that the reader returns: the answer to one command. */
extern ReplyStatus reply_advance(Reply *reply, const void *object);

/* The checksum of an entry's message. */
extern int64 reply_checksum(const Reply *reply, const Entry *entry);

/* That of the first entry at hand if it has this id, or else UNKNOWN. */
extern int64 reply_first_checksum(const Reply *reply, EntryId id);

/* Forget the entries that are whole. */
extern void reply_release(Reply *reply);

/* Forget all of a complete reply. */
extern void reply_reset(Reply *reply);

/* Note what went wrong, unless something has already. */
extern void reply_fail(Reply *reply, const char *text);

#endif
