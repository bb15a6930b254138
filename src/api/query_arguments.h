/*
 * query_arguments.h
 *	  Arguments that the functions which query a stream have in common.
 */
#ifndef API_QUERY_ARGUMENTS_H
#define API_QUERY_ARGUMENTS_H

#include "catalog/objectaddress.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "store/catalog/stream.h"

/* A grant on every column is as good as one on the relation. */
static inline Stream *
open_for_select(Oid relid)
{
	Stream *stream = stream_open(relid, AccessShareLock, false);

	if (pg_class_aclcheck(relid, GetUserId(), ACL_SELECT) != ACLCHECK_OK &&
		pg_attribute_aclcheck_all(relid, GetUserId(), ACL_SELECT,
								  ACLMASK_ALL) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FOREIGN_TABLE, stream->name);
	return stream;
}

static inline char *
text_or_null(FunctionCallInfo fcinfo, int number)
{
	return PG_ARGISNULL(number) ? NULL
								: TextDatumGetCString(PG_GETARG_DATUM(number));
}

static inline TimestampTz
time_or(FunctionCallInfo fcinfo, int number, TimestampTz otherwise)
{
	return PG_ARGISNULL(number) ? otherwise : PG_GETARG_TIMESTAMPTZ(number);
}

#endif
