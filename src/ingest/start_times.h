/*
 * start_times.h
 *	  The zeros that the setting zero.at.start adds where counters began.
 *
 * A counter gets a zero at its start time only if it has no sample from then
 * until the one that told of that start.  So a start time that is repeated, or
 * that a slow clock has put among older samples, adds nothing.  The stored
 * samples decide that; memory only spares asking them again.
 */
#ifndef INGEST_START_TIMES_H
#define INGEST_START_TIMES_H

#include "store/samples/batch.h"

/* It lives and is thrown away like a Batch. */
typedef struct StartTimes StartTimes;

extern StartTimes *start_times_create(void);

/* A counter that began at "start" has a sample at "time" in the batch. */
extern void start_times_note(StartTimes *starts, Slice key, CrTime start,
							 CrTime time);

/*
 * After batch_end, write the zeros that are due to the same segment.  Return
 * how many they are.
 */
extern int64 start_times_write(StartTimes *starts, const Stream *stream,
							   Batch *batch, int64 segment);

#endif
