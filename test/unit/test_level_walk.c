/*
 * test_level_walk.c
 *	  A gauge's figures by bucket equal their definition, sample by sample.
 */
#include <math.h>

#include "check.h"
#include "core/gauge/level_walk.h"
#include "core/host.h"
#include "gauges.h"

#define SECOND ((CrTime) 1000000)

static bool
is_mark(const Gauge *gauge, const CrSample *sample)
{
	return gauge->type == CR_DOUBLE && sample->value.whole == CR_STALE_BITS;
}

static CrTime
time_before(void *arg, CrTime time)
{
	const Gauge *gauge = arg;
	const CrSample *samples = gauge->series.samples;
	size_t count = cr_samples_earlier(samples, gauge->series.count, time);

	while (count > 0 && is_mark(gauge, &samples[count - 1]))
		count--;
	return count > 0 ? samples[count - 1].time : INT64_MIN;
}

/* The figures of the samples in [from, to), and whether any is marked stale. */
static CrLevel
describe(const Gauge *gauge, CrTime from, CrTime to, bool *marked)
{
	const Shaped *series = &gauge->series;
	CrLevel level = {.least = INFINITY, .greatest = -INFINITY};
	CrTime last_time = INT64_MIN;
	long double sum = 0;

	*marked = false;
	for (size_t i = cr_samples_earlier(series->samples, series->count, from);
		 i < series->count && series->samples[i].time < to; i++)
	{
		CrSample sample = series->samples[i];
		double number = cr_value_number(gauge->type, sample.value);

		*marked |= is_mark(gauge, &sample);
		if (isnan(number))
			continue;
		level.samples++;
		sum += gauge->type == CR_DOUBLE ? (long double) number
			   : gauge->type == CR_SIGNED
				   ? (long double) (int64_t) sample.value.whole
				   : (long double) sample.value.whole;
		level.least = fmin(level.least, number);
		level.greatest = fmax(level.greatest, number);
		level.last =
			sample.time > last_time ? number : fmax(level.last, number);
		last_time = sample.time;
	}
	level.mean = (double) (sum / level.samples);
	return level;
}

static bool
expect(Gauge *gauge, CrTime from, CrTime to, CrLevel *level)
{
	CrTime latest = time_before(gauge, to);
	CrTime before = time_before(gauge, latest);
	bool marked;

	*level = describe(gauge, from, to, &marked);
	if (latest >= from || before == INT64_MIN)
		return level->samples > 0;
	describe(gauge, latest, from + 1, &marked);
	*level = describe(gauge, latest, latest + 1, &(bool){false});
	if (marked || level->samples == 0 ||
		2 * (from - latest) > 3 * (latest - before))
		return false;
	*level = (CrLevel){level->last, level->last, level->last, level->last,
					   0,			false,		 false};
	return true;
}

static void
check_level(const CrLevel *level, const CrLevel *expected)
{
	double scale = fmax(fabs(expected->least), fabs(expected->greatest));

	CHECK(level->samples == expected->samples && !level->overflowed);
	CHECK(level->least == expected->least &&
		  level->greatest == expected->greatest);
	CHECK(level->last == expected->last);
	if (isfinite(expected->mean))
		CHECK(fabs(level->mean - expected->mean) <= 1e-15 * scale);
	else
		CHECK(isnan(expected->mean) ? isnan(level->mean)
									: level->mean == expected->mean);
}

/* Return how many blocks were not decoded. */
static uint64_t
check_buckets(Gauge *gauge)
{
	static const CrTime widths[] = {7, 60, 300, 3600, 7200, 86400};
	CrTime width = widths[random_below(6)] * SECOND;
	CrTime since = gauge_random_time(gauge);
	CrTime stride = width * (CrTime) (1 + random_below(2));
	CrTime until;
	CrTime active = INT64_MIN;
	CrCursor *cursor;
	CrLevelWalk walk;

	since -= random_below(2) ? since % width : 0;
	until = since + stride * (CrTime) (1 + random_below(150));
	cursor = gauge_open(gauge, since, until - 1, true);
	cr_level_walk_start(&walk,
						&(CrLevelSpec){.type = gauge->type,
									   .time_before = time_before,
									   .arg = gauge},
						cursor);
	for (CrTime from = since; from < until; from += stride)
	{
		CrLevel expected;
		CrLevel level;
		bool has_figures = expect(gauge, from, from + width, &expected);

		if (active < from && random_below(2))
			active = cr_level_walk_seek(&walk, from);
		if (active >= from + width)
			CHECK(!has_figures);
		else
			CHECK(cr_level_walk_take(&walk, from, from + width, &level) ==
				  has_figures);
		if (has_figures)
			check_level(&level, &expected);
	}
	return cr_cursor_stats(cursor).summarised;
}

static void
buckets_equal_their_definition(void)
{
	uint64_t summarised = 0;

	for (int i = 0; i < 1500; i++)
	{
		Gauge gauge = gauge_random(900);

		for (int j = 0; j < 4; j++)
			summarised += check_buckets(&gauge);
		host_reclaim();
	}
	CHECK(summarised > 1000);
}

static void
an_overflow_is_told(void)
{
	CrSample samples[] = {{0, {.real = 1e308}}, {1, {.real = 1.5e308}}};
	Gauge gauge = gauge_store(CR_DOUBLE, (Shaped){CR_FLOAT, samples, 2});
	CrLevelWalk walk;
	CrLevel level;

	cr_level_walk_start(&walk, &(CrLevelSpec){.type = CR_DOUBLE},
						gauge_open(&gauge, 0, 1, false));
	CHECK(cr_level_walk_take(&walk, 0, 2, &level) && level.overflowed);
}

int
main(void)
{
	RUN(buckets_equal_their_definition);
	RUN(an_overflow_is_told);
	return check_done();
}
