/*
 * loops.c
 *	  The portable form of the codec's inner loops.
 */
#include "core/bytes.h"
#include "core/codec/loops.h"

static void
unpack(const uint8_t *bytes, int width, size_t count, uint64_t *numbers)
{
	size_t size = (count * width + 7) / 8;
	uint64_t mask = UINT64_MAX >> (64 - width);
	size_t i = 0;
	size_t bit = 0;

	/* One load gives 57 bits or more, while it stays within the bytes. */
	if (width <= 57)
		for (; i < count && bit / 8 + 8 <= size; i++, bit += width)
			numbers[i] = cr_load_word(bytes + bit / 8) >> bit % 8 & mask;

	for (; i < count; i++, bit += width)
	{
		const uint8_t *at = bytes + bit / 8;
		uint64_t number = *at >> bit % 8;

		for (int have = 8 - (int) (bit % 8); have < width; have += 8)
			number |= (uint64_t) * ++at << have;
		numbers[i] = number & mask;
	}
}

static inline uint64_t
column_next(CrColumn *column)
{
	return column->start +=
		   column->step + (column->numbers ? *column->numbers++ : 0);
}

static bool
assemble(CrColumn times, CrColumn codes, CrScale scale, size_t count,
		 CrSample *samples)
{
	CrSample before = samples[-1];
	bool monotonic = true;

	for (size_t i = 0; i < count; i++)
	{
		CrSample sample = {(CrTime) column_next(&times),
						   cr_scale_value(scale, column_next(&codes))};

		monotonic &= (sample.time > before.time) &
					 (sample.value.whole >= before.value.whole);
		samples[i] = before = sample;
	}
	return monotonic;
}

static bool
survey(CrKind kind, const CrSample *samples, size_t from, size_t count,
	   CrSurvey *result)
{
	CrSurvey found = *result;

	for (size_t i = from; i < count; i++)
	{
		CrValue start = samples[i - 1].value;
		CrValue end = samples[i].value;
		CrTime duration = samples[i].time - samples[i - 1].time;
		double rate;

		if (duration == 0 || end.whole < start.whole)
			return false;
		rate = kind == CR_FLOAT ? end.real - start.real
								: (double) (end.whole - start.whole);
		rate /= (double) duration;
		found.changes += end.whole != start.whole;
		if (duration > found.longest)
			found.longest = duration;
		if (rate > found.top_rate)
		{
			found.top_rate = rate;
			found.fastest = i;
		}
	}
	*result = found;
	return true;
}

const CrLoops cr_portable_loops = {unpack, assemble, survey};
