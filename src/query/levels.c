/*
 * levels.c
 *	  Each gauge's figures by bucket, combined over groups of labels.
 *
 * Groups are worked out and returned one after another, so memory does not
 * depend on their number.  Under "lookback" each series is read once for each
 * pass of windows.h.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/float.h"
#include "utils/memutils.h"

#include "core/gauge/level_walk.h"
#include "glue/value.h"
#include "query/bucket_range.h"
#include "query/bucket_sums.h"
#include "query/earlier_samples.h"
#include "query/levels.h"
#include "query/replicas.h"
#include "query/windows.h"

typedef struct Levels
{
	const BucketQuery *query;
	Combine combine;
	LevelsReceiver receive;
	void *arg;
	CrTime since; /* with any lookback */
	GroupReader *groups;
	SourceReader *reader;
	EarlierSamples *earlier;
	BucketRange given_range;

	/* The current group. */
	MemoryContext group_context;
	const SeriesGroup *group;
	BucketRange range;
	CrTime until;	  /* as given, or the end of the last bucket */
	Windows *windows; /* under "lookback", else NULL */
	BucketSums *rows; /* of LevelsRow, with sums in place of means */
	const Series *series;
	List *scrapes; /* of that, under "replica" */
} Levels;

static inline void
combine_rows(void *combine, void *into, const void *entry)
{
	Combine how = *(Combine *) combine;
	LevelsRow *row = into;
	const LevelsRow *part = entry;

	if (row->series == 0)
		memcpy(row->figures, part->figures, sizeof(row->figures));
	else if (how == COMBINE_MIN)
		for (int i = 0; i < LEVEL_FIGURES; i++)
			row->figures[i] = float8_min(row->figures[i], part->figures[i]);
	else if (how == COMBINE_MAX)
		for (int i = 0; i < LEVEL_FIGURES; i++)
			row->figures[i] = float8_max(row->figures[i], part->figures[i]);
	else
		for (int i = 0; i < LEVEL_FIGURES; i++)
			row->figures[i] = float8_pl(row->figures[i], part->figures[i]);
	row->samples += part->samples;
	row->series += part->series;
	row->lacks_avg |= part->lacks_avg;
}

static inline void
add_level(Levels *levels, CrTime bucket, const CrLevel *level)
{
	if (unlikely(level->overflowed))
		ereport(
			ERROR,
			(errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			 errmsg(
				 "sum of a gauge's values is out of range for type double precision"),
			 errdetail("The series is %s, and the bucket begins at %s.",
					   series_name(levels->series), time_to_text(bucket))));
	combine_rows(
		&levels->combine, bucket_sums_entry(levels->rows, bucket),
		&(LevelsRow){bucket,
					 {level->mean, level->least, level->greatest, level->last},
					 (int64) level->samples,
					 1,
					 level->lacks_mean});
}

static CrTime
time_before(void *arg, CrTime time)
{
	Levels *levels = arg;

	return earlier_samples_find(levels->earlier, levels->series, time);
}

/* A change of scrapers makes a short step, which is no sign of the next. */
static uint64_t
least_step(void *levels, CrTime time)
{
	return scrapes_interval(((Levels *) levels)->scrapes, time);
}

/* Add the buckets from that of "time" on, until one has no figures. */
static CrTime
add_buckets(Levels *levels, CrLevelWalk *walk, CrTime time)
{
	Calendar *calendar = levels->query->calendar;
	CrTime start = calendar_bucket(calendar, time);
	CrLevel level;

	for (; start < levels->until; start = time)
	{
		time = calendar_next(calendar, start);
		if (!cr_level_walk_take(walk, Max(start, levels->since),
								Min(time, levels->until), &level))
			break;
		add_level(levels, start, &level);
		CHECK_FOR_INTERRUPTS();
	}
	return time;
}

/* Add the window that holds a time, if one does; return where to go on. */
static CrTime
add_window(Levels *levels, CrLevelWalk *walk, CrTime time)
{
	CrTime start = windows_start(levels->windows, time);
	CrTime end = windows_end(levels->windows, time);
	CrTime bucket;
	CrLevel level;

	if (windows_bucket(levels->windows, time, &bucket) &&
		cr_level_walk_take(walk, start, Min(end, levels->until), &level))
		add_level(levels, bucket, &level);
	return end;
}

static void
add_series(Levels *levels, const Series *series)
{
	CrLevelSpec spec = {levels->query->source->value_type, time_before, levels};
	CrCursor *cursor = levels->reader->open(levels->reader, series);
	CrTime time = levels->since;
	CrLevelWalk walk;

	levels->series = series;
	if (levels->query->replica != NULL)
	{
		levels->scrapes = replicas_scrapes(levels->reader);
		spec.least_step = least_step;
	}
	cr_level_walk_start(&walk, &spec, cursor);
	while (time < levels->until &&
		   (time = cr_level_walk_seek(&walk, time)) < levels->until)
	{
		CHECK_FOR_INTERRUPTS();
		time = levels->windows ? add_window(levels, &walk, time)
							   : add_buckets(levels, &walk, time);
	}
	levels->reader->release(levels->reader, cursor);
}

static void
add_group(Levels *levels)
{
	for (int i = 0; i < levels->group->count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		add_series(levels, levels->group->series[i]);
	}
}

static CrTime
first_time(SourceReader *reader, const Series *series)
{
	CrCursor *cursor = reader->open(reader, series);
	const CrBlock *block;
	CrTime time;

	cr_cursor_set_view(cursor, CR_VIEW_ROWS, false);
	block = cr_cursor_next(cursor);
	time = block ? block->first.time : DT_NOEND;
	reader->release(reader, cursor);
	return time;
}

/* Take the ends of the range that were not given from the group's series. */
static bool
find_range(Levels *levels)
{
	const BucketQuery *query = levels->query;
	BucketRange *range = &levels->range;

	*range = levels->given_range;
	for (int i = 0; i < levels->group->count; i++)
	{
		const Series *series = levels->group->series[i];

		CHECK_FOR_INTERRUPTS();
		if (query->since == DT_NOBEGIN)
			bucket_range_from(range, series,
							  first_time(levels->reader, series));
		if (query->until == DT_NOEND)
			bucket_range_to(
				range, series,
				source_latest_time(levels->reader, series, DT_NOEND));
	}
	if (range->first.time > range->last.time)
		return false;
	levels->until =
		Min(query->until, calendar_next(query->calendar, range->last.time));
	return true;
}

/* Give rows without figures from "bucket" up to "end". */
static void
put_empty_rows(Levels *levels, Jsonb *labels, CrTime bucket, CrTime end)
{
	for (; bucket < end;
		 bucket = calendar_next(levels->query->calendar, bucket))
	{
		CHECK_FOR_INTERRUPTS();
		levels->receive(levels->arg, labels, &(LevelsRow){bucket});
	}
}

/* A group that has figures in any bucket has a row for every one. */
static void
put_rows(Levels *levels)
{
	Calendar *calendar = levels->query->calendar;
	const LevelsRow *total = bucket_sums_next(levels->rows);
	MemoryContext caller;
	Jsonb *labels;
	CrTime next;

	if (total == NULL)
		return;
	caller = MemoryContextSwitchTo(levels->group_context);
	labels = group_reader_labels(levels->groups);
	MemoryContextSwitchTo(caller);
	next = calendar_bucket(calendar, levels->range.first.time);
	for (; total != NULL; total = bucket_sums_next(levels->rows))
	{
		LevelsRow row = *total;

		CHECK_FOR_INTERRUPTS();
		put_empty_rows(levels, labels, next, row.bucket);
		for (int i = 0; levels->combine == COMBINE_AVG && i < LEVEL_FIGURES;
			 i++)
			row.figures[i] /= row.series;
		levels->receive(levels->arg, labels, &row);
		next = calendar_next(calendar, row.bucket);
	}
	put_empty_rows(levels, labels, next, levels->until);
}

static void
run_group(Levels *levels)
{
	if (!find_range(levels))
		return;
	if (levels->query->lookback == 0)
		add_group(levels);
	else
	{
		MemoryContext caller = MemoryContextSwitchTo(levels->group_context);

		levels->windows = windows_create(
			levels->query, levels->range.first.time, levels->range.last.time);
		MemoryContextSwitchTo(caller);
		while (windows_next_pass(levels->windows))
			add_group(levels);
	}
	put_rows(levels);
	MemoryContextReset(levels->group_context);
}

static void
warn_of_lost_means(const Levels *levels)
{
	const Downsampled *downsampled = group_reader_downsampled(levels->groups);

	if (downsampled->count > 0 && levels->query->source->stream == NULL)
		warn_of_downsampling(
			downsampled, downsampled->runs,
			"avg and samples are of the kept samples alone when a stream is read through a view",
			"Name the stream itself for the true mean.");
}

void
levels_run(const BucketQuery *query, Combine combine, LevelsReceiver receive,
		   void *arg)
{
	Levels levels = {query, combine, receive, arg};
	SampleRequest request;

	if (query->since >= query->until)
		return;
	levels.given_range =
		bucket_range_make(query->since, query->until, query->width);
	levels.since = windows_since(query);
	request = (SampleRequest){levels.since, query->until, .gauges = true};
	levels.groups = group_reader_begin(query, &request);
	if (levels.groups == NULL)
		return;
	warn_of_lost_means(&levels);

	levels.reader =
		group_reader_read(levels.groups, request.since, request.until, true);
	levels.earlier =
		earlier_samples_begin(levels.groups, levels.reader, levels.since);
	levels.rows =
		bucket_sums_create(sizeof(LevelsRow), combine_rows, &levels.combine);
	levels.group_context = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate group", ALLOCSET_DEFAULT_SIZES);
	while ((levels.group = group_reader_next(levels.groups)) != NULL)
		run_group(&levels);
	earlier_samples_end(levels.earlier);
	levels.reader->end(levels.reader);
}
