/*
 * query_arguments.h
 *	  Arguments that the functions which query a stream have in common.
 */
#ifndef API_QUERY_ARGUMENTS_H
#define API_QUERY_ARGUMENTS_H

#include "fmgr.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "query/bucket_query.h"

/* The functions that give buckets all begin with these. */
enum
{
	BUCKET_ARG_STREAM,
	BUCKET_ARG_METRIC,
	BUCKET_ARG_WIDTH,
	BUCKET_ARG_SINCE,
	BUCKET_ARG_UNTIL,
	BUCKET_ARG_GROUP_BY,
	BUCKET_ARG_FILTER,
	BUCKET_ARG_COUNT
};

/*
 * Read those, the time zone, and origin, lookback and replica, which come in
 * that order.  Return false if a NULL means that there are no rows.  For an
 * optional argument, NULL means its default.
 */
extern bool bucket_query_read(BucketQuery *query, FunctionCallInfo fcinfo,
							  int timezone_number, int origin_number);

#endif
