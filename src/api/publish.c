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

#include "glue/compat.h"
#include "ingest/control.h"

PG_FUNCTION_INFO_V1(counter_rate_publish);

static const bytea *
to_utf8(text *message)
{
	char *bytes = VARDATA_ANY(message);
	char *converted =
		pg_server_to_any(bytes, (int) VARSIZE_ANY_EXHDR(message), PG_UTF8);

	return converted == bytes ? message : cstring_to_text(converted);
}

Datum
counter_rate_publish(PG_FUNCTION_ARGS)
{
	Oid relid = PG_GETARG_OID(0);
	Stream *stream;

	if (PG_ARGISNULL(0))
		ereport(ERROR, (errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
						errmsg("stream must not be null")));
	PreventCommandIfReadOnly("publish()");
	if (pg_class_aclcheck(relid, GetUserId(), ACL_INSERT) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FOREIGN_TABLE,
					   get_rel_name(relid));
	stream = stream_open(relid, RowExclusiveLock, false);

	/* NULL is the inbox's tombstone: counted, and passed over. */
	control_publish(stream, PG_ARGISNULL(1) ? cstring_to_text("")
											: to_utf8(PG_GETARG_TEXT_PP(1)));
	PG_RETURN_VOID();
}
