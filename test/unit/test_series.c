/*
 * test_series.c
 *	  Series round-trip exactly, are small, and are safe to read when damaged.
 */
#include <string.h>

#include "check.h"
#include "core/codec/cursor.h"
#include "core/codec/series_reader.h"
#include "core/codec/series_writer.h"
#include "core/host.h"
#include "shapes.h"

#define SECOND ((CrTime) 1000000)

static void
all_shapes_round_trip(void)
{
	for (int round = 0; round < 3000; round++)
	{
		Shaped shaped =
			shape_random(round % 3 > 0, round % 20 == 0 ? 14000 : 500);

		check_decodes_to(shape_encode(shaped), shaped);
		host_reclaim();
	}
}

static void
extremes_round_trip(void)
{
	static const CrTime times[] = {CR_TIME_MIN, CR_TIME_MIN + 1, -1,
								   0,			CR_TIME_MAX - 1, CR_TIME_MAX};
	static const double reals[] = {0,
								   5e-324,
								   1e-18,
								   0.1,
								   35.032000000000004,
								   11.663478999999999,
								   0x1p52 - 1,
								   0x1p52 - 0.5,
								   0x1p52,
								   0x1p53 + 2,
								   0x1p64,
								   1.7976931348623157e308};
	static const uint64_t wholes[] = {
		0, 1, INT64_MAX, UINT64_C(1) << 63, UINT64_MAX - 1, UINT64_MAX};

	for (int round = 0; round < 20000; round++)
	{
		CrSample samples[6];
		Shaped shaped = {round % 2, samples, 1 + random_below(6)};

		for (size_t i = 0; i < shaped.count; i++)
		{
			samples[i].time = times[random_below(6)];
			if (shaped.kind == CR_FLOAT)
				samples[i].value.real = reals[random_below(12)];
			else
				samples[i].value.whole = wholes[random_below(6)];
		}
		shaped.count = naive_sort(samples, shaped.count);
		check_decodes_to(shape_encode(shaped), shaped);
	}
}

static void
bytes_depend_on_the_samples_alone(void)
{
	CrSeriesWriter *writer = cr_series_writer_create(CR_FLOAT);

	for (int round = 0; round < 150; round++)
	{
		Shaped shaped = shape_random(CR_FLOAT, round % 4 == 0 ? 10000 : 700);
		CrBytes whole = shape_encode(shaped);
		size_t reserve = random_below(9);
		uint64_t most = round % 3 == 0 ? 2 : 5000;

		for (size_t at = 0, count; at < shaped.count; at += count)
		{
			count = random_below(most);
			count = count < shaped.count - at ? count : shaped.count - at;
			cr_series_writer_add(writer, shaped.samples + at, count);
		}

		CrBytes pieces = cr_series_writer_finish(writer, reserve);

		CHECK(pieces.size == reserve + whole.size);
		CHECK(memcmp(pieces.data + reserve, whole.data, whole.size) == 0);
	}
}

static double
bytes_per_sample(ClockShape clock, ValueShape values, CrTime period)
{
	Shaped shaped = shape_make(CR_FLOAT, clock, values, 0, period, 12000);

	return (double) shape_encode(shaped).size / (double) shaped.count;
}

/* Steps from 0 to 3,000 hold 1.44 bytes, however the values are scaled. */
static void
series_are_small(void)
{
	CHECK(bytes_per_sample(CLOCK_REGULAR, VALUES_UNIFORM, 15 * SECOND) < 1.6);
	CHECK(bytes_per_sample(CLOCK_REGULAR, VALUES_DECIMAL, 15 * SECOND) < 1.62);
	CHECK(bytes_per_sample(CLOCK_REGULAR, VALUES_MULTIPLIED, 15 * SECOND) <
		  1.62);
	CHECK(bytes_per_sample(CLOCK_REGULAR, VALUES_DIVIDED_TWICE, 15 * SECOND) <
		  1.62);
	CHECK(bytes_per_sample(CLOCK_REGULAR, VALUES_SUMMED, 15 * SECOND) < 2.4);
	CHECK(bytes_per_sample(CLOCK_REGULAR, VALUES_RESTARTING, 15 * SECOND) <
		  1.7);
	CHECK(bytes_per_sample(CLOCK_REGULAR, VALUES_PAGES, 15 * SECOND) < 1.15);
	CHECK(bytes_per_sample(CLOCK_REGULAR, VALUES_STEADY, 15 * SECOND) < 0.1);
	CHECK(bytes_per_sample(CLOCK_REGULAR, VALUES_IDLE, 15 * SECOND) < 0.04);
	CHECK(bytes_per_sample(CLOCK_REGULAR, VALUES_BURSTY, SECOND) < 0.3);
	CHECK(bytes_per_sample(CLOCK_RARE_JITTER, VALUES_IDLE, SECOND) < 0.04);
	CHECK(bytes_per_sample(CLOCK_REGULAR, VALUES_UNIFORM, 300 * SECOND) < 1.6);
	CHECK(bytes_per_sample(CLOCK_REGULAR, VALUES_UNIFORM, 3600 * SECOND) < 1.6);
	CHECK(bytes_per_sample(CLOCK_REGULAR, VALUES_UNIFORM, 86400 * SECOND) <
		  1.6);
}

static void
verify(void *arg)
{
	const CrBytes *bytes = arg;

	cr_series_verify(bytes->data, bytes->size);
}

/* What a consumer relies on when it does not decode a block. */
static void
check_possible(CrKind kind, const CrBlock *block)
{
	CHECK(block->count >= 1 && block->count <= CR_BLOCK_MAX_SAMPLES);
	CHECK(CR_TIME_MIN <= block->first.time &&
		  block->first.time <= block->last.time &&
		  block->last.time <= CR_TIME_MAX);
	CHECK(hour_of(block->first.time) == hour_of(block->last.time));
	CHECK(cr_value_is_valid(kind, block->first.value));
	CHECK(cr_value_is_valid(kind, block->last.value));
	if (!block->monotonic || block->count == 1)
		return;

	CHECK(block->changes < block->count);
	CHECK(block->longest <= block->last.time - block->first.time);
	CHECK(block->fastest_duration > 0 &&
		  block->fastest_duration <= block->longest);
	CHECK(block->first.time <= block->before_last.time &&
		  block->before_last.time < block->last.time);
	CHECK(block->first.value.whole <= block->before_last.value.whole &&
		  block->before_last.value.whole <= block->last.value.whole);
	CHECK(block->fastest_amount.whole <=
		  cr_value_rise(kind, block->first.value, block->last.value).whole);
}

typedef struct Reading
{
	CrBytes bytes;
	bool verified;
	CrTime since;
} Reading;

static void
read_damaged(void *arg)
{
	const Reading *reading = arg;
	CrSample last = {.time = INT64_MIN};
	bool decode = reading->verified || random_below(2);
	CrSeriesInfo info;

	cr_series_info(reading->bytes.data, reading->bytes.size, &info);

	CrCursor *cursor = cr_cursor_create(info.kind);

	cr_cursor_reset(cursor, reading->since, INT64_MAX, true);
	cr_cursor_add_bytes(cursor, reading->bytes.data, reading->bytes.size);
	for (const CrBlock *block; (block = cr_cursor_next(cursor)) != NULL;
		 last = block->last)
	{
		const CrSample *samples = decode ? cr_cursor_samples(cursor) : NULL;

		check_possible(info.kind, block);
		CHECK(cr_sample_before(last, block->first));
		for (size_t i = 1; decode && i < block->count; i++)
			CHECK(cr_sample_before(samples[i - 1], samples[i]) &&
				  cr_value_is_valid(info.kind, samples[i].value));
		if (reading->verified)
			check_stats(info.kind, block, samples);
	}
	cr_cursor_free(cursor);
}

static CrBytes
copy_of(CrBytes bytes, size_t size)
{
	CrBytes copy = {memset(cr_alloc(size), 0, size), size};

	memcpy(copy.data, bytes.data, size < bytes.size ? size : bytes.size);
	return copy;
}

static void
any_other_length_is_refused(void)
{
	for (int round = 0; round < 60; round++)
	{
		CrBytes bytes = shape_encode(shape_random(round % 2, 150));

		for (size_t size = 0; size < bytes.size + 3; size++)
		{
			CrBytes copy = copy_of(bytes, size);

			CHECK(finds_corruption(verify, &copy) == (size != bytes.size));
		}
		host_reclaim();
	}
}

static void
damage(CrBytes bytes)
{
	do
	{
		/* The header, index and directory are at the front. */
		size_t reach = 1 + random_below(bytes.size);
		uint8_t *byte = bytes.data + random_below(reach);

		if (random_below(2))
			*byte ^= 1 << random_below(8);
		else
			*byte = random_below(2) ? 0xff : (uint8_t) random_bits();
	} while (random_below(3) == 0);
}

static void
damage_is_refused_or_harmless(void)
{
	int accepted = 0;

	for (int round = 0; round < 300; round++)
	{
		/* Some have several pages. */
		Shaped shaped = round % 10 > 0
							? shape_random(round % 2, 300)
							: shape_make(CR_FLOAT, CLOCK_REGULAR, VALUES_IDLE,
										 0, 100 * SECOND, 2500);
		CrBytes bytes = shape_encode(shaped);

		for (int attempt = 0; attempt < 100; attempt++)
		{
			Reading reading = {
				copy_of(bytes, bytes.size), false,
				shaped.samples[attempt % 2 * shaped.count / 2].time};

			damage(reading.bytes);
			reading.verified = !finds_corruption(verify, &reading.bytes);
			CHECK(!finds_corruption(read_damaged, &reading) ||
				  !reading.verified);
			accepted += reading.verified;
		}
		host_reclaim();
	}
	CHECK(accepted > 1000 && accepted < 15000);
}

int
main(void)
{
	RUN(all_shapes_round_trip);
	RUN(extremes_round_trip);
	RUN(bytes_depend_on_the_samples_alone);
	RUN(series_are_small);
	RUN(any_other_length_is_refused);
	RUN(damage_is_refused_or_harmless);
	return check_done();
}
