/*
 * sleep.h
 *	  Waiting for a broker without missing an interrupt.
 */
#ifndef INGEST_SOURCE_SLEEP_H
#define INGEST_SOURCE_SLEEP_H

#include "datatype/timestamp.h"

/*
 * Wait for events on a descriptor, the latch or the time, and
 * serve interrupts.  Return false if the latch was set.
 */
extern bool source_sleep(int descriptor, int events, long timeout_ms);

/* The milliseconds until a deadline, from 0 up to "most". */
extern long source_time_left(TimestampTz deadline, long most);

#endif
