/*
 * writes.h
 *	  A consumer's side of the write queue.
 */
#ifndef INGEST_WRITES_H
#define INGEST_WRITES_H

#include "ingest/intake.h"
#include "ingest/write_queue.h"

/*
 * Read the consumer's next write, if its token is still good.  Return
 * false if there is none.
 */
extern bool writes_take(JobKey consumer, Intake *intake);

/* Turn away all that wait, as the stream is paused or else gone. */
extern void writes_refuse(JobKey consumer);

/* Copy as much of a message for a client as fits. */
extern void copy_as_utf8(char *into, size_t size, const char *text);

#endif
