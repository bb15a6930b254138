/*
 * test_loops.c
 *	  The vector loops give what the portable ones do.
 */
#include <stdio.h>

#include "check.h"
#include "core/bytes.h"
#include "core/codec/loops.h"
#include "shapes.h"

#define MOST 150

static const CrLoops *const portable = &cr_portable_loops;
static const CrLoops *vector;

static void
check_unpack(const CrLoops *loops)
{
	for (int width = 1; width <= 64; width++)
		for (size_t count = 0; count < MOST; count += 1 + count / 8)
		{
			size_t size = (count * width + 7) / 8;
			uint8_t *bytes = cr_alloc(size);
			uint64_t *numbers = cr_alloc(count * sizeof(uint64_t));

			for (size_t i = 0; i < size; i++)
				bytes[i] = (uint8_t) random_bits();
			loops->unpack(bytes, width, count, numbers);
			for (size_t i = 0; i < count; i++)
			{
				uint64_t number = 0;

				for (size_t bit = (i + 1) * width; bit-- > i * width;)
					number = number << 1 | (bytes[bit / 8] >> bit % 8 & 1);
				CHECK(numbers[i] == number);
			}
		}
}

static void
portable_unpack_reads_each_bit(void)
{
	check_unpack(portable);
}

static void
vector_unpack_reads_each_bit(void)
{
	check_unpack(vector);
}

static CrScale
random_scale(void)
{
	CrScale scale = {.form = random_below(4)};

	if (scale.form != CR_SCALE_BITS)
	{
		scale.exponent = random_below(CR_SCALE_MAX_EXPONENT + 1);
		scale.slack =
			random_below(2) ? 0 : random_below(CR_SCALE_MAX_SLACK + 1);
	}
	return scale;
}

static void
assemble_is_identical(void)
{
	int monotonic = 0;

	for (int round = 0; round < 5000; round++)
	{
		size_t count = random_below(40);
		CrScale scale = random_scale();
		uint64_t delays[40];
		uint64_t rises[40];
		CrColumn times = {random_bits(), 1, random_below(4) ? delays : NULL};
		CrColumn codes = {random_bits() >> round % 64, round % 3,
						  random_below(4) ? rises : NULL};
		CrSample a[41] = {
			{(CrTime) times.start, cr_scale_value(scale, codes.start)}};
		CrSample b[41] = {a[0]};

		for (size_t i = 0; i < count; i++)
		{
			delays[i] = random_below(60) - 1;
			rises[i] = random_below(60) ? random_below(9) : random_bits();
		}

		bool found = portable->assemble(times, codes, scale, count, a + 1);

		CHECK(vector->assemble(times, codes, scale, count, b + 1) == found);
		for (size_t i = 0; i < 41; i++)
			CHECK(cr_sample_equal(a[i], b[i]));
		monotonic += found;
	}
	CHECK(monotonic > 1000 && monotonic < 4000);
}

/* Return whether the samples are monotonic. */
static bool
compare_surveys(CrKind kind, const CrSample *samples, size_t count)
{
	CrSurvey a = {.top_rate = -1};
	CrSurvey b = a;
	bool monotonic = portable->survey(kind, samples, 1, count, &a);

	CHECK(vector->survey(kind, samples, 1, count, &b) == monotonic);
	CHECK(!monotonic || (a.changes == b.changes && a.longest == b.longest &&
						 a.top_rate == b.top_rate && a.fastest == b.fastest));
	return monotonic;
}

static void
survey_is_identical(void)
{
	int monotonic = 0;

	for (int round = 0; round < 2000; round++)
	{
		Shaped shaped = shape_random(round % 2, MOST);

		monotonic +=
			compare_surveys(shaped.kind, shaped.samples,
							cr_block_extent(shaped.samples, shaped.count));
	}
	CHECK(monotonic > 1000 && monotonic < 1900);
}

/* Above 2^53 steps tie or not by how they round. */
static void
survey_rounds_large_steps_alike(void)
{
	for (int round = 0; round < 2000; round++)
	{
		CrSample samples[14] = {0};
		uint64_t step = UINT64_C(1) << (52 + round % 9);

		for (int i = 1; i < 14; i++)
		{
			samples[i].time = i;
			samples[i].value.whole = samples[i - 1].value.whole + step +
									 random_below((step >> 50) + 1);
		}
		CHECK(compare_surveys(CR_WHOLE, samples, 14));
	}
}

int
main(void)
{
	vector = cr_vector_loops();
	RUN(portable_unpack_reads_each_bit);
	if (vector == NULL)
	{
		printf("# this processor has no vector loops to compare\n");
		return check_done();
	}
	RUN(vector_unpack_reads_each_bit);
	RUN(assemble_is_identical);
	RUN(survey_is_identical);
	RUN(survey_rounds_large_steps_alike);
	return check_done();
}
