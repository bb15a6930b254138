/*
 * sleep.h
 *	  Waiting for a broker without missing an interrupt.
 */
#ifndef INGEST_SOURCE_SLEEP_H
#define INGEST_SOURCE_SLEEP_H

/*
 * Wait for events on a descriptor, the latch or the time, and
 * serve interrupts.  Return false if the latch was set.
 */
extern bool source_sleep(int descriptor, int events, long timeout_ms);

#endif
