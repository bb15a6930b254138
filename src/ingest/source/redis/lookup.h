/*
 * lookup.h
 *	  Finding a host's address without blocking.
 */
#ifndef INGEST_SOURCE_REDIS_LOOKUP_H
#define INGEST_SOURCE_REDIS_LOOKUP_H

#include <netdb.h>

typedef struct Lookup
{
	char address[NI_MAXHOST]; /* in digits; empty if there is none */
	int error;				  /* getaddrinfo's, if there is none */
} Lookup;

/*
 * Begin to look a name up.  Return a descriptor that is readable once the
 * result is there, or -1 with errno set.  Closing it abandons the lookup.
 */
extern int lookup_begin(const char *name);

/* Take the result, if it has come. */
extern bool lookup_take(int descriptor, Lookup *result);

/* Whether a name is an address already, and needs no lookup. */
extern bool lookup_is_needless(const char *name);

#endif
