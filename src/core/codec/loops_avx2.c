/*
 * loops_avx2.c
 *	  The codec's inner loops for x86-64 processors with AVX2.
 *
 * Each works on four 64-bit lanes, and leaves what remains to its portable
 * form.  Only these functions are compiled for AVX2, so the library still runs
 * on processors without it.
 *
 * On an AMD EPYC, a sample of a busy counter is decoded in 1.1 ns of CPU time,
 * against 2.0 with the portable loops.  counter_increase and rates over a
 * sealed stream of a million samples take 12% to 19% less in buckets of 5 or 30
 * minutes, and rates takes 6% less by the minute.
 */
#include "core/bytes.h"
#include "core/codec/loops.h"

#ifdef __x86_64__

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

AVX2 static inline __m256i
load(const void *from)
{
	return _mm256_loadu_si256(from);
}

AVX2 static inline __m256i
broadcast(uint64_t number)
{
	return _mm256_set1_epi64x((long long) number);
}

/* All ones in the lanes where a > b, unsigned. */
AVX2 static inline __m256i
above(__m256i a, __m256i b)
{
	__m256i sign = broadcast(UINT64_C(1) << 63);

	return _mm256_cmpgt_epi64(a ^ sign, b ^ sign);
}

/* Convert numbers below 2^52, by making each the mantissa of 2^52. */
AVX2 static inline __m256d
small_to_double(__m256i numbers)
{
	__m256d limit = _mm256_set1_pd(CR_SCALE_LIMIT);

	return _mm256_or_pd(_mm256_castsi256_pd(numbers), limit) - limit;
}

/* Both halves convert exactly, so their sum rounds once, as a cast does. */
AVX2 static inline __m256d
to_double(__m256i numbers)
{
	return small_to_double(_mm256_srli_epi64(numbers, 32)) * 0x1p32 +
		   small_to_double(numbers & broadcast(UINT32_MAX));
}

/*
 * Where four neighbouring numbers lie in a group of eight, which begins at a
 * byte's edge.  Each half of a vector is loaded with 16 bytes, for two of them.
 */
typedef struct Quartet
{
	size_t low;
	size_t high;
	__m256i shuffle;
	__m256i shifts;
} Quartet;

AVX2 static inline Quartet
locate_quartet(size_t first, size_t width)
{
	size_t bit = first * width;
	size_t low = bit / 8;
	size_t high = (bit + 2 * width) / 8;
	uint64_t each_byte = UINT64_C(0x0101010101010101);
	uint64_t second = ((bit + width) / 8 - low) * each_byte;
	uint64_t fourth = ((bit + 3 * width) / 8 - high) * each_byte;
	__m256i skips = _mm256_setr_epi64x(0, second, 0, fourth);
	__m256i bits =
		_mm256_setr_epi64x(bit, bit + width, bit + 2 * width, bit + 3 * width);

	return (Quartet){low, high, skips + broadcast(0x0706050403020100),
					 bits & broadcast(7)};
}

AVX2 static inline __m256i
read_quartet(const uint8_t *group, const Quartet *at)
{
	__m256i bytes = _mm256_loadu2_m128i((const void *) (group + at->high),
										(const void *) (group + at->low));

	return _mm256_srlv_epi64(_mm256_shuffle_epi8(bytes, at->shuffle),
							 at->shifts);
}

AVX2 static void
unpack(const uint8_t *bytes, int width, size_t count, uint64_t *numbers)
{
	const uint8_t *end = bytes + (count * width + 7) / 8;
	Quartet front = locate_quartet(0, width);
	Quartet back = locate_quartet(4, width);
	__m256i mask = broadcast(UINT64_MAX >> (64 - width));

	/* A lane must hold a number and up to seven bits before it. */
	if (width <= 57)
		for (; count >= 8 && (size_t) (end - bytes) >= back.high + 16;
			 count -= 8, numbers += 8, bytes += width)
		{
			_mm256_storeu_si256((void *) numbers,
								read_quartet(bytes, &front) & mask);
			_mm256_storeu_si256((void *) (numbers + 4),
								read_quartet(bytes, &back) & mask);
		}
	_mm256_zeroupper();
	cr_portable_loops.unpack(bytes, width, count, numbers);
}

/* A CrColumn, read four at a time. */
typedef struct Column
{
	__m256i start;
	__m256i steps; /* one to four of them */
	const uint64_t *numbers;
} Column;

AVX2 static inline Column
column_begin(CrColumn column)
{
	uint64_t step = column.step;

	return (Column){broadcast(column.start),
					_mm256_setr_epi64x(step, 2 * step, 3 * step, 4 * step),
					column.numbers};
}

AVX2 static inline __m256i
column_next(Column *column)
{
	__m256i start = column->start;
	__m256i ahead = column->steps;

	if (column->numbers != NULL)
	{
		__m256i sums = load(column->numbers);

		/* Sum within each half, then add the low half's sum to the high. */
		sums = _mm256_add_epi64(sums, _mm256_slli_si256(sums, 8));
		sums = _mm256_add_epi64(
			sums, _mm256_blend_epi32(_mm256_permute4x64_epi64(sums, 0x55),
									 _mm256_setzero_si256(), 0x0f));
		ahead = _mm256_add_epi64(ahead, sums);
		column->numbers += 4;
	}
	column->start =
		_mm256_add_epi64(start, _mm256_permute4x64_epi64(ahead, 0xff));
	return _mm256_add_epi64(start, ahead);
}

AVX2 static inline CrColumn
column_rest(Column column)
{
	return (CrColumn){(uint64_t) column.start[0], (uint64_t) column.steps[0],
					  column.numbers};
}

/* As cr_scale_value; "power" is what the form multiplies or divides by. */
AVX2 static inline __m256i
scale_values(CrScale scale, double power, __m256i codes)
{
	uint64_t steps = UINT64_C(1) << scale.slack;
	__m256d reals;

	if (scale.form == CR_SCALE_BITS)
		return codes;
	reals = small_to_double(_mm256_srlv_epi64(codes, broadcast(scale.slack)) &
							broadcast(CR_SCALE_MASK));
	if (scale.form == CR_SCALE_DIVIDE_TWICE)
		reals /= 1000;
	if (scale.form == CR_SCALE_MULTIPLY)
		reals *= power;
	else if (scale.exponent > 0)
		reals /= power;
	return _mm256_add_epi64(_mm256_castpd_si256(reals),
							(codes & broadcast(steps - 1)) -
								broadcast(steps / 2));
}

/*
 * For each lane, the one before it. "carry" has the last of the vector before.
 */
AVX2 static inline __m256i
lanes_before(__m256i lanes, __m256i *carry)
{
	__m256i rotated = _mm256_permute4x64_epi64(lanes, 0x93);
	__m256i before = _mm256_blend_epi32(rotated, *carry, 0x03);

	*carry = rotated;
	return before;
}

AVX2 CR_INLINE bool
assemble_any(CrColumn times, CrColumn codes, CrScale scale, size_t count,
			 CrSample *samples)
{
	Column time_lanes = column_begin(times);
	Column code_lanes = column_begin(codes);
	double power = cr_powers_of_ten[scale.exponent];
	__m256i last_time = broadcast((uint64_t) samples[-1].time);
	__m256i last_value = broadcast(samples[-1].value.whole);
	__m256i monotonic = broadcast(UINT64_MAX);
	bool all_monotonic;

	if (scale.form == CR_SCALE_MULTIPLY)
		power = 1 / power;
	for (; count >= 4; count -= 4, samples += 4)
	{
		__m256i time = column_next(&time_lanes);
		__m256i value = scale_values(scale, power, column_next(&code_lanes));
		__m256i even = _mm256_unpacklo_epi64(time, value);
		__m256i odd = _mm256_unpackhi_epi64(time, value);

		monotonic &= _mm256_cmpgt_epi64(time, lanes_before(time, &last_time)) &
					 ~above(lanes_before(value, &last_value), value);
		_mm256_storeu_si256((void *) samples,
							_mm256_permute2x128_si256(even, odd, 0x20));
		_mm256_storeu_si256((void *) (samples + 2),
							_mm256_permute2x128_si256(even, odd, 0x31));
	}
	times = column_rest(time_lanes);
	codes = column_rest(code_lanes);
	all_monotonic = _mm256_movemask_epi8(monotonic) == -1;
	_mm256_zeroupper();
	return cr_portable_loops.assemble(times, codes, scale, count, samples) &&
		   all_monotonic;
}

/* Integers on a regular clock are common enough for loops of their own. */
AVX2 static bool
assemble(CrColumn times, CrColumn codes, CrScale scale, size_t count,
		 CrSample *samples)
{
	CrColumn regular = {times.start, times.step, NULL};

	if (times.numbers == NULL && scale.form == CR_SCALE_BITS)
		return assemble_any(regular, codes, CR_BITS_SCALE, count, samples);
	if (times.numbers == NULL && cr_scale_is_integer(scale))
		return assemble_any(regular, codes, CR_INTEGER_SCALE, count, samples);
	return assemble_any(times, codes, scale, count, samples);
}

/* As cr_value_rise, converted to double. */
AVX2 static inline __m256d
rises(CrKind kind, __m256i from, __m256i to)
{
	if (kind == CR_FLOAT)
		return _mm256_castsi256_pd(to) - _mm256_castsi256_pd(from);
	return to_double(_mm256_sub_epi64(to, from));
}

/* A survey in each lane. */
typedef struct Surveys
{
	__m256i changes;
	__m256d longest;
	__m256d top_rate;
	__m256i fastest;
} Surveys;

AVX2 static inline void
combine_surveys(const Surveys *lanes, CrSurvey *result)
{
	for (int i = 0; i < 4; i++)
	{
		size_t fastest = (size_t) lanes->fastest[i];

		result->changes += (uint32_t) lanes->changes[i];
		if ((CrTime) lanes->longest[i] > result->longest)
			result->longest = (CrTime) lanes->longest[i];
		if (lanes->top_rate[i] > result->top_rate ||
			(lanes->top_rate[i] == result->top_rate &&
			 fastest < result->fastest))
		{
			result->top_rate = lanes->top_rate[i];
			result->fastest = fastest;
		}
	}
}

/* Steps within a block are far shorter than 2^52 microseconds. */
AVX2 static bool
survey(CrKind kind, const CrSample *samples, size_t from, size_t count,
	   CrSurvey *result)
{
	Surveys lanes = {.top_rate = _mm256_set1_pd(-1)};
	__m256i faults = _mm256_setzero_si256();

	/* Parting times from values leaves the lanes in this order. */
	__m256i index = broadcast(from) + _mm256_setr_epi64x(0, 2, 1, 3);

	if (count < from + 8)
		return cr_portable_loops.survey(kind, samples, from, count, result);
	for (; from + 4 <= count; from += 4, index += broadcast(4))
	{
		const CrSample *at = samples + from;
		__m256i start = _mm256_unpackhi_epi64(load(at - 1), load(at + 1));
		__m256i end = _mm256_unpackhi_epi64(load(at), load(at + 2));
		__m256i span =
			_mm256_sub_epi64(_mm256_unpacklo_epi64(load(at), load(at + 2)),
							 _mm256_unpacklo_epi64(load(at - 1), load(at + 1)));
		__m256d duration = small_to_double(span);
		__m256d rate = rises(kind, start, end) / duration;

		faults |= (span == 0) | above(start, end);
		lanes.changes -= end != start;
		lanes.longest = _mm256_max_pd(lanes.longest, duration);
		lanes.fastest = _mm256_blendv_epi8(lanes.fastest, index,
										   (__m256i) (rate > lanes.top_rate));
		lanes.top_rate = _mm256_max_pd(lanes.top_rate, rate);
	}
	if (!_mm256_testz_si256(faults, faults))
		return false;
	combine_surveys(&lanes, result);
	_mm256_zeroupper();
	return cr_portable_loops.survey(kind, samples, from, count, result);
}

const CrLoops *
cr_vector_loops(void)
{
	static const CrLoops loops = {unpack, assemble, survey};

	return __builtin_cpu_supports("avx2") ? &loops : NULL;
}

#else

const CrLoops *
cr_vector_loops(void)
{
	return NULL;
}

#endif
