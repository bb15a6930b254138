/*
 * tokens.c
 *	  Making, listing and revoking the tokens of the HTTP listener.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_class_d.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "api/arguments.h"
#include "glue/compat.h"
#include "glue/text.h"
#include "store/catalog/stream.h"
#include "store/catalog/tokens.h"

PG_FUNCTION_INFO_V1(counter_rate_create_token);
PG_FUNCTION_INFO_V1(counter_rate_revoke_token);
PG_FUNCTION_INFO_V1(counter_rate_token_rows);

static bool
access_is_write(const char *access)
{
	if (pg_strcasecmp(access, "write") == 0)
		return true;
	if (pg_strcasecmp(access, "read") != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid access \"%s\"", access),
				errhint("Valid values are: write, read."));
	return false;
}

Datum
counter_rate_create_token(PG_FUNCTION_ARGS)
{
	Oid relid = PG_GETARG_OID(0);
	Token token = {.role = GetUserId(),
				   .created_at = GetCurrentTransactionStartTimestamp()};

	require_argument(fcinfo, 0, "stream");
	token.writes = access_is_write(text_argument(fcinfo, 1, "access"));
	token.name = text_or_null(fcinfo, 2);

	PreventCommandIfReadOnly("create_token()");
	if (pg_class_aclcheck(relid, token.role, token_privilege(token.writes)) !=
		ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FOREIGN_TABLE,
					   get_rel_name(relid));
	token.stream_id = stream_open(relid, AccessShareLock, false)->id;
	PG_RETURN_TEXT_P(cstring_to_text(tokens_add(&token)));
}

/* Whether the current user may see and revoke a token of a stream. */
static bool
is_own(const Token *token, Oid relid)
{
	return has_privs_of_role(GetUserId(), token->role) ||
		   (get_rel_name(relid) && compat_owns_relation(relid, GetUserId()));
}

Datum
counter_rate_revoke_token(PG_FUNCTION_ARGS)
{
	long long id = PG_GETARG_INT64(0);
	const Token *token;
	Oid relid;

	require_argument(fcinfo, 0, "id");
	PreventCommandIfReadOnly("revoke_token()");
	token = tokens_find(id);
	relid = token ? stream_relid(token->stream_id) : InvalidOid;
	if (token && !is_own(token, relid))
		ereport(
			ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("permission denied for token %lld", id),
			errdetail("Only its role and its stream's owner may revoke it."));
	if (!token || !stream_open(relid, AccessShareLock, true) ||
		!tokens_delete(id))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("token %lld does not exist", id),
				errhint("The view counter_rate.tokens lists the ids."));
	PG_RETURN_VOID();
}

Datum
counter_rate_token_rows(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	List *streams = stream_list();
	ListCell *stream;

	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
	foreach (stream, streams)
	{
		List *tokens =
			tokens_list(stream_id(lfirst_oid(stream)), GetActiveSnapshot());
		ListCell *cell;

		foreach (cell, tokens)
		{
			const Token *token = lfirst(cell);
			Datum values[] = {
				ObjectIdGetDatum(lfirst_oid(stream)),
				Int64GetDatum(token->id),
				token->name ? CStringGetTextDatum(token->name) : 0,
				CStringGetTextDatum(token->writes ? "write" : "read"),
				ObjectIdGetDatum(token->role),
				TimestampTzGetDatum(token->created_at)};
			bool nulls[lengthof(values)] = {[2] = token->name == NULL};

			if (is_own(token, lfirst_oid(stream)))
				tuplestore_putvalues(result->setResult, result->setDesc, values,
									 nulls);
		}
	}
	return 0;
}
