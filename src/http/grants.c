/*
 * grants.c
 *	  The credentials that were valid when the listener last heard of them.
 */
#include "postgres.h"

#include "utils/hsearch.h"

#include "http/grants.h"

/* Past this many, all are forgotten. */
#define MAX_GRANTS 16384

typedef struct Entry
{
	Credentials credentials;
	Grant grant;
} Entry;

static HTAB *entries;

static Entry *
search(const Credentials *credentials, HASHACTION action)
{
	HASHCTL shape = {.keysize = sizeof(Credentials),
					 .entrysize = sizeof(Entry)};

	if (entries == NULL)
		entries = hash_create("counter_rate grants", 16, &shape,
							  HASH_ELEM | HASH_BLOBS);
	return hash_search(entries, credentials, action, NULL);
}

bool
grants_find(const Credentials *credentials, Grant *grant)
{
	const Entry *entry = search(credentials, HASH_FIND);

	if (entry)
		*grant = entry->grant;
	return entry != NULL;
}

void
grants_remember(const Credentials *credentials, const Grant *grant)
{
	if (entries && hash_get_num_entries(entries) >= MAX_GRANTS)
	{
		hash_destroy(entries);
		entries = NULL;
	}
	search(credentials, HASH_ENTER)->grant = *grant;
}

void
grants_forget(const Credentials *credentials)
{
	(void) search(credentials, HASH_REMOVE);
}
