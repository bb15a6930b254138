/*
 * merge_plan.c
 *	  Choosing the runs to merge.
 *
 * Runs are ranked by the logarithm of their samples, and those of one rank
 * are merged when there are enough.  So both the number of runs and the times
 * that a sample is rewritten grow with the logarithm of the number of seals.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"
#include "utils/timestamp.h"

#include "store/maintenance/merge.h"
#include "store/maintenance/merge_plan.h"

#define FAN_IN_BITS 3
#define FAN_IN (1 << FAN_IN_BITS)

/* After this long, even the samples of slow and dead series go to chunks. */
#define LONGEST_STAY USECS_PER_DAY

typedef struct MergePlan
{
	SortedRun
		*runs; /* the free ones, smallest first; then those with a target */
	int count;
	int free;
	bool thorough;
	CrTime due; /* a run with an earlier sample is rewritten, even alone */
	bool flush; /* the free runs are to go to chunks */
} MergePlan;

static int
rank_of(const SortedRun *run)
{
	return pg_leftmost_one_pos64(Max(run->samples, 1)) / FAN_IN_BITS;
}

static int
compare_runs(const void *a, const void *b)
{
	const SortedRun *x = a;
	const SortedRun *y = b;

	if (x->target != y->target)
		return x->target < y->target ? -1 : 1;
	if (rank_of(x) != rank_of(y))
		return rank_of(x) - rank_of(y);
	return (x->first_time > y->first_time) - (x->first_time < y->first_time);
}

static bool
must_flush(const MergePlan *plan, int start, int count)
{
	TimestampTz overdue = GetCurrentTimestamp() - LONGEST_STAY;

	for (int i = start; i < start + count; i++)
		if (plan->runs[i].since < overdue)
			return true;
	return plan->thorough;
}

static MergePlan
make_plan(const Stream *stream, Expiry expiry, bool thorough)
{
	MergePlan plan = {.due = expiry.due, .thorough = thorough};

	plan.runs = runs_read(stream, NULL, &plan.count);
	qsort(plan.runs, plan.count, sizeof(SortedRun), compare_runs);
	while (plan.free < plan.count && plan.runs[plan.free].target == NO_TARGET)
		plan.free++;
	plan.flush = must_flush(&plan, 0, plan.free);
	return plan;
}

/* How many of a rank's runs, from "start" on, are to be merged. */
static int
group_in_rank(const MergePlan *plan, int start, int *in_rank)
{
	const SortedRun *runs = &plan->runs[start];
	int limit = Min(plan->free - start, MERGE_MAX_RUNS);
	int expired = 0;
	int count;

	for (count = 0; count < limit && rank_of(&runs[count]) == rank_of(runs);
		 count++)
		expired += runs[count].first_time < plan->due;
	*in_rank = count;
	return count >= FAN_IN ? count : expired;
}

/* Find the next runs to merge from "start" on, and return how many. */
static int
next_group(const MergePlan *plan, int *start)
{
	int count = 0;

	while (*start < plan->free)
	{
		int in_rank;

		if (plan->flush)
			return Min(plan->free - *start, MERGE_MAX_RUNS);
		if ((count = group_in_rank(plan, *start, &in_rank)) > 0)
			return count;
		*start += in_rank;
	}
	while (*start + count < plan->count && count <= MERGE_MAX_RUNS &&
		   plan->runs[*start + count].target == plan->runs[*start].target)
		count++;
	return count;
}

bool
merges_are_due(const Stream *stream, Expiry expiry)
{
	MergePlan plan = make_plan(stream, expiry, false);
	int start = 0;
	bool due = next_group(&plan, &start) > 0;

	pfree(plan.runs);
	return due;
}

/* Return whether the runs that come of it may need merging in turn. */
static bool
carry_out(Maintenance *maintenance, const MergePlan *plan)
{
	bool again = false;
	int count;

	for (int start = 0; (count = next_group(plan, &start)) > 0; start += count)
	{
		bool resumed = start >= plan->free;

		/* Too many for one flush are first made fewer. */
		bool flush = resumed ? must_flush(plan, start, count)
							 : plan->flush && plan->free <= MERGE_MAX_RUNS;

		merge_run(maintenance, &plan->runs[start], count, flush);
		again |= resumed || (!flush && count > 1);
	}
	return again;
}

void
merge_runs(Maintenance *maintenance)
{
	bool again = true;

	while (again && maintenance_begin(maintenance))
	{
		MemoryContext step = MemoryContextSwitchTo(maintenance->memory);
		MergePlan plan = make_plan(maintenance->stream, maintenance->expiry,
								   maintenance->thorough);

		MemoryContextSwitchTo(step);
		maintenance_commit(maintenance);
		again = carry_out(maintenance, &plan);
		pfree(plan.runs);
	}
}
