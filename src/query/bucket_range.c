/*
 * bucket_range.c
 *	  The buckets that a group has rows for, and the limit on their number.
 */
#include "postgres.h"

#include "glue/calendar.h"
#include "glue/value.h"
#include "query/bucket_range.h"

static char *
describe_end(RangeEnd end, CrTime given, const char *argument)
{
	if (end.series == NULL)
		return psprintf("%s (\"%s\")", time_to_text(given), argument);
	return psprintf("%s (the series %s)", time_to_text(end.time),
					series_name(end.series));
}

static void
check_length(const BucketRange *range)
{
	if (range->first.time > range->last.time ||
		(double) cr_elapsed(range->first.time, range->last.time) <
			range->longest)
		return;
	ereport(
		ERROR,
		(errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		 errmsg("time range has more than %d buckets", MAX_BUCKETS),
		 errdetail("It runs from %s to %s.",
				   describe_end(range->first, range->since, "since"),
				   describe_end(range->last, range->until, "until")),
		 errhint(
			 "Use wider buckets, or a shorter range with both \"since\" and \"until\". If a sample has a wrong time, DELETE it.")));
}

BucketRange
bucket_range_make(CrTime since, CrTime until, const Interval *width)
{
	BucketRange range = {.first.time = since == DT_NOBEGIN ? DT_NOEND : since,
						 .last.time =
							 until == DT_NOEND ? DT_NOBEGIN : until - 1,
						 .since = since,
						 .until = until,
						 .longest = interval_usecs(width) * MAX_BUCKETS};

	check_length(&range);
	return range;
}

void
bucket_range_from(BucketRange *range, const Series *series, CrTime time)
{
	if (range->since != DT_NOBEGIN || time >= range->first.time)
		return;
	range->first = (RangeEnd){time, series};
	check_length(range);
}

void
bucket_range_to(BucketRange *range, const Series *series, CrTime time)
{
	if (range->until != DT_NOEND || time <= range->last.time)
		return;
	range->last = (RangeEnd){time, series};
	check_length(range);
}
