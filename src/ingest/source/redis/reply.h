/*
 * reply.h
 *	  Taking what we need from Redis's replies, as hiredis reads them.
 */
#ifndef INGEST_SOURCE_REDIS_REPLY_H
#define INGEST_SOURCE_REDIS_REPLY_H

#include <hiredis.h>

#include "ingest/source/redis/cursor.h"

typedef struct Entry
{
	EntryId id;
	size_t offset;	/* of its message in the reply's bytes */
	size_t size;	/* cut off just past the limit of a message */
	bool ambiguous; /* several fields and none "message"; the bytes list them */
} Entry;

/* The answer to MULTI, XINFO STREAM, XRANGE, EXEC, as far as it has come. */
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

	/* The rest is private. */
	MemoryContext context;
	bool in_exec; /* the next array from Redis is the answer */
	int entry_room;
	size_t byte_room;
	Entry entry;	 /* the one being read */
	char field[32];	 /* the name of XINFO's field being read */
	bool is_message; /* the entry's field being read is its message */
	bool has_message;
} Reply;

/* Make a reader fill "reply", which takes memory from the current context. */
extern void reply_attach(Reply *reply, redisReader *reader);

/* Whether what the reader has returned is the answer to EXEC. */
extern bool reply_is_answer(const void *object);

/* Forget the entries that are whole. */
extern void reply_release(Reply *reply);

/* Forget all of a complete reply. */
extern void reply_reset(Reply *reply);

/* Note what went wrong, unless something has already. */
extern void reply_fail(Reply *reply, const char *text);

#endif
