/*
 * test_mixed.c
 *	  The error rates of the check for several counters in one group.
 */
#include <stdio.h>

#include "check.h"
#include "core/counter/chain.h"
#include "core/counter/reducer.h"
#include "population.h"

typedef struct Score
{
	int groups;
	int refused;
} Score;

static CrSample samples[POPULATION_MAX_SAMPLES];

static bool
is_refused(size_t count, CrOptions options)
{
	CrReducer reducer;
	CrSummary summary;
	CrVerdict verdict;

	cr_reducer_init(&reducer, CR_WHOLE, &options);
	cr_reducer_add(&reducer, samples, count);
	cr_reducer_finish(&reducer, &summary, &verdict);
	return verdict.finding == CR_FOUND_RETURN;
}

/* As the window functions see the samples, in buckets of "width" each. */
static bool
is_refused_in_buckets(size_t count, size_t width)
{
	CrChain chain = {0};
	CrVerdict verdict;

	for (size_t i = 0; i < count; i += width)
	{
		CrReducer reducer;
		CrSummary summary;
		CrSummary carried;

		cr_reducer_init(&reducer, CR_WHOLE, &(CrOptions){0});
		cr_reducer_add(&reducer, samples + i,
					   width < count - i ? width : count - i);
		cr_reducer_finish(&reducer, &summary, &verdict);
		if (verdict.finding == CR_FOUND_RETURN)
			return true;
		cr_chain_add(&chain, &summary, &carried);
	}
	cr_chain_finish(&chain, &verdict);
	return verdict.finding == CR_FOUND_RETURN;
}

static void
try_group(Score *score, size_t count)
{
	score->groups++;
	score->refused += is_refused(count, (CrOptions){0});
}

static double
percent(const char *what, Score score)
{
	double share = 100.0 * score.refused / score.groups;

	printf("# %s: %.3f%% of %d refused\n", what, share, score.groups);
	return share;
}

#define GROUP(...) \
	spread((const uint64_t[]){__VA_ARGS__}, \
		   sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

static size_t
spread(const uint64_t *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		samples[i] = (CrSample){(CrTime) i * CR_SECOND, {values[i]}};
	return count;
}

static void
clear_cases(void)
{
	CrOptions none = {0};

	CHECK(is_refused(GROUP(9000, 100, 9100), none));
	CHECK(is_refused(GROUP(5000, 5010, 0, 5030, 5040), none));
	CHECK(is_refused(GROUP(9000, 100, 9000, 100, 9000, 100), none));
	CHECK(is_refused(GROUP(100, 5000, 9000, 110, 5010, 9010, 120, 5020, 9020,
						   130, 5030, 9030, 140, 5040, 9040),
					 none));

	CHECK(!is_refused(GROUP(1, 0, 1), none));
	CHECK(!is_refused(GROUP(250, 500, 250, 500, 750, 1000), none));
	CHECK(!is_refused(GROUP(160, 0, 160, 320, 480, 640, 0, 160), none));
	CHECK(!is_refused(GROUP(9000, 100, 9300), none));
	CHECK(!is_refused(GROUP(9000, 100, 8999), none));
	CHECK(!is_refused(GROUP(9000, 100, 9100, 120, 8800, 90), none));
	CHECK(!is_refused(GROUP(9000, 100, 9100),
					  (CrOptions){.mixed = CR_MIXED_IGNORE}));
	CHECK(!is_refused(
		GROUP(9000, 100, 9100),
		(CrOptions){.reset = CR_RESET_WRAP32, .max_value = UINT32_MAX}));
	CHECK(!is_refused(GROUP(9000, 8999, 9001), (CrOptions){.tolerance = 1}));
}

/* A host as a person would make it up. */
typedef struct Host
{
	uint64_t start;
	uint64_t step;
	size_t restart; /* the round in which it shows one step; 0 for none */
} Host;

static const Host round_fleets[][3] = {
	{{1000, 100, 2}, {5000, 200, 3}, {9000, 300, 4}},
	{{1000, 100, 2}, {5000, 200, 3}, {20000, 50, 5}},
	{{1000, 100, 4}, {5000, 100, 3}, {9000, 100, 2}},
	{{1000, 10, 2}, {2000, 10, 3}, {3000, 10, 4}},
	{{1000, 100, 3}, {2000, 100, 4}, {3000, 100, 5}},
	{{1000, 100, 1}, {2000, 200, 3}, {3000, 300, 5}},
	{{100, 10, 2}, {200, 20, 3}, {300, 30, 4}},
	{{100, 10, 3}, {500, 10, 2}, {900, 10, 5}},
	{{100, 100, 3}, {1000, 100, 4}, {10000, 100, 2}},
	{{10000, 1000, 2}, {50000, 1000, 4}, {90000, 1000, 3}},
	{{1000, 10, 5}, {10000, 100, 3}, {100000, 1000, 2}},
	{{1000, 100, 3}, {5000, 200, 0}, {9000, 300, 0}},
	{{1000, 100, 0}, {5000, 200, 0}, {9000, 300, 3}},
	{{1000, 100, 0}, {2000, 100, 0}, {3000, 100, 0}},
	{{100, 10, 0}, {200, 20, 0}, {300, 30, 0}},
	{{100, 100, 0}, {500, 100, 0}, {900, 100, 0}},
	{{1000, 300, 0}, {1500, 100, 0}, {2000, 10, 0}},
	{{1000, 100, 2}, {5000, 200, 4}},
	{{1000, 100, 4}, {5000, 200, 3}},
	{{1000, 100, 0}, {2000, 100, 0}},
	{{100, 10, 0}, {200, 10, 0}},
	{{100, 100, 0}, {1000, 1000, 0}},
};

/* Sample them in turn, from host "first", forwards or backwards. */
static size_t
take_turns(const Host *fleet, size_t rounds, size_t first, bool backwards)
{
	size_t hosts = fleet[2].step > 0 ? 3 : 2;

	for (size_t i = 0; i < hosts * rounds; i++)
	{
		const Host *host =
			&fleet[(first + (backwards ? hosts - 1 : 1) * i) % hosts];
		size_t round = i / hosts;
		uint64_t value = host->restart > 0 && round >= host->restart
							 ? (round - host->restart + 1) * host->step
							 : host->start + round * host->step;

		samples[i] = (CrSample){(CrTime) i, {value}};
	}
	return hosts * rounds;
}

/* One counter of constant speed, which restarts at each bit of "restarts". */
static size_t
restart_at(uint64_t restarts, size_t count, uint64_t start, uint64_t step,
		   uint64_t low)
{
	uint64_t value = start;

	for (size_t i = 0; i < count; i++, value += step)
	{
		if (restarts >> i & 1)
			value = low;
		samples[i] = (CrSample){(CrTime) i, {value}};
	}
	return count;
}

static void
round_fleets_are_caught(void)
{
	for (size_t i = 0; i < sizeof(round_fleets) / sizeof(round_fleets[0]); i++)
		for (size_t rounds = 6; rounds <= 8; rounds++)
			for (size_t order = 0; order < 6; order++)
				CHECK(is_refused(
					take_turns(round_fleets[i], rounds, order % 3, order >= 3),
					(CrOptions){0}));
}

/* One to three restarts, anywhere in a dozen samples but side by side. */
static void
round_restarts_pass(void)
{
	for (uint64_t restarts = 2; restarts < 1 << 12; restarts += 2)
	{
		if (__builtin_popcountll(restarts) > 3 || (restarts & restarts >> 1))
			continue;
		for (uint64_t step = 10; step <= 1000; step *= 10)
			for (uint64_t low = 0; low <= step; low += step / 2)
				CHECK(
					!is_refused(restart_at(restarts, 12, 10 * step, step, low),
								(CrOptions){0}));
	}
}

static void
sawtooth_is_one_counter(void)
{
	for (uint64_t period = 3; period < 300; period += 1 + period / 10)
		for (uint64_t start = 0; start < 2; start++)
		{
			for (size_t i = 0; i < 1000; i++)
				samples[i] =
					(CrSample){(CrTime) i, {(i % period + start) * 250}};
			CHECK(!is_refused(1000, (CrOptions){0}));
		}
}

/* Its peaks all but coincide, as the noise does not add up. */
static void
noisy_sawtooth_is_one_counter(void)
{
	for (int trial = 0; trial < 500; trial++)
	{
		uint64_t period = 100 + random_below(900);

		for (size_t i = 0; i < 8 * period; i++)
			samples[i] = (CrSample){(CrTime) i,
									{i % period * 1500 + random_below(1500)}};
		CHECK(!is_refused(8 * period, (CrOptions){0}));
	}
}

/* Its peaks and lows creep up together, as a sorted fleet's would. */
static void
drifting_sawtooth_is_one_counter(void)
{
	for (size_t i = 0; i < 20000; i++)
		samples[i] = (CrSample){(CrTime) i, {i % 1440 * 1500 + i / 1440}};
	CHECK(!is_refused(20000, (CrOptions){0}));
}

static void
large_fleets_are_caught_in_any_order(void)
{
	for (uint64_t stride = 1; stride < 12; stride += 10)
		for (uint64_t growth = 1; growth <= 100; growth *= 10)
		{
			for (size_t i = 0; i < 6 * 250; i++)
				samples[i] = (CrSample){
					(CrTime) i, {i * stride % 250 * 1000 + i / 250 * growth}};
			CHECK(is_refused(6 * 250, (CrOptions){0}));
		}
}

/* A host that has served nothing, or nothing lately, beside a busy one. */
static void
idle_counters_hide_nothing(void)
{
	CrOptions none = {0};

	CHECK(is_refused(GROUP(0, 500, 0, 600, 0, 700, 0, 800, 0, 900, 0, 1000),
					 none));
	CHECK(is_refused(
		GROUP(0, 50000, 0, 50600, 0, 51100, 0, 51800, 0, 52900, 0, 53000),
		none));
	CHECK(is_refused(GROUP(10, 500, 9000, 20, 500, 9000, 30, 500, 9000, 40, 500,
						   9000, 50, 500, 9000, 60, 500, 9000),
					 none));
}

/* Six rounds are few, and in most of them such a counter stands still. */
static void
brief_bursty_fleets_are_caught(void)
{
	Score score = {0};

	for (int trial = 0; trial < 3000; trial++)
	{
		size_t count = 2 + random_below(trial % 2 ? 4 : 49);

		for (size_t i = 0; i < 6 * count; i++)
		{
			uint64_t burst = random_below(5) == 0 ? random_below(5000) : 0;
			uint64_t value = i < count ? 1000 + random_below(1000000)
									   : samples[i - count].value.whole + burst;

			samples[i] = (CrSample){(CrTime) i, {value}};
		}
		try_group(&score, 6 * count);
	}
	CHECK(percent("bursty, in six rounds", score) >= 98);
}

/* Counters that only grow by 1 now and then are left out: most are idle. */
static Score
try_fleets(Fleet first, Fleet last, Schedule from, Schedule to, int each)
{
	Score score = {0};

	for (Fleet fleet = first; fleet <= last; fleet++)
		for (Schedule schedule = from; schedule <= to; schedule++)
			for (int i = 0; i < each; i++)
				try_group(&score, interleaved_counters(samples, i % GROWTH_RARE,
													   fleet, schedule));
	return score;
}

static void
interleaved_counters_are_caught(void)
{
	for (Fleet fleet = 0; fleet < FLEET_NEW; fleet++)
		CHECK(percent("interleaved", try_fleets(fleet, fleet, SCHEDULE_FIXED,
												SCHEDULE_JITTERED, 500)) >= 98);
}

static void
three_restarting_hosts_are_caught(void)
{
	Score score = {0};

	for (int trial = 0; trial < 3000; trial++)
	{
		size_t rounds = 12 + random_below(19);

		for (size_t host = 0; host < 3; host++)
		{
			size_t restart = 1 + random_below(rounds - 1);
			uint64_t value = 1000 + random_below(100000);
			uint64_t mean = 10 + random_below(500);

			for (size_t i = host; i < 3 * rounds; i += 3)
			{
				value = (i / 3 == restart ? 0 : value) + random_below(2 * mean);
				samples[i] = (CrSample){(CrTime) i, {value}};
			}
		}
		try_group(&score, 3 * rounds);
	}
	CHECK(percent("three hosts that each restart", score) >= 98);
}

static void
brief_restarting_hosts_are_caught(void)
{
	Score three = {0};
	Score two = {0};
	Score bursty = {0};

	for (int i = 0; i < 4000; i++)
	{
		try_group(&three, restarting_hosts(samples, i % GROWTH_BURSTY, 3));
		try_group(&two, restarting_hosts(samples, i % GROWTH_BURSTY, 2));
		try_group(&bursty, restarting_hosts(samples, GROWTH_BURSTY, 3));
	}
	CHECK(percent("three brief hosts that each restart", three) >= 99);
	CHECK(percent("two brief hosts that each restart", two) >= 96);
	CHECK(percent("three brief, bursty hosts that each restart", bursty) >= 80);
}

static void
overtaking_hosts_are_caught(void)
{
	Score score = {0};

	for (int i = 0; i < 4000; i++)
		try_group(&score, overtaking_hosts(samples, i % GROWTH_BURSTY,
										   2 + random_below(2)));
	CHECK(percent("hosts that overtake each other", score) >= 98);
}

/* The manual gives these two as the check's weak spots, with these rates. */
static void
hard_fleets_are_mostly_caught(void)
{
	CHECK(percent("in a new order every round",
				  try_fleets(0, FLEET_NEW - 1, SCHEDULE_SHUFFLED,
							 SCHEDULE_SHUFFLED, 400)) >= 90);
	CHECK(percent("all starting from 0",
				  try_fleets(FLEET_NEW, FLEET_NEW, SCHEDULE_FIXED,
							 SCHEDULE_JITTERED, 600)) >= 85);
}

static void
single_counters_pass(void)
{
	Score restarting = {0};
	Score scheduled = {0};
	Score wrapping = {0};

	for (int i = 0; i < 24000; i++)
		try_group(&restarting, restarting_counter(samples, i % GROWTH_COUNT));
	for (int i = 0; i < 24000; i++)
		try_group(&wrapping, wrapping_counter(samples, i % GROWTH_RARE));
	for (int i = 0; i < 6000; i++)
		try_group(&scheduled, scheduled_restarts(samples, i % GROWTH_COUNT));
	CHECK(percent("scheduled restarts", scheduled) <= 0.1);
	CHECK(percent("occasional restarts", restarting) <= 0.1);
	CHECK(percent("32-bit wraps", wrapping) <= 0.1);
}

static void
crash_loops_pass(void)
{
	Score brief = {0};
	Score lasting = {0};

	for (int i = 0; i < 18000; i++)
		try_group(&brief, crash_loop(samples, i % GROWTH_COUNT,
									 i / GROWTH_COUNT % CRASHES_COUNT, 1000));
	for (int i = 0; i < 3600; i++)
		try_group(&lasting, crash_loop(samples, i % GROWTH_COUNT,
									   i / GROWTH_COUNT % CRASHES_COUNT,
									   POPULATION_MAX_SAMPLES));
	CHECK(percent("crash loops", brief) <= 1);
	CHECK(percent("long crash loops", lasting) <= 1);
}

static void
regular_falls_mostly_pass(void)
{
	Score alike = {0};
	Score start_up = {0};
	Score wrapping = {0};

	for (int i = 0; i < 4000; i++)
	{
		try_group(&alike, uniform_crash_loop(samples, GROWTH_STEADY, false));
		try_group(&start_up,
				  uniform_crash_loop(samples, i % GROWTH_RARE, true));
		try_group(&wrapping, fast_wrapping_counter(samples));
	}
	CHECK(percent("crash loops whose lives are alike", alike) <= 2);
	CHECK(percent("crash loops with a start-up reading", start_up) <= 10);
	CHECK(percent("32-bit wraps every few samples", wrapping) <= 0.2);
}

static void
small_buckets_hide_nothing(void)
{
	Score single = {0};

	for (int i = 0; i < 600; i++)
	{
		size_t count =
			i % 2 ? interleaved_counters(samples, i % GROWTH_RARE,
										 FLEET_ANY_AGE, SCHEDULE_JITTERED)
				  : crash_loop(samples, GROWTH_CLOCKWORK, CRASHES_RANDOM, 100);
		bool refused = is_refused(count, (CrOptions){0});

		CHECK(is_refused_in_buckets(count, 1) == refused);
		CHECK(is_refused_in_buckets(count, 2) == refused);
	}
	for (int i = 0; i < 6000; i++, single.groups++)
		single.refused +=
			is_refused_in_buckets(restarting_counter(samples, i % GROWTH_COUNT),
								  3 + random_below(20));
	CHECK(percent("occasional restarts, in buckets", single) <= 0.1);
}

int
main(void)
{
	RUN(clear_cases);
	RUN(round_fleets_are_caught);
	RUN(round_restarts_pass);
	RUN(sawtooth_is_one_counter);
	RUN(noisy_sawtooth_is_one_counter);
	RUN(drifting_sawtooth_is_one_counter);
	RUN(large_fleets_are_caught_in_any_order);
	RUN(idle_counters_hide_nothing);
	RUN(brief_bursty_fleets_are_caught);
	RUN(three_restarting_hosts_are_caught);
	RUN(brief_restarting_hosts_are_caught);
	RUN(overtaking_hosts_are_caught);
	RUN(interleaved_counters_are_caught);
	RUN(hard_fleets_are_mostly_caught);
	RUN(single_counters_pass);
	RUN(crash_loops_pass);
	RUN(regular_falls_mostly_pass);
	RUN(small_buckets_hide_nothing);
	return check_done();
}
