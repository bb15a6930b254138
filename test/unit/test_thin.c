/*
 * test_thin.c
 *	  A thinned series gives the figures of its raw twin, through several widths
 *	  and with late samples, in buckets that are multiples of the last width.
 */
#include <math.h>

#include "check.h"
#include "core/counter/grid.h"
#include "core/counter/reducer.h"
#include "core/downsample/thin.h"
#include "core/gauge/level_walk.h"
#include "core/host.h"
#include "gauges.h"

#define SECOND ((CrTime) 1000000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define PERIOD (15 * SECOND)

typedef struct Twin
{
	CrValueType type;
	CrSample *samples;
	size_t count;
	CrBuffer omissions;
} Twin;

static CrOmissions
load_omissions(void *twin)
{
	return cr_omissions_in(&((Twin *) twin)->omissions);
}

static CrCursor *
open_twin(Twin *twin)
{
	CrCursor *cursor = cr_cursor_create(cr_kind_of(twin->type));

	cr_cursor_add_samples(cursor, twin->samples, twin->count);
	cr_cursor_set_omissions(cursor, load_omissions, twin);
	return cursor;
}

/* The omissions pass through their stored form. */
static void
thin(Twin *twin, const CrThinning *thinning)
{
	CrKind kind = cr_kind_of(twin->type);
	CrBuffer made = {0};
	CrSample *field = cr_alloc((twin->count + 1) * sizeof(CrSample));

	twin->count = cr_thin(thinning, twin->samples, twin->count,
						  load_omissions(twin), &made);
	twin->omissions.size = 0;
	for (int i = 0; i < CR_OMISSION_FIELDS; i++)
	{
		size_t count =
			cr_omissions_write(kind, cr_omissions_in(&made), i, field);

		cr_omissions_read(kind, i, field, count, &twin->omissions, 0);
	}
	CHECK(twin->omissions.size == made.size);
}

/*
 * Thin at two widths, with the samples that "is_late" picks coming in between.
 */
static Twin
thin_in_tiers(const Twin *raw, CrThinning *thinning,
			  bool (*is_late)(const Twin *, size_t))
{
	static const CrTime widths[] = {MINUTE, 5 * MINUTE, 20 * MINUTE, HOUR,
									3 * HOUR};
	Twin twin = {raw->type, cr_alloc(raw->count * sizeof(CrSample)), 0, {0}};
	CrSample *late = cr_alloc(raw->count * sizeof(CrSample));
	size_t late_count = 0;
	size_t tier = random_below(4);

	for (size_t i = 0; i < raw->count; i++)
	{
		if (is_late(raw, i))
			late[late_count++] = raw->samples[i];
		else
			twin.samples[twin.count++] = raw->samples[i];
	}
	thinning->width = widths[tier];
	thin(&twin, thinning);
	memcpy(twin.samples + twin.count, late, late_count * sizeof(CrSample));
	twin.count = naive_sort(twin.samples, twin.count + late_count);
	for (uint64_t more = random_below(3); more > 0; more--)
	{
		tier += tier < 4 ? random_below(2) : 0;
		thinning->width = widths[tier];
		thin(&twin, thinning);
	}
	return twin;
}

/*
 * A scraped counter with jitter, gaps, restarts, wraps, dips, zeros and ties.
 */
static Twin
random_counter(void)
{
	CrValueType type = random_below(3);
	size_t count = 1 + random_below(3000);
	Twin twin = {type, cr_alloc(count * sizeof(CrSample)), 0, {0}};
	CrTime time = ((CrTime) random_below(4000) - 2000) * PERIOD;
	uint64_t jitter = random_below(2) ? 1 : 30000;
	uint64_t rarity = UINT64_C(200) << random_below(6);
	uint64_t speed = UINT64_C(1) << random_below(24);
	uint64_t value = random_bits() >> 32;

	for (size_t i = 0; i < count; i++)
	{
		uint64_t event = random_below(rarity);
		uint64_t reading;

		time += PERIOD * (CrTime) (event == 0	? 2 + random_below(400)
								   : event == 1 ? 3
												: event != 2);
		value = event == 3 ? random_below(2) * random_below(speed)
						   : (value + random_below(speed)) & UINT32_MAX;
		reading = event == 4 ? 0 : event == 5 && value > 2 ? value - 2 : value;
		twin.samples[i].time = time + (CrTime) random_below(jitter);
		twin.samples[i].value = type == CR_DOUBLE
									? (CrValue){.real = (double) reading}
									: (CrValue){.whole = reading};
		if (type == CR_DOUBLE && event == 6)
			twin.samples[i].value.whole = CR_STALE_BITS;
	}
	twin.count = naive_sort(twin.samples, count);
	return twin;
}

/*
 * A late sample that itself makes a fall has lost the neighbours that it
 * needs.
 */
static bool
is_late_in_counter(const Twin *raw, size_t index)
{
	if (index < 2 || index + 2 >= raw->count || random_below(60) > 0)
		return false;
	for (size_t i = index - 2; i < index + 2; i++)
		if (raw->samples[i].value.whole == 0 ||
			raw->samples[i].value.whole > raw->samples[i + 1].value.whole ||
			raw->samples[i + 1].time - raw->samples[i].time < SECOND ||
			raw->samples[i + 1].value.whole == CR_STALE_BITS)
			return false;
	return index % 3 == 0;
}

static CrOptions
random_options(void)
{
	static const CrTime gaps[] = {0, 0, 40 * SECOND, 2 * MINUTE, 25 * MINUTE};
	CrOptions options = {.reset = random_below(CR_RESET_ERROR + 1),
						 .max_gap = gaps[random_below(5)],
						 .tolerance = random_below(2) ? 0 : 2};

	if (options.reset >= CR_RESET_WRAP32 && options.reset <= CR_RESET_WRAP)
		options.max_value =
			options.reset == CR_RESET_WRAP64 ? UINT64_MAX : UINT32_MAX;
	options.skip_zeros = random_below(4) == 0;
	options.zeros_restart = !options.skip_zeros && random_below(4) == 0;
	return options;
}

static CrTime
bucket_start(void *width, CrTime time)
{
	CrTime into = time % *(CrTime *) width;

	return time - (into < 0 ? into + *(CrTime *) width : into);
}

static CrTime
bucket_end(void *width, CrTime time)
{
	return bucket_start(width, time) + *(CrTime *) width;
}

static void
compare_grids(Twin *raw, Twin *thinned, const CrGridSpec *spec)
{
	CrGrid *grids[] = {cr_grid_create(), cr_grid_create()};
	CrVerdict verdicts[2];
	CrBucket a;
	CrBucket b;

	cr_grid_start(grids[0], spec, open_twin(raw));
	cr_grid_start(grids[1], spec, open_twin(thinned));
	while (cr_grid_next(grids[0], &a))
	{
		CHECK(cr_grid_next(grids[1], &b) && a.start == b.start);
		CHECK(a.increase == b.increase && a.covered == b.covered);
		CHECK(a.resets == b.resets && a.discarded == b.discarded);
		CHECK(a.alive == b.alive && a.weighted == b.weighted);
	}
	CHECK(!cr_grid_next(grids[1], &b));
	cr_grid_finish(grids[0], &verdicts[0]);
	cr_grid_finish(grids[1], &verdicts[1]);
	CHECK(verdicts[0].finding == verdicts[1].finding);
	CHECK(cr_grid_ends(grids[0]).last_step == cr_grid_ends(grids[1]).last_step);
	CHECK(cr_grid_ends(grids[0]).last_speed ==
		  cr_grid_ends(grids[1]).last_speed);
}

static void
reduce(Twin *twin, const CrOptions *options, CrSummary *summary,
	   CrVerdict *verdict)
{
	CrCursor *cursor = open_twin(twin);
	const CrBlock *block;
	CrReducer reducer;

	cr_cursor_set_view(cursor, CR_VIEW_COUNTER, false);
	cr_reducer_init(&reducer, cr_kind_of(twin->type), options);
	while ((block = cr_cursor_next(cursor)) != NULL)
		cr_reducer_add_thinned(&reducer, cr_cursor_samples(cursor),
							   block->count, load_omissions(twin));
	cr_reducer_finish(&reducer, summary, verdict);
}

static void
compare_summaries(Twin *raw, Twin *thinned, const CrOptions *options)
{
	CrSummary a;
	CrSummary b;
	CrVerdict verdicts[2];

	reduce(raw, options, &a, &verdicts[0]);
	reduce(thinned, options, &b, &verdicts[1]);
	CHECK(cr_summary_increase(&a) == cr_summary_increase(&b));
	CHECK(a.covered == b.covered && a.resets == b.resets);
	CHECK(verdicts[0].finding == verdicts[1].finding);
}

static CrTime
no_earlier_time(void *arg, CrTime time)
{
	(void) arg;
	(void) time;
	return INT64_MIN;
}

static bool
is_same(double a, double b)
{
	return a == b || (isnan(a) && isnan(b));
}

static void
compare_levels(Twin *raw, Twin *thinned, CrTime width, CrThinAs as)
{
	CrLevelSpec spec = {.type = raw->type, .time_before = no_earlier_time};
	CrTime last = raw->samples[raw->count - 1].time + 2 * width;
	CrLevelWalk walks[2];

	cr_level_walk_start(&walks[0], &spec, open_twin(raw));
	cr_level_walk_start(&walks[1], &spec, open_twin(thinned));
	for (CrTime from = bucket_start(&width, raw->samples->time); from < last;
		 from += width)
	{
		CrLevel a;
		CrLevel b;
		bool has_figures =
			cr_level_walk_take(&walks[0], from, from + width, &a);

		CHECK(cr_level_walk_take(&walks[1], from, from + width, &b) ==
			  has_figures);
		if (!has_figures)
			continue;
		CHECK(a.least == b.least && a.greatest == b.greatest &&
			  a.last == b.last);
		CHECK(a.samples == b.samples);
		CHECK(b.lacks_mean ? as == CR_THIN_COUNTER : is_same(a.mean, b.mean));
	}
}

static void
counters_keep_their_figures(void)
{
	size_t raw_samples = 0;
	size_t kept_samples = 0;

	for (int i = 0; i < 700; i++)
	{
		Twin raw = random_counter();
		CrThinning thinning = {.type = raw.type,
							   .as = random_below(2) ? CR_THIN_COUNTER
													 : CR_THIN_EITHER};
		Twin thinned = thin_in_tiers(&raw, &thinning, is_late_in_counter);

		for (int j = 0; j < 4; j++)
		{
			CrTime width = thinning.width * (CrTime) (1 + random_below(3));
			CrGridSpec spec = {.kind = cr_kind_of(raw.type),
							   .options = random_options(),
							   .method = j % 2 ? CR_CARRY : CR_INTERPOLATE,
							   .since = CR_NO_SINCE,
							   .until = CR_NO_UNTIL,
							   .bucket_start = bucket_start,
							   .bucket_end = bucket_end,
							   .arg = &width};

			compare_grids(&raw, &thinned, &spec);
			compare_summaries(&raw, &thinned, &spec.options);
		}
		compare_levels(&raw, &thinned, thinning.width, thinning.as);
		raw_samples += thinning.width >= HOUR ? raw.count : 0;
		kept_samples += thinning.width >= HOUR ? thinned.count : 0;
		host_reclaim();
	}
	CHECK(kept_samples < raw_samples / 20);
}

static bool
is_late_in_gauge(const Twin *raw, size_t index)
{
	return !cr_value_is_nan(cr_kind_of(raw->type), raw->samples[index].value) &&
		   random_below(40) == 0;
}

static void
gauges_keep_their_figures(void)
{
	for (int i = 0; i < 2000; i++)
	{
		Gauge gauge = gauge_random(900);
		Twin raw = {gauge.type, gauge.series.samples, gauge.series.count, {0}};
		CrThinning thinning = {.type = raw.type,
							   .as = random_below(3) ? CR_THIN_GAUGE
													 : CR_THIN_EITHER};
		Twin thinned = thin_in_tiers(&raw, &thinning, is_late_in_gauge);

		compare_levels(&raw, &thinned,
					   thinning.width * (CrTime) (1 + random_below(3)),
					   thinning.as);
		host_reclaim();
	}
}

/* An hour of samples, 15 s apart, that rise by 10, and by 9000 once. */
static Twin
steady_hour(void)
{
	Twin twin = {CR_UNSIGNED, cr_alloc(240 * sizeof(CrSample)), 240, {0}};

	for (uint64_t i = 0; i < 240; i++)
		twin.samples[i] = (CrSample){(CrTime) i * PERIOD,
									 {1 + 10 * i + (i > 100 ? 9000 : 0)}};
	return twin;
}

static void
a_steady_counter_keeps_its_ends(void)
{
	Twin twin = steady_hour();
	const CrOmission *omission;

	thin(&twin, &(CrThinning){.type = twin.type, .width = HOUR});
	omission = load_omissions(&twin).items;
	CHECK(twin.count == 3 && twin.samples[1].time == 238 * PERIOD);
	CHECK(load_omissions(&twin).count == 1 && omission->from == 0 &&
		  omission->to == 238 * PERIOD);
	CHECK(omission->readings.count == 237 && omission->longest == PERIOD &&
		  !omission->has_levels);
}

static void
a_step_that_the_options_discard_is_kept(void)
{
	Twin twin = steady_hour();

	thin(&twin, &(CrThinning){
					.type = twin.type, .width = HOUR, .options.max_rate = 100});
	CHECK(twin.count == 7 && twin.samples[2].time == 100 * PERIOD &&
		  twin.samples[3].time == 101 * PERIOD);

	twin = steady_hour();
	thin(&twin, &(CrThinning){.type = twin.type,
							  .width = HOUR,
							  .options.max_gap = PERIOD - 1});
	CHECK(twin.count == 240 && twin.omissions.size == 0);
}

static void
finer_buckets_share_an_omission(void)
{
	Twin twin = steady_hour();
	CrLevelWalk walk;
	CrLevel level;
	uint64_t samples = 0;

	for (size_t i = 0; i < twin.count; i++)
		twin.samples[i].value.whole = i % 2 ? 10 : 20;
	thin(&twin,
		 &(CrThinning){.type = twin.type, .as = CR_THIN_GAUGE, .width = HOUR});
	CHECK(twin.count == 4);
	cr_level_walk_start(&walk, &(CrLevelSpec){.type = twin.type},
						open_twin(&twin));
	for (CrTime from = 0; from < HOUR; from += 10 * MINUTE)
	{
		CHECK(cr_level_walk_take(&walk, from, from + 10 * MINUTE, &level));
		CHECK(level.least == 10 && level.greatest == 20 &&
			  fabs(level.mean - 15) < 0.1);
		samples += level.samples;
	}
	CHECK(samples == 240);
}

int
main(void)
{
	RUN(counters_keep_their_figures);
	RUN(gauges_keep_their_figures);
	RUN(a_steady_counter_keeps_its_ends);
	RUN(a_step_that_the_options_discard_is_kept);
	RUN(finer_buckets_share_an_omission);
	return check_done();
}
