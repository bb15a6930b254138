/*
 * level_walk.c
 *	  One gauge's figures for each of a row of buckets.
 */
#include "core/gauge/level_walk.h"

#include "core/host.h"

static void
next_block(CrLevelWalk *walk)
{
	cr_check_interrupts();
	walk->block = cr_cursor_next(walk->cursor);
	walk->next = NULL;
	walk->left = walk->block ? walk->block->count : 0;
}

void
cr_level_walk_start(CrLevelWalk *walk, const CrLevelSpec *spec,
					CrCursor *cursor)
{
	*walk = (CrLevelWalk){.spec = *spec,
						  .cursor = cursor,
						  .omissions = cr_cursor_omissions(cursor),
						  .latest.time = INT64_MIN,
						  .before_latest = INT64_MIN,
						  .stale_time = INT64_MIN,
						  .last_mark = INT64_MIN};
	next_block(walk);
}

static inline void
note_sample(CrLevelWalk *walk, CrSample sample)
{
	CrValueType type = walk->spec.type;
	CrKind kind = cr_kind_of(type);

	if (cr_value_is_stale(kind, sample.value))
	{
		walk->last_mark = sample.time;
		if (walk->stale_time < walk->latest.time)
			walk->stale_time = sample.time;
		return;
	}
	if (sample.time == walk->last_mark)
		walk->stale_time = sample.time;
	if (sample.time != walk->latest.time)
	{
		walk->before_latest = walk->latest.time;
		walk->knows_step = walk->latest.time != INT64_MIN;
	}
	/* Of the values of one time the greatest counts, and NaN the least. */
	else if (cr_value_is_nan(kind, sample.value) ||
			 (!cr_value_is_nan(kind, walk->latest.value) &&
			  cr_value_rank(type, sample.value) <
				  cr_value_rank(type, walk->latest.value)))
		return;
	walk->latest = sample;
	if (!cr_value_is_nan(kind, sample.value))
		walk->last_reading = sample.value;
}

/* Only the last two of these matter, unless they are NaN or share a time. */
static inline void
note_samples(CrLevelWalk *walk, const CrSample *samples, size_t count)
{
	CrKind kind = cr_kind_of(walk->spec.type);
	const CrSample *last = &samples[count - 1];

	if (count > 1 && last[-1].time < last->time &&
		!cr_value_is_nan(kind, last->value) &&
		!cr_value_is_nan(kind, last[-1].value))
	{
		walk->latest = *last;
		walk->last_reading = last->value;
		walk->before_latest = last[-1].time;
		walk->knows_step = true;
		return;
	}
	for (size_t i = 0; i < count; i++)
		note_sample(walk, samples[i]);
}

/* Pass the samples before a time. */
static inline void
advance(CrLevelWalk *walk, CrTime limit, CrReadings *readings)
{
	CrValueType type = walk->spec.type;

	while (cr_level_walk_next_time(walk) < limit)
	{
		size_t count = walk->left;

		if (walk->next == NULL && walk->block->last.time < limit &&
			cr_readings_add_block(type, readings, walk->cursor,
								  &walk->before_latest))
		{
			walk->latest = walk->block->last;
			walk->last_reading = walk->latest.value;
			walk->knows_step = true;
		}
		else
		{
			if (walk->next == NULL)
				walk->next = cr_cursor_samples(walk->cursor);
			count = cr_readings_add(type, readings, walk->next, count, limit);
			note_samples(walk, walk->next, count);
			walk->next += count;
		}
		walk->left -= count;
		if (walk->left == 0)
			next_block(walk);
	}
}

/* Whether the gauge stands at a time, before which all samples are passed. */
static bool
stands(CrLevelWalk *walk, CrTime time)
{
	CrTime latest = walk->latest.time;
	uint64_t silence;

	if (latest == INT64_MIN ||
		cr_value_is_nan(cr_kind_of(walk->spec.type), walk->latest.value) ||
		(walk->stale_time >= latest && walk->stale_time <= time))
		return false;
	if (!walk->knows_step)
		walk->before_latest = walk->spec.time_before(walk->spec.arg, latest);
	walk->knows_step = true;
	if (walk->before_latest == INT64_MIN)
		return false;
	silence = cr_elapsed(latest, time);
	return cr_level_lasts(cr_elapsed(walk->before_latest, latest), silence) ||
		   (walk->spec.least_step != NULL &&
			cr_level_lasts(walk->spec.least_step(walk->spec.arg, latest),
						   silence));
}

/* Pass the stale marks that come next. */
static void
pass_marks(CrLevelWalk *walk)
{
	CrKind kind = cr_kind_of(walk->spec.type);

	while (walk->block != NULL &&
		   cr_value_is_stale(kind, walk->next ? walk->next->value
											  : walk->block->first.value))
	{
		if (walk->next == NULL)
			walk->next = cr_cursor_samples(walk->cursor);
		note_sample(walk, *walk->next++);
		if (--walk->left == 0)
			next_block(walk);
	}
}

/* Go on to a time; return whether an omission begins before "limit". */
static inline bool
reaches_omission(CrLevelWalk *walk, CrTime time, CrTime limit)
{
	CrOmissions *omissions = &walk->omissions;

	for (; omissions->count > 0 && omissions->items->to <= time;
		 omissions->count--)
		omissions->items++;
	return omissions->count > 0 && omissions->items->from < limit;
}

/*
 * How many of an omission's samples would be before a time, if evenly spread.
 */
static uint64_t
omitted_before(const CrOmission *omission, CrTime time)
{
	if (time <= omission->from || time >= omission->to)
		return time <= omission->from ? 0 : omission->readings.count;
	return (uint64_t) ((CrWide) omission->readings.count *
					   (time - omission->from) /
					   (omission->to - omission->from));
}

/* So many readings, with the same mean and extremes. */
static CrReadings
scale_readings(CrValueType type, CrReadings readings, uint64_t count)
{
	if (count == readings.count || readings.count == 0)
		return readings;
	if (type == CR_DOUBLE)
		readings.sum.real =
			readings.sum.real / (double) readings.count * (double) count;
	else
		readings.sum.whole =
			readings.sum.whole / readings.count * count +
			readings.sum.whole % readings.count * count / readings.count;
	readings.count = count;
	return readings;
}

/* Add what was dropped from [from, to) to the readings, and count it. */
static void
add_omitted(const CrLevelWalk *walk, CrTime from, CrTime to,
			CrReadings *readings, CrLevel *level)
{
	CrValueType type = walk->spec.type;

	for (size_t i = 0;
		 i < walk->omissions.count && walk->omissions.items[i].from < to; i++)
	{
		const CrOmission *omission = &walk->omissions.items[i];
		uint64_t count =
			omitted_before(omission, to) - omitted_before(omission, from);
		CrReadings share;

		level->samples += count;
		level->lacks_mean |= !omission->has_levels;
		if (!omission->has_levels || (count == 0 && readings->count > 0))
			continue;
		share = scale_readings(type, omission->readings, count > 0 ? count : 1);
		cr_readings_merge(type, readings, &share);
	}
}

CrTime
cr_level_walk_seek(CrLevelWalk *walk, CrTime time)
{
	advance(walk, time, &(CrReadings){0});
	if (reaches_omission(walk, time, time) || stands(walk, time))
		return time;
	pass_marks(walk);
	return cr_level_walk_next_time(walk);
}

bool
cr_level_walk_take(CrLevelWalk *walk, CrTime from, CrTime to, CrLevel *level)
{
	CrValueType type = walk->spec.type;
	CrReadings readings = {0};
	double last;

	if (cr_level_walk_next_time(walk) < from)
		advance(walk, from, &(CrReadings){0});
	advance(walk, to, &readings);
	last = cr_value_number(type, walk->last_reading);
	*level = (CrLevel){last, last, last, last, readings.count, false, false};
	if (reaches_omission(walk, from, to))
		add_omitted(walk, from, to, &readings, level);
	if (readings.count == 0)
		return level->lacks_mean ||
			   (walk->latest.time < from && stands(walk, from));
	level->mean = cr_readings_mean(type, &readings);
	level->least = cr_value_number(type, readings.least);
	level->greatest = cr_value_number(type, readings.greatest);
	level->overflowed = cr_readings_overflowed(type, &readings);
	return true;
}
