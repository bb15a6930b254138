/*
 * link.h
 *	  A connection to Redis that never blocks.
 *
 * Trouble raises no error where it is met, as that would cost the caller its
 * batch.  It is kept in the reply's failure, for link_wait to raise.
 */
#ifndef INGEST_SOURCE_REDIS_LINK_H
#define INGEST_SOURCE_REDIS_LINK_H

#include "datatype/timestamp.h"

#include "ingest/source/address.h"
#include "ingest/source/redis/reply.h"

typedef struct Link
{
	Reply reply;
	bool complete; /* the reply is; no more is read until link_next_reply */

	/* The rest is private. */
	const Address *address; /* NULL unless the link is open */
	int lookup; /* a descriptor while the host is looked up, or else -1 */
	redisContext *connection; /* NULL until it has been */
	EntryId from;			  /* these two are the latest request */
	int count;
	bool unsent;
	TimestampTz send_at;
	TimestampTz active_at;
} Link;

/* Begin to connect.  Memory comes from the current context. */
extern void link_open(Link *link, const Address *address);

static inline bool
link_is_open(const Link *link)
{
	return link->address != NULL;
}

/* Harmless on a link that is zeroed or closed. */
extern void link_close(Link *link);

/*
 * Ask for the key's KeyInfo and, in the same instant, for up to "count" entries
 * from "from" on, inclusive.  With "await", first let Redis wait a while for an
 * entry after "from".  The reply to the request before must be complete.
 */
extern void link_request(Link *link, EntryId from, int count, bool await);

/*
 * Replace the reply's entries with what has come since.  Return whether there
 * are any, or the reply is complete.
 */
extern bool link_receive(Link *link);
extern void link_next_reply(Link *link);

/* Wait for the socket or the time.  Return false if the latch was set. */
extern bool link_wait(Link *link, long timeout_ms);

#endif
