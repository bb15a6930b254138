/*
 * merge_plan.c
 *	  Choosing the runs to merge.
 *
 * A day is open from when it gets a run until it is closed here; the
 * maintenance queue lists the open days, so that the others cost nothing.
 *
 * An open day's runs are ranked by the logarithm of their samples, and those
 * of one rank are merged when there are enough.  So both the number of runs
 * and the times that a sample is rewritten grow with the logarithm of the
 * number of seals.  When a past day has gone quiet its runs are merged into
 * one, and it is closed.  A few late samples do not pay for that, and keep a
 * run of their own.  But a day that is to be downsampled is closed with one
 * run, and other merges leave that run alone.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"
#include "utils/timestamp.h"

#include "store/maintenance/downsample.h"
#include "store/maintenance/merge.h"
#include "store/maintenance/merge_plan.h"
#include "store/samples/extents.h"
#include "store/series/series_key.h"

#define FAN_IN_BITS 3
#define FAN_IN (1 << FAN_IN_BITS)

#define QUIET_TIME USECS_PER_HOUR

/* A day's largest run is rewritten only to grow by this share of itself. */
#define LATE_SHARE 8

typedef struct Policy
{
	CrTime due; /* a run with an earlier sample is rewritten, even alone */
	bool may_close;
	bool thorough; /* every day is to be closed, with one run */
} Policy;

/* What to do next about one day. */
typedef struct DayPlan
{
	SortedRun *runs; /* to merge */
	int count;
	bool close;	 /* if there are none */
	int64 width; /* to downsample them to, or 0 */
} DayPlan;

static int
rank_of(const SortedRun *run)
{
	return pg_leftmost_one_pos64(Max(run->samples, 1)) / FAN_IN_BITS;
}

static int
compare_sizes(const void *a, const void *b)
{
	int64 x = ((const SortedRun *) a)->samples;
	int64 y = ((const SortedRun *) b)->samples;

	return (x > y) - (x < y);
}

static int
compare_times(const void *a, const void *b)
{
	CrTime x = ((const SortedRun *) a)->first_time;
	CrTime y = ((const SortedRun *) b)->first_time;

	return (x > y) - (x < y);
}

/* Move the runs with this target to the front, and return how many they are. */
static int
keep_target(SortedRun *runs, int count, int64 target)
{
	int kept = 0;

	for (int i = 0; i < count; i++)
		if (runs[i].target == target &&
			(runs[i].width == 0 || target != NO_TARGET))
			runs[kept++] = runs[i];
	return kept;
}

static bool
is_quiet(Day day, const SortedRun *runs, int count)
{
	TimestampTz now = GetCurrentTimestamp();

	for (int i = 0; i < count; i++)
		if (runs[i].written_at > now - QUIET_TIME)
			return false;
	return day != day_of(now);
}

/* The runs are by rising size. */
static DayPlan
plan_closing(SortedRun *runs, int count, bool thorough)
{
	int64 smaller = 0;

	for (int i = 0; i < count - 1; i++)
		smaller += runs[i].samples;
	if (!thorough && count > 0 &&
		smaller < runs[count - 1].samples / LATE_SHARE)
		count--;
	return (DayPlan){runs, count > 1 ? Min(count, MERGE_MAX_RUNS) : 0, true};
}

static DayPlan
plan_day(const Stream *stream, Day day, const Policy *policy)
{
	int count;
	SortedRun *runs = runs_read(stream, NULL, day, day, &count);
	int64 width = downsample_width(stream, day);
	bool closes =
		policy->may_close && (policy->thorough || is_quiet(day, runs, count));
	bool thins = downsample_is_needed(width, runs, count);
	int expired = 0;

	for (int i = 0; i < count; i++)
		if (runs[i].target != NO_TARGET)
		{
			count = keep_target(runs, count, runs[i].target);
			return (DayPlan){runs, Min(count, MERGE_MAX_RUNS + 1)};
		}

	if (closes && thins && count <= MERGE_MAX_RUNS)
		return (DayPlan){runs, count, .width = width};

	count = keep_target(runs, count, NO_TARGET);
	while (expired < count && runs[expired].first_time < policy->due)
		expired++;
	if (expired > 0)
		return (DayPlan){runs, Min(expired, MERGE_MAX_RUNS)};

	qsort(runs, count, sizeof(SortedRun), compare_sizes);
	if (closes)
		return plan_closing(runs, count, policy->thorough || thins);
	for (int start = 0, end = 0; start < count; start = end)
	{
		while (end < count && rank_of(&runs[end]) == rank_of(&runs[start]))
			end++;
		if (end - start >= FAN_IN)
			return (DayPlan){runs + start, Min(end - start, MERGE_MAX_RUNS)};
	}
	return (DayPlan){0};
}

/* The open days, rising; and that which retention has reached, if it is due. */
static int64 *
list_days(const Stream *stream, const Policy *policy, int *count)
{
	MaintenanceTasks tasks =
		maintenance_queue_read(stream, TASK_DAY, 0, ALL_TASKS);
	int64 *days = cr_realloc(tasks.subjects, (tasks.count + 1) * sizeof(int64));
	int run_count = 0;
	SortedRun *runs = policy->due == CR_TIME_MIN
						  ? NULL
						  : runs_read(stream, NULL, day_of(policy->due),
									  day_of(policy->due), &run_count);

	if (runs != NULL && keep_target(runs, run_count, NO_TARGET) > 0 &&
		runs->first_time < policy->due)
		days[tasks.count++] = day_of(policy->due);
	*count = series_ids_sort(days, tasks.count);
	return days;
}

static bool
has_work(const Stream *stream, Day day, const Policy *policy)
{
	DayPlan plan = plan_day(stream, day, policy);

	return plan.count > 0 || plan.close;
}

bool
merges_are_due(const Stream *stream, Expiry expiry)
{
	Policy policy = {expiry.due, true};
	int count;
	int64 *days = list_days(stream, &policy, &count);

	for (int i = 0; i < count; i++)
		if (has_work(stream, (Day) days[i], &policy))
			return true;
	return maintenance_queue_read(stream, TASK_RUN, 0, 1).count > 0 ||
		   maintenance_queue_read(stream, TASK_EXTENTS, 0, 1).count > 0;
}

/*
 * Make a run's row tell what a DELETE has left of it; return its bytes before.
 */
static int64
recount(const Stream *stream, int64 id)
{
	int count;
	SortedRun *runs = runs_read(stream, NULL, run_day(id), run_day(id), &count);
	TableScan *scan = run_scan(
		storage_open(&pages_table, stream->id, AccessShareLock), NULL, id, 0);
	SortedRun left = run_new(run_day(id));
	int64 before = 0;

	while (storage_next(scan))
	{
		PageRow row = page_row(scan);

		left.bytes += page_row_bytes(&row);
		left.first_time = Min(left.first_time, row.first_time);
		left.last_time = Max(left.last_time, row.last_time);
	}
	storage_finish(scan);

	for (SortedRun *run = runs; run < runs + count; run++)
	{
		if (run->id != id)
			continue;
		before = run->bytes;
		if (left.bytes < run->bytes)
			run->samples =
				1 + (int64) ((double) run->samples * (double) left.bytes /
							 (double) run->bytes);
		run->bytes = left.bytes;
		run->first_time = left.first_time;
		run->last_time = left.last_time;
		if (left.bytes > 0)
			run_replace(stream, run);
		else
			run_delete(stream, id);
	}
	return before;
}

static void
recount_runs(Maintenance *maintenance)
{
	bool more = true;

	while (more && maintenance_begin(maintenance))
	{
		const Stream *stream = maintenance->stream;
		MaintenanceTasks tasks =
			maintenance_queue_read(stream, TASK_RUN, 0, ALL_TASKS);

		more = tasks.count > 0;
		if (more)
		{
			int64 id = tasks.subjects[0];

			/* Each DELETE has replaced a page, and may have replaced all. */
			maintenance_queue_keep(&tasks, id);
			maintenance->state.garbage +=
				recount(stream, id) + (int64) tasks.count * BLCKSZ;
			maintenance_queue_delete(stream, &tasks);
			maintenance->worked = true;
		}
		maintenance_commit(maintenance);
	}
}

/*
 * Plan for a day, and leave it with one task, or none if that closes it.  The
 * tasks are read first, so that a run which we do not see keeps its own.
 */
static DayPlan
look_at_day(Maintenance *maintenance, Day day, const Policy *policy)
{
	const Stream *stream = maintenance->stream;
	MaintenanceTasks tasks =
		maintenance_queue_read(stream, TASK_DAY, 0, ALL_TASKS);
	DayPlan plan = plan_day(stream, day, policy);

	maintenance_queue_keep(&tasks, day);
	if (plan.count == 0 && plan.close)
	{
		if (tasks.count > 0)
			extents_add_day(stream, day, 0, &maintenance->state.garbage);
		maintenance->worked |= tasks.count > 0;
	}
	else if (tasks.count > 0)
		tasks.count--;
	else if (plan.count > 0)
		maintenance_queue_add(stream, TASK_DAY, &(int64){day}, 1);
	maintenance_queue_delete(stream, &tasks);
	return plan;
}

static void
merge_day(Maintenance *maintenance, Day day, Policy policy)
{
	SortedRun runs[MERGE_MAX_RUNS + 1];
	int count = 1;

	while (count > 0 && maintenance_begin(maintenance))
	{
		DayPlan plan;

		/* The retention may have been raised, and then no merge would end. */
		policy.due = Min(policy.due, maintenance->expiry.due);
		plan = look_at_day(maintenance, day, &policy);
		for (count = 0; count < plan.count; count++)
			runs[count] = plan.runs[count];
		maintenance_commit(maintenance);
		qsort(runs, count, sizeof(SortedRun), compare_times);
		if (count > 0)
			merge_run(maintenance, runs, count, plan.width);
	}
}

static void
merge_days(Maintenance *maintenance, bool may_close)
{
	Policy policy;
	int64 *days;
	int count;
	Day *due;
	int due_count = 0;

	if (!maintenance_begin(maintenance))
		return;
	policy =
		(Policy){maintenance->expiry.due, may_close, maintenance->thorough};
	days = list_days(maintenance->stream, &policy, &count);
	due = MemoryContextAlloc(maintenance->memory, count * sizeof(Day));
	for (int i = 0; i < count; i++)
		if (has_work(maintenance->stream, (Day) days[i], &policy))
			due[due_count++] = (Day) days[i];
	maintenance_commit(maintenance);

	for (int i = 0; i < due_count; i++)
		merge_day(maintenance, due[i], policy);
	pfree(due);
}

static void
finish_extents(Maintenance *maintenance)
{
	bool more = true;

	while (more && maintenance_begin(maintenance))
	{
		more = extents_resume(maintenance->stream, &maintenance->state.garbage);
		maintenance->worked |= more;
		maintenance_commit(maintenance);
	}
}

void
merge_runs(Maintenance *maintenance)
{
	recount_runs(maintenance);
	merge_days(maintenance, true);
	finish_extents(maintenance);
}

void
merge_like_runs(Maintenance *maintenance)
{
	merge_days(maintenance, false);
}
