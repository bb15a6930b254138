/*
 * test_sample.c
 *	  Sorting and searching samples, and cutting them into blocks.
 */
#include <string.h>

#include "check.h"
#include "core/host.h"
#include "shapes.h"

static CrTime
time_in_pattern(int pattern, size_t i)
{
	switch (pattern)
	{
		case 0: /* in order */
			return (CrTime) i;
		case 1: /* reversed */
			return -(CrTime) i;
		case 2: /* a little late */
			return (CrTime) (i + random_below(20));
		case 3: /* replayed */
			return (CrTime) (i % 97);
		case 4: /* all ties */
			return CR_TIME_MAX;
		case 5: /* in clusters of every size, with the extremes */
			if (i < 2)
				return i == 0 ? CR_TIME_MAX : CR_TIME_MIN;
			return (CrTime) random_below(UINT64_C(1) << random_below(62));
		default:
			return (CrTime) random_below(2000) - 1000;
	}
}

static void
sort_equals_qsort(void)
{
	for (int round = 0; round < 1200; round++)
	{
		size_t count = random_below(round % 25 == 0 ? 20000 : 200);
		CrSample *ours = cr_alloc(count * sizeof(CrSample));
		CrSample *naive = cr_alloc(count * sizeof(CrSample));
		int pattern = (int) random_below(7);

		for (size_t i = 0; i < count; i++)
		{
			ours[i].time = time_in_pattern(pattern, i);
			ours[i].value.whole = random_below(3) * (UINT64_MAX / 2);
			naive[i] = ours[i];
		}

		size_t kept = naive_sort(naive, count);

		CHECK(cr_samples_sort(ours, count) == kept);
		CHECK(memcmp(ours, naive, kept * sizeof(CrSample)) == 0);
	}
}

static void
search_counts_earlier_samples(void)
{
	CrSample samples[40];

	for (size_t i = 0; i < 40; i++)
		samples[i] = (CrSample){(CrTime) (i / 3 * 2), {i}};
	for (size_t count = 0; count <= 40; count++)
		for (CrTime time = -1; time < 30; time++)
		{
			size_t earlier = 0;

			for (size_t i = 0; i < count; i++)
				earlier += samples[i].time < time;
			CHECK(cr_samples_earlier(samples, count, time) == earlier);
		}
}

static void
blocks_end_with_the_hour(void)
{
	CHECK(cr_block_limit(0) == 3599999999);
	CHECK(cr_block_limit(3599999999) == 3599999999);
	CHECK(cr_block_limit(-1) == -1);
	CHECK(cr_block_limit(-3600000000) == -1);
	CHECK(cr_block_limit(-3600000001) == -3600000001);
	CHECK(cr_block_limit(CR_TIME_MAX) == CR_TIME_MAX);
}

static void
full_blocks_keep_ties_together(void)
{
	static CrSample samples[5000];

	for (size_t i = 0; i < 5000; i++)
		samples[i] = (CrSample){(CrTime) i, {i}};
	CHECK(cr_block_extent(samples, 5000) == 4096);
	samples[4094].time = samples[4095].time = 4096;
	CHECK(cr_block_extent(samples, 5000) == 4094);
	CHECK(cr_block_extent(samples, 4096) == 4096);
	for (size_t i = 0; i < 5000; i++)
		samples[i].time = 7;
	CHECK(cr_block_extent(samples, 5000) == 4096);
}

static void
stats_equal_their_definitions(void)
{
	for (int round = 0; round < 600; round++)
	{
		Shaped shaped = shape_random(round % 2, 600);
		CrBlock block;

		for (size_t at = 0; at < shaped.count; at += block.count)
		{
			const CrSample *samples = shaped.samples + at;

			cr_block_describe(shaped.kind, samples,
							  cr_block_extent(samples, shaped.count - at),
							  &block);
			check_stats(shaped.kind, &block, samples);
		}
	}
}

int
main(void)
{
	RUN(sort_equals_qsort);
	RUN(search_counts_earlier_samples);
	RUN(blocks_end_with_the_hour);
	RUN(full_blocks_keep_ties_together);
	RUN(stats_equal_their_definitions);
	return check_done();
}
