/*
 * levels.h
 *	  The least, the greatest and the sum of a gauge's readings.
 */
#ifndef CORE_CODEC_LEVELS_H
#define CORE_CODEC_LEVELS_H

#include "core/sample.h"

/* NaN is left out.  Whole numbers count as unsigned. */
typedef struct CrLevels
{
	uint32_t count; /* the rest is 0 if this is */
	CrValue least;
	CrValue greatest;
	union
	{
		unsigned __int128 whole;
		double real; /* rounded at each addition */
	} sum;
} CrLevels;

extern void cr_levels_describe(CrKind kind, const CrSample *samples,
							   size_t count, CrLevels *levels);

/* The same for "count" samples of one value, which is not NaN. */
extern void cr_levels_of_constant(CrKind kind, CrValue value, uint32_t count,
								  CrLevels *levels);

#endif
