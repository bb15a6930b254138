/*
 * test_cursor.c
 *	  The cursor equals sorting all of its inputs, and fetches little.
 */
#include <string.h>

#include "check.h"
#include "core/codec/cursor.h"
#include "core/host.h"
#include "shapes.h"

#define SECOND ((CrTime) 1000000)
#define HOUR CR_BLOCK_SPAN

/* A series whose fetches are counted. */
typedef struct Stored
{
	CrBytes bytes;
	size_t fetches;
	size_t fetched;
} Stored;

static void
fetch(void *arg, size_t offset, size_t size, uint8_t *into)
{
	Stored *stored = arg;

	CHECK(size > 0 && offset + size <= stored->bytes.size);
	memcpy(into, stored->bytes.data + offset, size);
	stored->fetches++;
	stored->fetched += size;
}

static Stored *
add_stored(CrCursor *cursor, Shaped shaped)
{
	Stored *stored = cr_alloc(sizeof(*stored));

	*stored = (Stored){.bytes = shape_encode(shaped)};
	cr_cursor_add_ref(cursor,
					  &(CrSeriesRef){shaped.samples[0].time,
									 shaped.samples[shaped.count - 1].time,
									 stored->bytes.size, fetch, stored});
	return stored;
}

/* Add an input in any of the three ways, and its samples to "all". */
static void
add_input(CrCursor *cursor, Shaped input, Shaped *all)
{
	uint64_t way = random_below(input.kind == all->kind ? 3 : 2);

	if (way == 0)
		add_stored(cursor, input);
	else if (way == 1)
	{
		CrBytes bytes = shape_encode(input);

		cr_cursor_add_bytes(cursor, bytes.data, bytes.size);
	}
	else
		cr_cursor_add_samples(cursor, input.samples, input.count);

	all->samples =
		cr_realloc(all->samples, (all->count + input.count) * sizeof(CrSample));
	for (size_t i = 0; i < input.count; i++)
	{
		CrSample sample = input.samples[i];

		if (input.kind != all->kind)
			sample.value.real = (double) sample.value.whole;
		all->samples[all->count++] = sample;
	}
}

/* A stretch of the samples, or every few of them. */
static Shaped
part_of(Shaped whole)
{
	size_t from = random_below(whole.count);
	size_t end = from + 1 + random_below(whole.count - from);
	size_t stride = random_below(3) ? 1 : 1 + random_below(300);
	Shaped part = {whole.kind, cr_alloc((end - from) * sizeof(CrSample)), 0};

	for (; from < end; from += stride)
		part.samples[part.count++] = whole.samples[from];
	return part;
}

static CrTime
random_edge(Shaped shaped, CrTime none)
{
	CrTime time = shaped.samples[random_below(shaped.count)].time;

	switch (random_below(5))
	{
		case 0:
			return none;
		case 1:
			return hour_of(time) * HOUR - (none > 0);
		default:
			return time + (CrTime) random_below(3) - 1;
	}
}

static Shaped
clip(Shaped all, CrTime since, CrTime until, bool neighbours)
{
	CrTime low = since;
	CrTime high = until;
	size_t kept = 0;

	all.count = naive_sort(all.samples, all.count);
	for (size_t i = 0; neighbours && i < all.count; i++)
	{
		if (all.samples[i].time < since)
			low = all.samples[i].time;
		if (all.samples[all.count - 1 - i].time > until)
			high = all.samples[all.count - 1 - i].time;
	}
	for (size_t i = 0; i < all.count; i++)
		if (all.samples[i].time >= low && all.samples[i].time <= high)
			all.samples[kept++] = all.samples[i];
	all.count = kept;
	return all;
}

static void
check_yields(CrCursor *cursor, Shaped expected)
{
	size_t at = 0;

	for (const CrBlock *block; (block = cr_cursor_next(cursor)) != NULL;)
	{
		const CrSample *samples = expected.samples + at;

		at += block->count;
		CHECK(at <= expected.count);
		check_stats(expected.kind, block, samples);
		while (random_below(2))
			CHECK(memcmp(cr_cursor_samples(cursor), samples,
						 block->count * sizeof(CrSample)) == 0);
		if (at < expected.count &&
			expected.samples[at].time == block->last.time)
			CHECK(block->count == CR_BLOCK_MAX_SAMPLES &&
				  block->first.time == block->last.time);
	}
	CHECK(at == expected.count);
	CHECK(cr_cursor_next(cursor) == NULL);
}

static void
check_union(CrCursor *cursor, CrKind kind, size_t most)
{
	Shaped sources[] = {shape_random(kind, most), shape_random(CR_WHOLE, most)};
	CrTime since = random_edge(sources[0], INT64_MIN);
	CrTime until = random_edge(sources[0], INT64_MAX);
	bool neighbours = random_below(2);
	Shaped all = {kind, cr_alloc(0), 0};

	if (since > until)
	{
		CrTime later = since;

		since = until;
		until = random_below(8) ? later : since - 1;
	}
	cr_cursor_reset(cursor, since, until, neighbours);
	for (uint64_t inputs = 1 + random_below(7); inputs > 0; inputs--)
		add_input(cursor, part_of(sources[random_below(5) == 0]), &all);
	if (random_below(10) == 0)
		cr_cursor_next(cursor); /* and abandon it */
	else
		check_yields(cursor, clip(all, since, until, neighbours));
}

static void
equals_sort_and_clip(void)
{
	for (int round = 0; round < 500; round++)
	{
		CrCursor *cursor = cr_cursor_create(round % 2);

		for (int reuse = 0; reuse < 3; reuse++)
			check_union(cursor, round % 2, round % 5 == 0 ? 14000 : 900);
		cr_cursor_free(cursor);
		host_reclaim();
	}
}

static void
no_inputs_yield_nothing(void)
{
	CrCursor *cursor = cr_cursor_create(CR_WHOLE);

	cr_cursor_add_samples(cursor, NULL, 0);
	CHECK(cr_cursor_next(cursor) == NULL);
}

static void
conversion_drops_new_repeats(void)
{
	CrSample wholes[] = {{5, {UINT64_MAX - 1}}, {5, {UINT64_MAX}}};
	CrSample expected = {5, {.real = 18446744073709551616.0}};
	CrCursor *cursor = cr_cursor_create(CR_FLOAT);

	add_stored(cursor, (Shaped){CR_WHOLE, wholes, 2});
	check_yields(cursor, (Shaped){CR_FLOAT, &expected, 1});
}

/* A sample every 15 seconds, from time 0. */
static Shaped
hours(size_t count)
{
	return shape_make(CR_FLOAT, CLOCK_REGULAR, VALUES_UNIFORM, 0, 15 * SECOND,
					  240 * count);
}

static CrCursorStats
drain(CrCursor *cursor, bool decode)
{
	while (cr_cursor_next(cursor) != NULL)
		if (decode)
			cr_cursor_samples(cursor);
	return cr_cursor_stats(cursor);
}

static bool
stats_are(CrCursorStats stats, uint64_t skipped, uint64_t summarised,
		  uint64_t decoded)
{
	return stats.skipped == skipped && stats.summarised == summarised &&
		   stats.decoded == decoded;
}

static void
a_week_of_stats_takes_one_fetch(void)
{
	Shaped week = hours(168);
	CrCursor *cursor = cr_cursor_create(CR_FLOAT);
	Stored *stored;

	/* A restart makes two blocks of its hour, and neither is decoded. */
	for (size_t i = 9000; i < week.count; i++)
		week.samples[i].value.real -= week.samples[8999].value.real;
	stored = add_stored(cursor, week);
	CHECK(stats_are(drain(cursor, false), 0, 169, 0));
	CHECK(stored->fetches == 1 && stored->fetched < 4000);

	cursor = cr_cursor_create(CR_FLOAT);
	stored = add_stored(cursor, week);
	CHECK(stats_are(drain(cursor, true), 0, 0, 169));
	CHECK(stored->fetches <= 6 && stored->fetched < stored->bytes.size + 2000);
}

static void
an_hour_of_a_long_series_is_cheap(void)
{
	CrCursor *cursor = cr_cursor_create(CR_FLOAT);
	Stored *stored;

	cr_cursor_reset(cursor, 1500 * HOUR, 1501 * HOUR - 1, true);
	stored = add_stored(cursor, hours(2000));
	CHECK(stats_are(drain(cursor, true), 1997, 2, 1));
	CHECK(stored->fetches <= 3 && stored->fetched < 6000);
}

static void
an_index_may_outgrow_the_first_fetch(void)
{
	Shaped year = shape_make(CR_WHOLE, CLOCK_REGULAR, VALUES_STEADY, 0,
							 100 * SECOND, 36 * 8760);
	CrCursor *cursor = cr_cursor_create(CR_WHOLE);
	Stored *stored;

	cr_cursor_reset(cursor, 8000 * HOUR, 8001 * HOUR - 1, false);
	stored = add_stored(cursor, year);
	check_yields(cursor, (Shaped){CR_WHOLE, year.samples + 36 * 8000, 36});
	CHECK(stored->fetches <= 4 && stored->fetched < 12000);
}

static void
series_outside_the_range_are_not_fetched(void)
{
	Shaped all = hours(5);
	CrCursor *cursor = cr_cursor_create(CR_FLOAT);
	Stored *stored[5];

	cr_cursor_reset(cursor, 2 * HOUR, 3 * HOUR - 1, true);
	for (int i = 4; i >= 0; i--)
		stored[i] =
			add_stored(cursor, (Shaped){CR_FLOAT, all.samples + 240 * i, 240});
	CHECK(stats_are(drain(cursor, false), 0, 3, 0));
	CHECK(stored[0]->fetches == 0 && stored[4]->fetches == 0);
}

static void
a_late_sample_decodes_one_block(void)
{
	CrSample late = {3 * HOUR + SECOND, {.real = 1}};
	CrCursor *cursor = cr_cursor_create(CR_FLOAT);

	add_stored(cursor, hours(10));
	cr_cursor_add_samples(cursor, &late, 1);
	CHECK(stats_are(drain(cursor, false), 0, 9, 1));
}

static void
drain_stats(void *cursor)
{
	drain(cursor, false);
}

static void
wrong_inputs_are_refused(void)
{
	Stored stored = {.bytes = shape_encode(hours(1))};
	CrCursor *cursor = cr_cursor_create(CR_WHOLE);

	add_stored(cursor, hours(1));
	CHECK(finds_corruption(drain_stats, cursor));

	cursor = cr_cursor_create(CR_FLOAT);
	cr_cursor_add_ref(
		cursor, &(CrSeriesRef){0, HOUR, stored.bytes.size, fetch, &stored});
	CHECK(finds_corruption(drain_stats, cursor));
}

int
main(void)
{
	RUN(equals_sort_and_clip);
	RUN(no_inputs_yield_nothing);
	RUN(conversion_drops_new_repeats);
	RUN(a_week_of_stats_takes_one_fetch);
	RUN(an_hour_of_a_long_series_is_cheap);
	RUN(an_index_may_outgrow_the_first_fetch);
	RUN(series_outside_the_range_are_not_fetched);
	RUN(a_late_sample_decodes_one_block);
	RUN(wrong_inputs_are_refused);
	return check_done();
}
