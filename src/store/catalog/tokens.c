/*
 * tokens.c
 *	  The secrets with which HTTP clients write to a stream or read it.
 *
 * A secret is random and long, so a plain hash of it cannot be searched back.
 */
#include "postgres.h"

#include "catalog/pg_database.h"
#include "commands/extension.h"
#include "commands/sequence.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "store/catalog/stream.h"
#include "store/catalog/tokens.h"
#include "store/table/shared_rows.h"
#include "store/table/table_name.h"

enum
{
	TOKEN_STREAM,
	TOKEN_ID,
	TOKEN_HASH,
	TOKEN_NAME,
	TOKEN_WRITES,
	TOKEN_ROLE,
	TOKEN_CREATED_AT,
	TOKEN_COLUMNS
};

static const TableDef tokens = {
	"tokens",
	{INT4OID, INT8OID, BYTEAOID, TEXTOID, BOOLOID, REGROLEOID, TIMESTAMPTZOID}};

static Datum
hash_secret(const char *secret)
{
	return DirectFunctionCall1(sha256_bytea, CStringGetTextDatum(secret));
}

static char *
make_secret(void)
{
	char random[TOKEN_RANDOM_BYTES];
	char digits[2 * TOKEN_RANDOM_BYTES + 1] = "";

	if (!pg_strong_random(random, sizeof(random)))
		elog(ERROR, "could not generate a random token");
	hex_encode(random, sizeof(random), digits);
	return psprintf(TOKEN_PREFIX "%s", digits);
}

static int64
next_id(void)
{
	return nextval_internal(
		get_relname_relid("tokens_id_seq", storage_namespace()), false);
}

char *
tokens_add(Token *token)
{
	Table *table = storage_open(&tokens, STORAGE_SHARED, RowExclusiveLock);
	char *secret = make_secret();
	Datum values[] = {
		[TOKEN_STREAM] = Int32GetDatum(token->stream_id),
		[TOKEN_ID] = Int64GetDatum(token->id = next_id()),
		[TOKEN_HASH] = hash_secret(secret),
		[TOKEN_NAME] = token->name ? CStringGetTextDatum(token->name) : 0,
		[TOKEN_WRITES] = BoolGetDatum(token->writes),
		[TOKEN_ROLE] = ObjectIdGetDatum(token->role),
		[TOKEN_CREATED_AT] = TimestampTzGetDatum(token->created_at)};
	bool nulls[TOKEN_COLUMNS] = {[TOKEN_NAME] = token->name == NULL};

	storage_insert(table, values, nulls);
	storage_close(table);
	return secret;
}

/* The next token whose role exists, or NULL. */
static Token *
next_token(TableScan *scan)
{
	while (storage_next(scan))
	{
		const Datum *values = scan->values;
		Token *token;

		if (!SearchSysCacheExists1(AUTHOID, values[TOKEN_ROLE]))
			continue;
		token = palloc(sizeof(Token));
		*token = (Token){.stream_id = DatumGetInt32(values[TOKEN_STREAM]),
						 .id = DatumGetInt64(values[TOKEN_ID]),
						 .writes = DatumGetBool(values[TOKEN_WRITES]),
						 .role = DatumGetObjectId(values[TOKEN_ROLE]),
						 .created_at =
							 DatumGetTimestampTz(values[TOKEN_CREATED_AT])};
		if (!scan->nulls[TOKEN_NAME])
			token->name = TextDatumGetCString(values[TOKEN_NAME]);
		return token;
	}
	return NULL;
}

List *
tokens_list(int32 stream_id, Snapshot snapshot)
{
	TableScan *scan =
		shared_scan(&tokens, "key", AccessShareLock, snapshot, stream_id);
	List *list = NIL;
	Token *token;

	while ((token = next_token(scan)) != NULL)
		list = lappend(list, token);
	storage_finish(scan);
	return list;
}

static TableScan *
scan_for(const char *index, int column, Datum value, LOCKMODE mode)
{
	TableKey key = {column, BTEqualStrategyNumber, value};

	return storage_scan(storage_open(&tokens, STORAGE_SHARED, mode), index,
						NULL, &key, 1);
}

static Token *
find_by(const char *index, int column, Datum value)
{
	TableScan *scan = scan_for(index, column, value, AccessShareLock);
	Token *token = next_token(scan);

	storage_finish(scan);
	return token;
}

Token *
tokens_find(int64 id)
{
	return find_by("pkey", TOKEN_ID, Int64GetDatum(id));
}

bool
tokens_delete(int64 id)
{
	TableScan *scan =
		scan_for("pkey", TOKEN_ID, Int64GetDatum(id), RowExclusiveLock);
	bool deleted =
		storage_next(scan) && storage_try_delete(scan->table, &scan->tid, true);

	storage_finish(scan);
	return deleted;
}

void
tokens_delete_all(int32 stream_id)
{
	if (storage_exists(&tokens, STORAGE_SHARED))
		shared_delete(&tokens, "key", stream_id);
}

/* A client may name any database, also one without the extension. */
static Token *
find_token(const char *secret)
{
	if (!OidIsValid(get_extension_oid("counter_rate", true)) ||
		!storage_exists(&tokens, STORAGE_SHARED))
		return NULL;
	return find_by("hash", TOKEN_HASH, hash_secret(secret));
}

static bool
is_this_database(const char *name)
{
	HeapTuple row =
		SearchSysCache1(DATABASEOID, ObjectIdGetDatum(MyDatabaseId));
	bool same;

	if (!HeapTupleIsValid(row))
		return false;
	same = namestrcmp(&((Form_pg_database) GETSTRUCT(row))->datname, name) == 0;
	ReleaseSysCache(row);
	return same;
}

static bool
equals_utf8(const char *text, const char *utf8)
{
	if (GetDatabaseEncoding() != PG_SQL_ASCII)
		text = pg_server_to_any(text, (int) strlen(text), PG_UTF8);
	return strcmp(text, utf8) == 0;
}

/* With or without the schema, and as it is or quoted as SQL would need it. */
static bool
is_name_of(const char *given, Oid relid)
{
	const char *name = get_rel_name(relid);
	const char *schema = get_namespace_name(get_rel_namespace(relid));

	return name && schema &&
		   (equals_utf8(name, given) ||
			equals_utf8(psprintf("%s.%s", schema, name), given) ||
			equals_utf8(quote_identifier(name), given) ||
			equals_utf8(quote_qualified_identifier(schema, name), given));
}

Oid
tokens_check(const Credentials *credentials, Oid *role)
{
	const Token *token = find_token(credentials->secret);
	bool missing = false;
	Oid relid;

	if (token == NULL || token->writes != credentials->writes ||
		!is_this_database(credentials->database))
		return InvalidOid;
	relid = stream_relid(token->stream_id);
	if (!is_name_of(credentials->stream, relid) ||
		pg_class_aclcheck_ext(relid, token->role,
							  token_privilege(token->writes),
							  &missing) != ACLCHECK_OK)
		return InvalidOid;
	*role = token->role;
	return relid;
}
