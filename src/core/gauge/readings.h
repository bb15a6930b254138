/*
 * readings.h
 *	  The count, sum, least and greatest of a gauge's values.
 */
#ifndef CORE_GAUGE_READINGS_H
#define CORE_GAUGE_READINGS_H

#include "core/codec/cursor.h"
#include "core/counter/sum.h"

/* All zeros are no readings. */
typedef struct CrReadings
{
	uint64_t count; /* NaN is not counted, and has no part in the rest */
	CrValue least;
	CrValue greatest;
	CrSum sum; /* exact for whole numbers; a float's "error" stays 0 */
} CrReadings;

extern void cr_readings_merge(CrValueType type, CrReadings *readings,
							  const CrReadings *more);

/* Add samples from the first on that are before "limit"; return how many. */
extern size_t cr_readings_add(CrValueType type, CrReadings *readings,
							  const CrSample *samples, size_t count,
							  CrTime limit);

/*
 * Add a cursor's current block by its statistics, which only a block without
 * NaN has, and set the time of its last sample but one; or return false.
 */
extern bool cr_readings_add_block(CrValueType type, CrReadings *readings,
								  const CrCursor *cursor, CrTime *before_last);

/* Whether finite floats have added up to more than a double holds. */
extern bool cr_readings_overflowed(CrValueType type,
								   const CrReadings *readings);

/* Of one or more readings. */
static inline double
cr_readings_mean(CrValueType type, const CrReadings *readings)
{
	double least = cr_value_number(type, readings->least);
	double greatest = cr_value_number(type, readings->greatest);
	double mean = cr_sum_round(cr_kind_of(type), readings->sum) /
				  (double) (int64_t) readings->count;

	/* Rounding must not take the mean of equal readings away from them. */
	return mean < least ? least : mean > greatest ? greatest : mean;
}

#endif
