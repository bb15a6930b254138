/*
 * levels.c
 *	  The least, the greatest and the sum of a gauge's readings.
 */
#include <math.h>

#include "core/codec/levels.h"

static inline void
add_reading(CrKind kind, CrValue value, CrLevels *levels)
{
	bool real = kind == CR_FLOAT;

	if (real && isnan(value.real))
		return;
	if (levels->count++ == 0)
		levels->least = levels->greatest = value;
	if (real ? value.real < levels->least.real
			 : value.whole < levels->least.whole)
		levels->least = value;
	if (real ? value.real > levels->greatest.real
			 : value.whole > levels->greatest.whole)
		levels->greatest = value;
	if (real)
		levels->sum.real += value.real;
	else
		levels->sum.whole += value.whole;
}

void
cr_levels_describe(CrKind kind, const CrSample *samples, size_t count,
				   CrLevels *levels)
{
	CrLevels found = {0};

	for (size_t i = 0; i < count; i++)
		add_reading(kind, samples[i].value, &found);
	*levels = found;
}

void
cr_levels_of_constant(CrKind kind, CrValue value, uint32_t count,
					  CrLevels *levels)
{
	*levels = (CrLevels){.count = count, .least = value, .greatest = value};
	if (kind == CR_FLOAT)
		levels->sum.real = value.real * count;
	else
		levels->sum.whole = (unsigned __int128) value.whole * count;
}
