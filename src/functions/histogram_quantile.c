/*
 * histogram_quantile.c
 *	  The aggregate histogram_quantile, over the buckets of a classic histogram.
 *
 * Its results are those of PromQL's function of that name, NaN included, so
 * that a panel shows the same in both.
 */
#include "postgres.h"

#include <math.h>

#include "fmgr.h"
#include "utils/builtins.h"
#include "utils/float.h"

#define MAX_BOUNDS 10000

/* Counts that are this close, relative to their sum, differ by rounding. */
#define ROUNDING 1e-12

typedef struct HistogramBucket
{
	double bound;
	double count; /* of observations up to the bound */
} HistogramBucket;

typedef struct Histogram
{
	double quantile;
	int count;
	int capacity;
	HistogramBucket *buckets; /* by rising bound, each once */
} Histogram;

static Histogram *
histogram_of_call(FunctionCallInfo fcinfo)
{
	Histogram *histogram;
	MemoryContext context;

	if (!AggCheckCallContext(fcinfo, &context))
		elog(ERROR,
			 "histogram_quantile's transition called outside an aggregate");
	if (!PG_ARGISNULL(0))
	{
		histogram = (Histogram *) PG_GETARG_POINTER(0);
		if (!float8_eq(histogram->quantile, PG_GETARG_FLOAT8(1)))
			ereport(
				ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the quantile must be the same in all rows of a group"),
				errhint("Add it to GROUP BY."));
		return histogram;
	}
	histogram = MemoryContextAlloc(context, sizeof(Histogram));
	*histogram = (Histogram){.quantile = PG_GETARG_FLOAT8(1), .capacity = 16};
	histogram->buckets = MemoryContextAlloc(
		context, histogram->capacity * sizeof(HistogramBucket));
	return histogram;
}

static void
histogram_add(Histogram *histogram, double bound, double count)
{
	int low = 0;
	int high = histogram->count;

	while (low < high)
	{
		int middle = (low + high) / 2;

		if (histogram->buckets[middle].bound < bound)
			low = middle + 1;
		else
			high = middle;
	}
	if (low < histogram->count && histogram->buckets[low].bound == bound)
	{
		histogram->buckets[low].count += count;
		return;
	}
	if (histogram->count == MAX_BOUNDS)
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("a histogram can have at most %d bounds", MAX_BOUNDS),
			errhint(
				"The arguments are the quantile, the bound and the count, in that order."));
	if (histogram->count == histogram->capacity)
	{
		histogram->capacity *= 2;
		histogram->buckets = repalloc(
			histogram->buckets, histogram->capacity * sizeof(HistogramBucket));
	}
	memmove(&histogram->buckets[low + 1], &histogram->buckets[low],
			(histogram->count++ - low) * sizeof(HistogramBucket));
	histogram->buckets[low] = (HistogramBucket){bound, count};
}

/* Take in a call's row.  Its bound is NaN if it has none. */
static Datum
add_row(FunctionCallInfo fcinfo, double bound)
{
	bool counted = !PG_ARGISNULL(1) && !PG_ARGISNULL(3);
	Histogram *histogram;

	/* fn_extra only notes that this call of the aggregate has warned. */
	if (counted && isnan(bound) && fcinfo->flinfo->fn_extra == NULL)
	{
		fcinfo->flinfo->fn_extra = fcinfo->flinfo;
		ereport(
			WARNING, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg(
				"histogram_quantile passes over rows whose bound is not a number"),
			errhint("With counter_rate.rates, name \"le\" in group_by."));
	}
	if (!counted || isnan(bound))
	{
		fcinfo->isnull = PG_ARGISNULL(0);
		return PG_GETARG_DATUM(0);
	}
	histogram = histogram_of_call(fcinfo);
	histogram_add(histogram, bound, PG_GETARG_FLOAT8(3));
	PG_RETURN_POINTER(histogram);
}

PG_FUNCTION_INFO_V1(counter_rate_histogram_add_number);
Datum
counter_rate_histogram_add_number(PG_FUNCTION_ARGS)
{
	return add_row(fcinfo, PG_ARGISNULL(2) ? NAN : PG_GETARG_FLOAT8(2));
}

PG_FUNCTION_INFO_V1(counter_rate_histogram_add_text);
Datum
counter_rate_histogram_add_text(PG_FUNCTION_ARGS)
{
	const char *label =
		PG_ARGISNULL(2) ? "" : text_to_cstring(PG_GETARG_TEXT_PP(2));
	char *end;
	double bound = strtod(label, &end);

	return add_row(fcinfo, end > label && end[strspn(end, " \t\r\n")] == '\0'
							   ? bound
							   : NAN);
}

/*
 * Rates are worked out for each bound apart, so a count can come out below the
 * one before it, or above it by rounding alone.  It then counts as equal.
 */
static double
rising_count(double before, double count)
{
	return count < before || fabs(count - before) <
								 ROUNDING * (fabs(count) + fabs(before))
			   ? before
			   : count;
}

static double
estimate(const Histogram *histogram)
{
	const HistogramBucket *buckets = histogram->buckets;
	int last = histogram->count - 1;
	double total = buckets[0].count;
	HistogramBucket below = {0, 0};
	double rank;

	if (histogram->quantile < 0 || histogram->quantile > 1)
		return copysign(INFINITY, histogram->quantile);
	for (int i = 1; i <= last; i++)
		total = rising_count(total, buckets[i].count);
	rank = histogram->quantile * total;
	if (last == 0 || buckets[last].bound != INFINITY || total == 0 ||
		isnan(histogram->quantile))
		return NAN;

	for (int i = 0; i < last; i++)
	{
		HistogramBucket bucket = buckets[i];

		if (i > 0)
			bucket.count = rising_count(below.count, bucket.count);
		if (bucket.count >= rank)
		{
			/* The first bucket begins at 0, unless it ends there or earlier. */
			if (i == 0 && bucket.bound <= 0)
				return bucket.bound;
			return below.bound +
				   (bucket.bound - below.bound) *
					   ((rank - below.count) / (bucket.count - below.count));
		}
		below = bucket;
	}
	return below.bound;
}

PG_FUNCTION_INFO_V1(counter_rate_histogram_quantile);
Datum
counter_rate_histogram_quantile(PG_FUNCTION_ARGS)
{
	PG_RETURN_FLOAT8(estimate((Histogram *) PG_GETARG_POINTER(0)));
}
