/*
 * shapes.c
 *	  Seeded counters of many shapes, and naive checks of them, for the codec.
 */
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "core/codec/cursor.h"
#include "core/codec/series_reader.h"
#include "core/codec/series_writer.h"
#include "core/host.h"
#include "shapes.h"

/* A number of 1 to "bits" bits, each length as likely as another. */
static uint64_t
any_size(int bits)
{
	int shift = 63 - (int) random_below(bits);

	return random_bits() >> shift;
}

/* Move the clock's beat on, and return how long after it the sample comes. */
static CrTime
tick(ClockShape clock, CrTime period, __int128 *beat)
{
	switch (clock)
	{
		case CLOCK_DRIFTING:
			*beat += period + random_below(period / 10 + 2);
			return 0;
		case CLOCK_SKIPPING:
			*beat +=
				period * (__int128) (random_below(50) ? 1 : 2 + any_size(9));
			return 0;
		case CLOCK_TIES:
			*beat += random_below(20) ? period : 0;
			return 0;
		case CLOCK_STUCK:
			*beat += random_below(3000) ? 0 : period;
			return 0;
		case CLOCK_ERRATIC:
			*beat += any_size(62);
			return 0;
		default:
			*beat += period;
			if (clock == CLOCK_RARE_JITTER && random_below(60) == 0)
				return 1000 * (CrTime) any_size(5);
			return clock == CLOCK_JITTER ? (CrTime) random_below(20000) : 0;
	}
}

static uint64_t
next_whole(ValueShape values, uint64_t value, size_t i)
{
	switch (values)
	{
		case VALUES_IDLE:
			return value;
		case VALUES_STEADY:
			return value + 100;
		case VALUES_BURSTY:
			return value + (i / 40 % 5 == 0 ? any_size(12) : 0);
		case VALUES_PAGES:
			return value + 4096 * random_below(200);
		case VALUES_RESTARTING:
			return (random_below(300) ? value : 0) + random_below(3001);
		case VALUES_WRAPPING:
			return (value + random_below(1 << 30)) & UINT32_MAX;
		case VALUES_HUGE:
			return (value | UINT64_MAX << 22) + random_below(5000);
		case VALUES_ANY_BITS:
			return random_below(9) ? any_size(64) : UINT64_MAX;
		default:
			return value + random_below(3001);
	}
}

static CrValue
to_float(ValueShape values, uint64_t whole, uint64_t step, CrValue last)
{
	switch (values)
	{
		case VALUES_ANY_BITS:
			return (CrValue){.whole = whole == UINT64_MAX
										  ? 0x7fefffffffffffff
										  : whole % 0x7ff0000000000000};
		case VALUES_DECIMAL:
			return (CrValue){.real = (double) whole / 100};
		case VALUES_MULTIPLIED:
			return (CrValue){.real = (double) whole * 0.001};
		case VALUES_DIVIDED_TWICE:
			return (CrValue){.real = (double) whole / 1000 / 1000};
		case VALUES_SUMMED:
			return (CrValue){.real = last.real + (double) step / 10};
		case VALUES_IRRATIONAL:
			return (CrValue){.real = (double) whole * 3.141592653589793};
		case VALUES_TINY:
			return (CrValue){.whole = whole};
		default:
			return (CrValue){.real = (double) whole};
	}
}

Shaped
shape_make(CrKind kind, ClockShape clock, ValueShape values, CrTime start,
		   CrTime period, size_t count)
{
	Shaped shaped = {kind, cr_alloc(count * sizeof(CrSample)), 0};
	uint64_t whole = any_size(24);
	CrValue value = {0};
	__int128 beat = start;

	for (__int128 time = start; shaped.count < count && time <= CR_TIME_MAX;)
	{
		uint64_t next = next_whole(values, whole, shaped.count);

		value = kind == CR_WHOLE ? (CrValue){.whole = next}
								 : to_float(values, next, next - whole, value);
		whole = next;
		shaped.samples[shaped.count++] = (CrSample){(CrTime) time, value};
		time = tick(clock, period, &beat);
		time += beat;
	}
	shaped.count = naive_sort(shaped.samples, shaped.count);
	return shaped;
}

Shaped
shape_random(CrKind kind, size_t most)
{
	static const CrTime periods[] = {1,			 250000,	 1000000,
									 15000000,	 60000000,	 300000000,
									 3600000000, 86400000000};
	static const CrTime starts[] = {
		CR_TIME_MIN, -7200000000,	  -1,
		0,			 800000000070000, CR_TIME_MAX - 9000000000};
	ClockShape clock = random_below(CLOCK_SHAPES);
	ValueShape values =
		random_below(kind == CR_WHOLE ? WHOLE_SHAPES : FLOAT_SHAPES);
	CrTime start = starts[random_below(6)];
	CrTime period = periods[random_below(8)];

	return shape_make(kind, clock, values, start, period,
					  1 + random_below(random_below(4) ? most : 6));
}

CrBytes
shape_encode(Shaped shaped)
{
	CrSeriesWriter *writer = cr_series_writer_create(shaped.kind);
	CrBytes bytes;

	cr_series_writer_add(writer, shaped.samples, shaped.count);
	bytes = cr_series_writer_finish(writer, 0);
	cr_series_writer_free(writer);
	bytes.data = cr_realloc(bytes.data, bytes.size);
	return bytes;
}

static int
compare_samples(const void *left, const void *right)
{
	const CrSample *a = left;
	const CrSample *b = right;

	return cr_sample_before(*b, *a) - cr_sample_before(*a, *b);
}

size_t
naive_sort(CrSample *samples, size_t count)
{
	size_t kept = 0;

	qsort(samples, count, sizeof(CrSample), compare_samples);
	for (size_t i = 0; i < count; i++)
		if (kept == 0 || !cr_sample_equal(samples[kept - 1], samples[i]))
			samples[kept++] = samples[i];
	return kept;
}

int64_t
hour_of(CrTime time)
{
	return time / CR_BLOCK_SPAN - (time % CR_BLOCK_SPAN < 0);
}

static double
rate_of(CrKind kind, const CrSample *step, CrValue *amount)
{
	double duration = (double) (step[1].time - step[0].time);

	if (kind == CR_FLOAT)
	{
		amount->real = step[1].value.real - step[0].value.real;
		return amount->real / duration;
	}
	amount->whole = step[1].value.whole - step[0].value.whole;
	return (double) amount->whole / duration;
}

void
check_stats(CrKind kind, const CrBlock *block, const CrSample *samples)
{
	const CrSample *last = samples + block->count - 1;
	const CrSample *fastest = samples;
	bool monotonic = true;
	uint32_t changes = 0;
	CrTime longest = 0;
	CrValue amount;

	CHECK(block->count >= 1 && block->count <= CR_BLOCK_MAX_SAMPLES);
	CHECK(cr_sample_equal(block->first, *samples));
	CHECK(cr_sample_equal(block->last, *last));
	CHECK(hour_of(samples->time) == hour_of(last->time));
	for (const CrSample *step = samples; step < last; step++)
		monotonic &= step[0].time != step[1].time &&
					 step[0].value.whole <= step[1].value.whole;
	CHECK(block->monotonic == monotonic);
	if (!monotonic || block->count == 1)
		return;

	for (const CrSample *step = samples; step < last; step++)
	{
		changes += step[0].value.whole != step[1].value.whole;
		if (step[1].time - step[0].time > longest)
			longest = step[1].time - step[0].time;
		if (rate_of(kind, step, &amount) > rate_of(kind, fastest, &amount))
			fastest = step;
	}
	rate_of(kind, fastest, &amount);
	CHECK(block->changes == changes);
	CHECK(block->longest == longest);
	CHECK(cr_sample_equal(block->before_last, last[-1]));
	CHECK(block->fastest_amount.whole == amount.whole);
	CHECK(block->fastest_duration == fastest[1].time - fastest[0].time);
}

void
check_decodes_to(CrBytes bytes, Shaped shaped)
{
	CrCursor *cursor = cr_cursor_create(shaped.kind);
	CrSeriesInfo info;
	size_t at = 0;

	cr_series_verify(bytes.data, bytes.size);
	cr_series_info(bytes.data, bytes.size, &info);
	CHECK(info.kind == shaped.kind && info.count == shaped.count);
	CHECK(info.first_time == shaped.samples[0].time);
	CHECK(info.last_time == shaped.samples[shaped.count - 1].time);

	cr_cursor_add_bytes(cursor, bytes.data, bytes.size);
	for (const CrBlock *block; (block = cr_cursor_next(cursor)) != NULL;
		 at += block->count)
	{
		CHECK(at + block->count <= shaped.count);
		check_stats(shaped.kind, block, shaped.samples + at);
		CHECK(memcmp(cr_cursor_samples(cursor), shaped.samples + at,
					 block->count * sizeof(CrSample)) == 0);
	}
	CHECK(at == shaped.count);
	cr_cursor_free(cursor);
}
