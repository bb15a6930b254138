/*
 * sleep.c
 *	  Waiting for a broker without missing an interrupt.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/latch.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "ingest/source/sleep.h"

bool
source_sleep(int descriptor, int events, long timeout_ms)
{
	events = WaitLatchOrSocket(
		MyLatch, events | WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
		descriptor, timeout_ms, PG_WAIT_EXTENSION);
	if (events & WL_LATCH_SET)
		ResetLatch(MyLatch);
	CHECK_FOR_INTERRUPTS();
	return (events & WL_LATCH_SET) == 0;
}

long
source_time_left(TimestampTz deadline, long most)
{
	TimestampTz now = GetCurrentTimestamp();

	return TimestampDifferenceMilliseconds(
		now, Min(deadline, TimestampTzPlusMilliseconds(now, most)));
}
