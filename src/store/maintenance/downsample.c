/*
 * downsample.c
 *	  Which days the setting "downsample" asks to be thinned.
 *
 * The maintenance queue has a mark for each tier's width, before which all days
 * have been opened for it.  A new run opens its own day.  So a pass looks only
 * at the days that have passed a mark since the last, however long the history.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/fmgrprotos.h"
#include "utils/timestamp.h"

#include "store/maintenance/downsample.h"

/* A mark is a width in seconds, and a day in the bits below. */
#define DAY_BITS 32

/* The first day that is too young for a tier. */
static Day
first_young_day(const DownsampleTier *tier)
{
	return day_of(DatumGetTimestampTz(DirectFunctionCall2(
		timestamp_mi_interval,
		TimestampGetDatum(GetCurrentTransactionStartTimestamp()),
		IntervalPGetDatum(tier->age))));
}

int64
downsample_width(const Stream *stream, Day day)
{
	int64 width = 0;
	ListCell *cell;

	foreach (cell, stream->settings.downsample)
		if (day < first_young_day(lfirst(cell)))
			width = ((const DownsampleTier *) lfirst(cell))->width;
	return width;
}

bool
downsample_is_needed(int64 width, const SortedRun *runs, int count)
{
	bool needed = false;

	for (int i = 0; width > 0 && i < count; i++)
	{
		if (runs[i].width > 0 && width % runs[i].width != 0)
			return false;
		needed |= runs[i].width < width || runs[i].target != NO_TARGET;
	}
	return needed;
}

static int64
mark_of(const DownsampleTier *tier, Day day)
{
	return tier->width / USECS_PER_SEC << DAY_BITS | day;
}

/* The day up to which a tier's days have been opened. */
static Day
marked_day(const MaintenanceTasks *marks, const DownsampleTier *tier)
{
	for (int i = 0; i < marks->count; i++)
		if (marks->subjects[i] >> DAY_BITS == mark_of(tier, 0) >> DAY_BITS)
			return (Day) (marks->subjects[i] - mark_of(tier, 0));
	return FIRST_DAY;
}

bool
downsample_is_due(const Stream *stream)
{
	MaintenanceTasks marks =
		maintenance_queue_read(stream, TASK_TIER, 0, ALL_TASKS);
	ListCell *cell;

	foreach (cell, stream->settings.downsample)
		if (marked_day(&marks, lfirst(cell)) != first_young_day(lfirst(cell)))
			return true;
	return marks.count != list_length(stream->settings.downsample);
}

/* How many of these runs, which are by time, are of the first one's day. */
static int
runs_of_day(const SortedRun *runs, int count)
{
	int same = 1;

	while (same < count && run_day(runs[same].id) == run_day(runs->id))
		same++;
	return same;
}

static void
open_days(const Stream *stream, Day first, Day end)
{
	int count = 0;
	SortedRun *runs =
		first < end ? runs_read(stream, NULL, first, end - 1, &count) : NULL;

	for (int at = 0, same; at < count; at += same)
	{
		int64 day = run_day(runs[at].id);

		same = runs_of_day(runs + at, count - at);
		if (downsample_is_needed(downsample_width(stream, (Day) day), runs + at,
								 same))
			maintenance_queue_add(stream, TASK_DAY, &day, 1);
	}
}

static void
move_marks(const Stream *stream)
{
	MaintenanceTasks marks =
		maintenance_queue_read(stream, TASK_TIER, 0, ALL_TASKS);
	ListCell *cell;

	maintenance_queue_delete(stream, &marks);
	foreach (cell, stream->settings.downsample)
	{
		Day end = first_young_day(lfirst(cell));

		open_days(stream, marked_day(&marks, lfirst(cell)), end);
		maintenance_queue_add(stream, TASK_TIER,
							  &(int64){mark_of(lfirst(cell), end)}, 1);
	}
}

void
downsample_open_days(Maintenance *maintenance)
{
	if (!maintenance_begin(maintenance))
		return;
	if (downsample_is_due(maintenance->stream))
		move_marks(maintenance->stream);
	maintenance_commit(maintenance);
}

static void
count_day(TierProgress *progress, int64 width, const SortedRun *runs, int count)
{
	bool left = downsample_is_needed(width, runs, count);

	progress->days++;
	progress->days_left += left;
	for (int i = 0; i < count; i++)
	{
		progress->bytes += runs[i].bytes;
		progress->samples_left +=
			left && runs[i].width < width ? runs[i].samples : 0;
	}
}

TierProgress *
downsample_progress(const Stream *stream, Snapshot snapshot)
{
	List *tiers = stream->settings.downsample;
	TierProgress *all = palloc0(list_length(tiers) * sizeof(TierProgress));
	Day first = FIRST_DAY;

	for (int i = list_length(tiers) - 1; i >= 0; i--)
	{
		const DownsampleTier *tier = list_nth(tiers, i);
		Day end = Max(first, first_young_day(tier));
		int count = 0;
		SortedRun *runs =
			first < end ? runs_read(stream, snapshot, first, end - 1, &count)
						: NULL;

		all[i].until = day_start(end);
		for (int at = 0, same; at < count; at += same)
		{
			same = runs_of_day(runs + at, count - at);
			count_day(&all[i], tier->width, runs + at, same);
		}
		first = end;
	}
	return all;
}
