/*
 * publish.c
 *	  Feeding a stream from SQL.
 */
#include "postgres.h"

#include "catalog/objectaddress.h"
#include "fmgr.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "api/arguments.h"
#include "glue/compat.h"
#include "ingest/control.h"
#include "ingest/format/message_labels.h"

PG_FUNCTION_INFO_V1(counter_rate_publish);
PG_FUNCTION_INFO_V1(counter_rate_publish_jsonb);
PG_FUNCTION_INFO_V1(counter_rate_publish_bytea);

static const bytea *
to_utf8(text *message)
{
	char *bytes = VARDATA_ANY(message);
	char *converted =
		pg_server_to_any(bytes, (int) VARSIZE_ANY_EXHDR(message), PG_UTF8);

	return converted == bytes ? message : cstring_to_text(converted);
}

/* NULL is the inbox's tombstone: counted, and passed over. */
static const bytea *
message_argument(FunctionCallInfo fcinfo, Oid type)
{
	if (PG_ARGISNULL(1))
		return cstring_to_text("");
	if (type == BYTEAOID)
		return PG_GETARG_BYTEA_PP(1);
	if (type == JSONBOID)
		return to_utf8(cstring_to_text(
			JsonbToCString(NULL, &PG_GETARG_JSONB_P(1)->root, 0)));
	return to_utf8(PG_GETARG_TEXT_PP(1));
}

static Datum
publish(FunctionCallInfo fcinfo, Oid type)
{
	Oid relid = PG_GETARG_OID(0);
	Slice labels = {0};
	Stream *stream;

	require_argument(fcinfo, 0, "stream");
	PreventCommandIfReadOnly("publish()");
	if (pg_class_aclcheck(relid, GetUserId(), ACL_INSERT) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FOREIGN_TABLE,
					   get_rel_name(relid));
	stream = stream_open(relid, RowExclusiveLock, false);
	if (is_given(fcinfo, 2))
		labels = message_labels_from_jsonb(PG_GETARG_JSONB_P(2));
	control_publish(stream, message_argument(fcinfo, type), labels);
	PG_RETURN_VOID();
}

Datum
counter_rate_publish(PG_FUNCTION_ARGS)
{
	return publish(fcinfo, TEXTOID);
}

Datum
counter_rate_publish_jsonb(PG_FUNCTION_ARGS)
{
	return publish(fcinfo, JSONBOID);
}

Datum
counter_rate_publish_bytea(PG_FUNCTION_ARGS)
{
	return publish(fcinfo, BYTEAOID);
}
