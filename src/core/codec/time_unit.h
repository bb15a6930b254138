/*
 * time_unit.h
 *	  Durations are stored in the coarsest unit that keeps them exact.
 */
#ifndef CORE_CODEC_TIME_UNIT_H
#define CORE_CODEC_TIME_UNIT_H

#include "core/bytes.h"
#include "core/sample.h"

#define CR_COARSEST_UNIT 3

/* In microseconds.  A unit is stored as its index here. */
static const uint64_t cr_time_units[] = {1, 1000, 1000000, 60000000};

/* The coarsest unit, up to "unit", that divides a duration. */
static inline int
cr_refine_unit(int unit, uint64_t duration)
{
	/* Spelt out, so that each division is by a constant. */
	if (unit == 3 && duration % cr_time_units[3] != 0)
		unit = 2;
	if (unit == 2 && duration % cr_time_units[2] != 0)
		unit = 1;
	if (unit == 1 && duration % cr_time_units[1] != 0)
		unit = 0;
	return unit;
}

/* A stored count of units in microseconds, which may not exceed "most". */
static inline uint64_t
cr_duration_of(uint64_t count, int unit, uint64_t most)
{
	uint64_t duration;

	cr_require(!__builtin_mul_overflow(count, cr_time_units[unit], &duration) &&
				   duration <= most,
			   "a time is out of range");
	return duration;
}

#endif
