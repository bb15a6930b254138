/*
 * arguments.h
 *	  Reading a function's arguments, which may be NULL or absent.
 */
#ifndef API_ARGUMENTS_H
#define API_ARGUMENTS_H

#include "fmgr.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "glue/compat.h"
#include "glue/text.h"

/* The catalog of an older release passes fewer arguments. */
static inline bool
is_given(FunctionCallInfo fcinfo, int number)
{
	return number < PG_NARGS() && !PG_ARGISNULL(number);
}

static inline char *
text_or_null(FunctionCallInfo fcinfo, int number)
{
	return is_given(fcinfo, number)
			   ? TextDatumGetCString(PG_GETARG_DATUM(number))
			   : NULL;
}

static inline TimestampTz
time_or(FunctionCallInfo fcinfo, int number, TimestampTz otherwise)
{
	return is_given(fcinfo, number) ? PG_GETARG_TIMESTAMPTZ(number) : otherwise;
}

static inline void
require_argument(FunctionCallInfo fcinfo, int number, const char *name)
{
	if (PG_ARGISNULL(number))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("%s must not be null", name));
}

/* A required one, without the white space at either end. */
static inline char *
text_argument(FunctionCallInfo fcinfo, int number, const char *name)
{
	text *value;

	require_argument(fcinfo, number, name);
	value = PG_GETARG_TEXT_PP(number);
	return text_trimmed(VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value));
}

#endif
