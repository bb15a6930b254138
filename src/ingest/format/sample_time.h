/*
 * sample_time.h
 *	  Reading a sample's time.
 *
 * No result depends on TimeZone, DateStyle, timezone_abbreviations or the
 * clock.  On false, the record has a fault.
 */
#ifndef INGEST_FORMAT_SAMPLE_TIME_H
#define INGEST_FORMAT_SAMPLE_TIME_H

#include "ingest/format/parser.h"

/* The years 1 to 9999.  A time outside them is a mistake, as of the unit. */
#define FIRST_TIME (-730119 * USECS_PER_DAY)
#define END_TIME (2921940 * USECS_PER_DAY)

static inline bool
time_is_in_range(TimestampTz time)
{
	return time >= FIRST_TIME && time < END_TIME;
}

/* What a format says about the unit of a number, unless time.unit is set. */
typedef struct EpochUnits
{
	/* For a number whose magnitude tells nothing: below 10^8, or negative. */
	TimeUnit standard;

	/* The finest unit that its magnitude may choose. */
	TimeUnit finest;
} EpochUnits;

#define ANY_EPOCH_UNIT ((EpochUnits){TIME_UNIT_BY_FORMAT, TIME_UNIT_NS})

/* A number of units since 1970. */
extern bool time_read_epoch(Parser *parser, Slice text, EpochUnits units,
							TimestampTz *time);

/* Such a number in any unit, or one that spells a date and time. */
extern bool time_read_number(Parser *parser, Slice text, TimestampTz *time);

/* A date and time in any usual spelling, or such a number. */
extern bool time_read_text(Parser *parser, Slice text, TimestampTz *time);

#endif
