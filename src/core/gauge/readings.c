/*
 * readings.c
 *	  The count, sum, least and greatest of a gauge's values.
 */
#include <math.h>

#include "core/gauge/readings.h"

void
cr_readings_merge(CrValueType type, CrReadings *readings,
				  const CrReadings *more)
{
	if (more->count == 0)
		return;
	if (readings->count == 0)
	{
		*readings = *more;
		return;
	}
	readings->count += more->count;
	if (cr_value_rank(type, more->least) < cr_value_rank(type, readings->least))
		readings->least = more->least;
	if (cr_value_rank(type, more->greatest) >
		cr_value_rank(type, readings->greatest))
		readings->greatest = more->greatest;
	if (type == CR_DOUBLE)
		readings->sum.real += more->sum.real;
	else
		readings->sum.whole += more->sum.whole;
}

static size_t
add_floats(CrReadings *readings, const CrSample *samples, size_t count,
		   CrTime limit)
{
	bool any = readings->count > 0;
	double least = any ? readings->least.real : INFINITY;
	double greatest = any ? readings->greatest.real : -INFINITY;
	double sum = readings->sum.real;
	size_t nans = 0;
	size_t i;

	for (i = 0; i < count && samples[i].time < limit; i++)
	{
		double value = samples[i].value.real;

		if (__builtin_expect(isnan(value), 0))
		{
			nans++;
			continue;
		}
		least = least < value ? least : value;
		greatest = greatest > value ? greatest : value;
		sum += value;
	}
	readings->count += i - nans;
	readings->least.real = least;
	readings->greatest.real = greatest;
	readings->sum.real = sum;
	return i;
}

/* Flipping the sign bit makes signed numbers unsigned, and 2^63 too large. */
static size_t
add_wholes(uint64_t flip, CrReadings *readings, const CrSample *samples,
		   size_t count, CrTime limit)
{
	bool any = readings->count > 0;
	uint64_t least = any ? readings->least.whole ^ flip : UINT64_MAX;
	uint64_t greatest = any ? readings->greatest.whole ^ flip : 0;
	CrWide sum = 0;
	size_t i;

	for (i = 0; i < count && samples[i].time < limit; i++)
	{
		uint64_t value = samples[i].value.whole ^ flip;

		least = least < value ? least : value;
		greatest = greatest > value ? greatest : value;
		sum += value;
	}
	readings->count += i;
	readings->least.whole = least ^ flip;
	readings->greatest.whole = greatest ^ flip;
	readings->sum.whole += sum - (CrWide) flip * (CrWide) i;
	return i;
}

size_t
cr_readings_add(CrValueType type, CrReadings *readings, const CrSample *samples,
				size_t count, CrTime limit)
{
	if (type == CR_DOUBLE)
		return add_floats(readings, samples, count, limit);
	return add_wholes(type == CR_SIGNED ? CR_SIGN_BIT : 0, readings, samples,
					  count, limit);
}

bool
cr_readings_add_block(CrValueType type, CrReadings *readings,
					  const CrCursor *cursor, CrTime *before_last)
{
	CrLevels levels;
	CrReadings block;
	CrTime time;

	if (!cr_cursor_levels(cursor, &levels, &time))
		return false;
	block = (CrReadings){.count = levels.count,
						 .least = levels.least,
						 .greatest = levels.greatest};
	if (type == CR_DOUBLE)
		block.sum.real = levels.sum.real;
	else
		block.sum.whole = (CrWide) levels.sum.whole;

	/* Stored levels take whole numbers for unsigned. */
	if (type == CR_SIGNED && levels.greatest.whole & CR_SIGN_BIT)
	{
		if (!(levels.least.whole & CR_SIGN_BIT))
			return false;
		block.sum.whole -= (CrWide) levels.count << 64;
	}
	cr_readings_merge(type, readings, &block);
	*before_last = time;
	return true;
}

bool
cr_readings_overflowed(CrValueType type, const CrReadings *readings)
{
	return type == CR_DOUBLE && !isfinite(readings->sum.real) &&
		   isfinite(readings->least.real) && isfinite(readings->greatest.real);
}
