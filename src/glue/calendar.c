/*
 * calendar.c
 *	  Where buckets begin, in UTC or by a time zone's clock.
 *
 * The width and origin lay a grid of marks on the local clock.  A bucket
 * begins whenever the clock shows a mark, or jumps over one.  When the clock is
 * set back, a mark that it shows a second time begins another bucket only if
 * the width is under a day: the repeated hour is an hour of its own, but no
 * date begins twice.
 */
#include "postgres.h"

#include "common/int.h"
#include "pgtime.h"
#include "utils/datetime.h"
#include "utils/timestamp.h"

#include "glue/calendar.h"

#define MAX_WIDTH_YEARS 100000

/* Monday, 2000-01-03 */
#define DEFAULT_ORIGIN (2 * USECS_PER_DAY)

/* More than any zone's offset from UTC, or any change of it. */
#define ZONE_SLACK (2 * USECS_PER_DAY)

/* Earlier than every timestamp, yet safe to compute with. */
#define LONG_AGO (MIN_TIMESTAMP - 2 * ZONE_SLACK)

#define UNIX_EPOCH_SECS \
	((pg_time_t) (POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * SECS_PER_DAY)

/* A stretch of time in which a zone's offset stays the same. */
typedef struct Era
{
	TimestampTz start;
	TimestampTz end;
	int64 offset; /* local time less UTC */
} Era;

struct Calendar
{
	bool in_months; /* the unit of width and phase; else microseconds */
	int64 width;
	int64 phase; /* the origin, modulo the width */
	pg_tz *zone; /* NULL for UTC */

	/* The bucket last asked for, as times tend to come in runs. */
	TimestampTz start;
	TimestampTz end;

	/* Time in which no change of the zone's clock is near enough to matter. */
	Era steady;
};

static int64
floor_mod(int64 value, int64 divisor)
{
	int64 rest = value % divisor;

	return rest < 0 ? rest + divisor : rest;
}

static int64
floor_div(int64 value, int64 divisor)
{
	return (value - floor_mod(value, divisor)) / divisor;
}

/* Months since January 2000. */
static int64
month_of(Timestamp local)
{
	int64 day = floor_div(local, USECS_PER_DAY) + POSTGRES_EPOCH_JDATE;
	int year, month, day_of_month;

	j2date(Max(day, 0), &year, &month, &day_of_month);
	return (int64) (year - 2000) * MONTHS_PER_YEAR + month - 1;
}

static Timestamp
month_start(int64 month)
{
	int year = 2000 + floor_div(month, MONTHS_PER_YEAR);
	Timestamp start;

	if (year < JULIAN_MINYEAR)
		return LONG_AGO;
	if (pg_mul_s64_overflow(
			date2j(year, floor_mod(month, MONTHS_PER_YEAR) + 1, 1) -
				POSTGRES_EPOCH_JDATE,
			USECS_PER_DAY, &start))
		return DT_NOEND;
	return start;
}

/* The last mark at or before a local time, and the first one after it. */
static void
marks_around(const Calendar *calendar, Timestamp local, Timestamp *before,
			 Timestamp *after)
{
	int64 unit = calendar->in_months ? month_of(local) : local;
	int64 mark = unit - floor_mod(unit - calendar->phase, calendar->width);

	if (calendar->in_months)
	{
		*before = month_start(mark);
		*after = month_start(mark + calendar->width);
	}
	else
	{
		*before = mark;
		if (pg_add_s64_overflow(mark, calendar->width, after))
			*after = DT_NOEND;
	}
}

/* The era that holds a time, from that time on. */
static Era
era_from(const pg_tz *zone, TimestampTz time)
{
	pg_time_t seconds = floor_div(time, USECS_PER_SEC) + UNIX_EPOCH_SECS;
	pg_time_t change;
	long offset, next_offset;
	int is_dst, next_is_dst;
	Era era = {.start = time, .end = DT_NOEND};
	int found = pg_next_dst_boundary(&seconds, &offset, &is_dst, &change,
									 &next_offset, &next_is_dst, zone);

	if (found < 0)
		ereport(ERROR, (errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
						errmsg("timestamp out of range")));
	era.offset = offset * USECS_PER_SEC;
	if (found && change - UNIX_EPOCH_SECS < END_TIMESTAMP / USECS_PER_SEC)
		era.end = (change - UNIX_EPOCH_SECS) * USECS_PER_SEC;
	return era;
}

static void
note_steady(Calendar *calendar, Era era)
{
	era.start += ZONE_SLACK;
	if (era.end == calendar->steady.end)
		era.start = Min(era.start, calendar->steady.start);
	calendar->steady = era;
}

/*
 * Find the bucket of a time by walking the zone's eras, from one that surely
 * holds an earlier edge to the one that holds the next.
 */
static void
locate_in_zone(Calendar *calendar, TimestampTz time)
{
	bool marks_repeat = !calendar->in_months && calendar->width < USECS_PER_DAY;
	Timestamp before, after;
	Timestamp shown; /* where the clock stood as the era began */
	TimestampTz start = LONG_AGO;
	TimestampTz end;
	Era era;

	marks_around(calendar, time - ZONE_SLACK, &before, &after);
	era = era_from(calendar->zone, Max(before - ZONE_SLACK, LONG_AGO));
	shown = era.start + era.offset;

	for (;;)
	{
		/* The marks from this one on count in this era. */
		Timestamp first =
			marks_repeat ? Min(shown, era.start + era.offset) : shown;

		if (era.start <= time)
		{
			Timestamp reached = Min(time, era.end - 1) + era.offset;

			note_steady(calendar, era);
			marks_around(calendar, reached, &before, &after);
			if (before >= first)
				start = Max(before - era.offset, era.start);
			first = Max(first, reached + 1);
		}

		marks_around(calendar, first - 1, &before, &after);
		end = after >= END_TIMESTAMP + ZONE_SLACK
				  ? DT_NOEND
				  : Max(after - era.offset, era.start);
		if ((end > time && end < era.end) || era.end == DT_NOEND)
			break;
		shown = era.end + era.offset;
		era = era_from(calendar->zone, era.end);
	}
	calendar->start = start;
	calendar->end = end;
}

static pg_noinline void
locate_anew(Calendar *calendar, TimestampTz time)
{
	const Era *steady = &calendar->steady;
	Timestamp before, after;

	if (calendar->zone == NULL)
	{
		marks_around(calendar, time, &calendar->start, &calendar->end);
		return;
	}
	marks_around(calendar, time + steady->offset, &before, &after);
	if (after < END_TIMESTAMP && before - steady->offset >= steady->start &&
		after - steady->offset < steady->end)
	{
		calendar->start = before - steady->offset;
		calendar->end = after - steady->offset;
	}
	else
		locate_in_zone(calendar, time);
}

static inline void
locate(Calendar *calendar, TimestampTz time)
{
	TimestampTz end;

	if (time >= calendar->start && time < calendar->end)
		return;

	/* The bucket after the last takes no division. */
	if (time == calendar->end && calendar->start < time &&
		!calendar->in_months && time >= calendar->steady.start &&
		!pg_add_s64_overflow(time, calendar->width, &end) &&
		end < calendar->steady.end)
	{
		calendar->start = time;
		calendar->end = end;
	}
	else
		locate_anew(calendar, time);
}

TimestampTz
calendar_bucket(Calendar *calendar, TimestampTz time)
{
	locate(calendar, time);
	if (calendar->start < MIN_TIMESTAMP)
		ereport(
			ERROR,
			(errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
			 errmsg("timestamp out of range"),
			 errdetail("The bucket begins before the earliest timestamp.")));
	return calendar->start;
}

TimestampTz
calendar_next(Calendar *calendar, TimestampTz time)
{
	locate(calendar, time);
	return calendar->end < END_TIMESTAMP ? calendar->end : DT_NOEND;
}

static void
set_width(Calendar *calendar, const Interval *width)
{
	double years =
		(double) width->month / MONTHS_PER_YEAR +
		(width->day + (double) width->time / USECS_PER_DAY) / DAYS_PER_YEAR;
	int64 days;

	if (years > MAX_WIDTH_YEARS || years < -MAX_WIDTH_YEARS ||
		pg_mul_s64_overflow(width->day, USECS_PER_DAY, &days))
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				 errmsg("bucket width must be positive and at most %d years",
						MAX_WIDTH_YEARS)));
	if (width->month != 0 && (width->day != 0 || width->time != 0))
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				 errmsg("bucket width cannot mix months with days or time"),
				 errhint("Use whole months, or give the width in days.")));

	calendar->in_months = width->month != 0;
	calendar->width = calendar->in_months ? width->month : days + width->time;
	if (calendar->width <= 0)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("bucket width must be positive")));
}

/*
 * Abbreviations are not looked up: what they mean depends on settings, and a
 * bucket must not.
 */
static pg_tz *
find_zone(const char *name)
{
	pg_tz *zone = pg_tzset(name);

	if (zone == NULL || !pg_tz_acceptable(zone))
		ereport(
			ERROR,
			(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			 errmsg("time zone \"%s\" not recognized", name),
			 errhint(
				 "Use a name from pg_timezone_names, such as Europe/Berlin. To give an origin, write origin => '...'.")));
	return zone;
}

Calendar *
calendar_create(const Interval *width, const char *zone,
				const TimestampTz *origin)
{
	Calendar *calendar = palloc0(sizeof(Calendar));
	Timestamp local = DEFAULT_ORIGIN;

	set_width(calendar, width);
	if (zone && pg_strcasecmp(zone, "UTC") != 0)
		calendar->zone = find_zone(zone);
	else
		calendar->steady = (Era){DT_NOBEGIN, DT_NOEND};
	if (origin)
	{
		if (TIMESTAMP_NOT_FINITE(*origin))
			ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
							errmsg("origin must be finite")));
		local = *origin;
		if (calendar->zone)
			local += era_from(calendar->zone, *origin).offset;
	}
	calendar->phase = floor_mod(calendar->in_months ? month_of(local) : local,
								calendar->width);
	return calendar;
}
