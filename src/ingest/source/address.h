/*
 * address.h
 *	  What a stream's source names: a broker, a topic or key, and credentials.
 */
#ifndef INGEST_SOURCE_ADDRESS_H
#define INGEST_SOURCE_ADDRESS_H

#include "ingest/source/url.h"
#include "store/catalog/stream.h"

typedef struct Address
{
	Url url;		  /* with the topic or key as its path */
	Oid server;		  /* InvalidOid if the source is a URL */
	char *user;		  /* or NULL */
	char *password;	  /* or NULL */
	List *properties; /* of DefElem, for Kafka; of two alike the later counts */

	/* Private: what it takes to look the address up again. */
	Stream stream;
	uint64 changes_seen;
} Address;

/* Where a source other than the inbox is, without credentials or checks. */
extern Address *address_locate(const char *source);

/* Its URL; of a source whose server is gone, the path and a NULL scheme. */
extern Url address_recall(const char *source);

/*
 * The whole address, as the stream's owner may use it.  It is an error if the
 * owner lacks a right that it takes.
 */
extern Address *address_for_owner(const Stream *stream);

/*
 * In a transaction: raise an error if address_for_owner would now give
 * something else.  Nearly free unless a server, mapping or role has changed.
 */
extern void address_recheck(Address *address);

/*
 * An error context callback for statements that may hold a password, even by
 * mistake.  It keeps them out of the server's log.
 */
extern void keep_statement_secret(void *unused);

#endif
