/*
 * query_arguments.c
 *	  Arguments that the functions which query a stream have in common.
 */
#include "postgres.h"

#include "api/arguments.h"
#include "api/query_arguments.h"
#include "glue/options.h"
#include "query/label_filter.h"
#include "query/label_groups.h"
#include "query/source_open.h"

static void
check_replica(const char *replica, List *group_by)
{
	ListCell *cell;

	if (strcmp(replica, METRIC_LABEL) == 0)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("replica must be a label, not the metric")));
	foreach (cell, group_by)
		if (strcmp(lfirst(cell), replica) == 0)
			ereport(
				ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				 errmsg("label \"%s\" cannot be both replica and in group_by",
						replica),
				 errhint(
					 "To see each replica apart, leave out the argument replica.")));
}

bool
bucket_query_read(BucketQuery *query, FunctionCallInfo fcinfo,
				  int timezone_number, int origin_number)
{
	int lookback_number = origin_number + 1;
	TimestampTz origin = time_or(fcinfo, origin_number, 0);

	if (PG_ARGISNULL(BUCKET_ARG_STREAM) || PG_ARGISNULL(BUCKET_ARG_METRIC) ||
		PG_ARGISNULL(BUCKET_ARG_WIDTH))
		return false;
	*query =
		(BucketQuery){.call = fcinfo,
					  .source = source_open(PG_GETARG_OID(BUCKET_ARG_STREAM)),
					  .replica = text_or_null(fcinfo, origin_number + 2),
					  .since = time_or(fcinfo, BUCKET_ARG_SINCE, DT_NOBEGIN),
					  .until = time_or(fcinfo, BUCKET_ARG_UNTIL, DT_NOEND),
					  .width = PG_GETARG_INTERVAL_P(BUCKET_ARG_WIDTH)};
	query->calendar =
		calendar_create(query->width, text_or_null(fcinfo, timezone_number),
						is_given(fcinfo, origin_number) ? &origin : NULL);
	if (is_given(fcinfo, lookback_number))
		query->lookback = length_from_interval(
			"lookback", PG_GETARG_INTERVAL_P(lookback_number));
	if (is_given(fcinfo, BUCKET_ARG_GROUP_BY))
		query->group_by =
			label_groups_read(PG_GETARG_ARRAYTYPE_P(BUCKET_ARG_GROUP_BY));
	if (query->replica != NULL)
		check_replica(query->replica, query->group_by);

	query->matchers =
		source_matchers(query->source, text_or_null(fcinfo, BUCKET_ARG_METRIC));
	if (is_given(fcinfo, BUCKET_ARG_FILTER))
		query->matchers = list_concat(
			query->matchers,
			label_filter_read(PG_GETARG_JSONB_P(BUCKET_ARG_FILTER)));
	return true;
}
