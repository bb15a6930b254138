/*
 * expiry.c
 *	  What a stream's retention means at this moment.
 */
#include "postgres.h"

#include "utils/fmgrprotos.h"
#include "utils/timestamp.h"

#include "store/maintenance/expiry.h"

/* Samples outlive the retention by this share of it, or a day, at most. */
#define GRACE_SHARE 16

Expiry
expiry_now(const Stream *stream, bool exact)
{
	Interval *retention = stream->settings.retention;
	TimestampTz now = GetCurrentTimestamp();
	CrTime cutoff;
	int64 grace;

	if (retention == NULL)
		return (Expiry){CR_TIME_MIN, CR_TIME_MIN};

	cutoff = DatumGetTimestampTz(
		DirectFunctionCall2(timestamptz_mi_interval, TimestampTzGetDatum(now),
							IntervalPGetDatum(retention)));
	cutoff = Min(cutoff, now);
	grace = exact ? 0 : Min((now - cutoff) / GRACE_SHARE, USECS_PER_DAY);
	return (Expiry){cutoff, cutoff - grace};
}
