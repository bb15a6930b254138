/*
 * calendar.h
 *	  Where buckets begin, in UTC or by a time zone's clock.
 *
 * Buckets are contiguous and never overlap, also where the clock changes.
 */
#ifndef GLUE_CALENDAR_H
#define GLUE_CALENDAR_H

#include "datatype/timestamp.h"

/* The start of 1970, as a timestamp. */
#define UNIX_EPOCH ((UNIX_EPOCH_JDATE - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY)

/* An interval's length in microseconds, with 30 days to a month. */
static inline double
interval_usecs(const Interval *span)
{
	return ((double) span->month * DAYS_PER_MONTH + span->day) * USECS_PER_DAY +
		   (double) span->time;
}

typedef struct Calendar Calendar;

/*
 * "zone" is NULL for UTC, and "origin" NULL for the default.  A bad width,
 * zone or origin is an error.
 */
extern Calendar *calendar_create(const Interval *width, const char *zone,
								 const TimestampTz *origin);

/* The start of the bucket that holds a finite time. */
extern TimestampTz calendar_bucket(Calendar *calendar, TimestampTz time);

/* The start of the next one; DT_NOEND if no timestamp is that late. */
extern TimestampTz calendar_next(Calendar *calendar, TimestampTz time);

#endif
