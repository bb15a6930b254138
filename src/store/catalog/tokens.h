/*
 * tokens.h
 *	  The secrets with which HTTP clients write to a stream or read it.
 */
#ifndef STORE_CATALOG_TOKENS_H
#define STORE_CATALOG_TOKENS_H

#include "datatype/timestamp.h"
#include "nodes/pg_list.h"
#include "utils/acl.h"
#include "utils/snapshot.h"

#define TOKEN_PREFIX "crt_"
#define TOKEN_RANDOM_BYTES 24
#define TOKEN_LENGTH (sizeof(TOKEN_PREFIX) - 1 + 2 * TOKEN_RANDOM_BYTES)

typedef struct Token
{
	int32 stream_id;
	int64 id;
	char *name;	 /* may be NULL */
	bool writes; /* or else it reads */
	Oid role;
	TimestampTz created_at;
} Token;

/*
 * What a client asks for, and the secret that it shows.  The rest of each
 * string is zeros, so that the whole can be compared and hashed as bytes.
 */
typedef struct Credentials
{
	char database[NAMEDATALEN];
	char stream[8 * NAMEDATALEN]; /* in UTF-8, perhaps after its schema */
	char secret[TOKEN_LENGTH + 1];
	bool writes;
} Credentials;

/* What a token's role needs on the stream. */
static inline AclMode
token_privilege(bool writes)
{
	return writes ? ACL_INSERT : ACL_SELECT;
}

/* Store a token, filling in its id, and return its secret. */
extern char *tokens_add(Token *token);

/* A list of one stream's Token, but for those of roles that were dropped. */
extern List *tokens_list(int32 stream_id, Snapshot snapshot);

/* NULL if there is none, or its role was dropped. */
extern Token *tokens_find(int64 id);

/* Return false if there is no such token, or another has just deleted it. */
extern bool tokens_delete(int64 id);
extern void tokens_delete_all(int32 stream_id);

/*
 * The relation of the stream to which the credentials give access now, and the
 * role that they act as; or else InvalidOid.  This does not lock the stream.
 */
extern Oid tokens_check(const Credentials *credentials, Oid *role);

#endif
