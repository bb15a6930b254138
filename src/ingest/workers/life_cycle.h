/*
 * life_cycle.h
 *	  The segment machine, applied to a consumer's stored progress.
 *
 * Whoever changes a Progress here has locked it, and writes it afterwards.
 */
#ifndef INGEST_WORKERS_LIFE_CYCLE_H
#define INGEST_WORKERS_LIFE_CYCLE_H

#include "ingest/workers/segment_machine.h"
#include "store/catalog/progress.h"
#include "store/catalog/stream.h"

/*
 * Take an event: record a segment that commits or is sealed, open the next, and
 * ask for the builder.  Return whether anything changed.
 */
extern bool life_cycle_step(const Stream *stream, Progress *progress,
							SegmentEvent event, TimestampTz now);

/* As their namesakes in the machine. */
extern SegmentWait life_cycle_wait(const Stream *stream,
								   const Progress *progress, TimestampTz now);
extern int64 life_cycle_room(const Stream *stream, const Progress *progress,
							 TimestampTz now);
extern int64 life_cycle_time_left(const Stream *stream,
								  const Progress *progress, TimestampTz now);

/* Begin or end a wait in the counts.  Return whether anything changed. */
extern bool life_cycle_set_waiting(Progress *progress, bool waiting,
								   TimestampTz now);

/* Why a consumer waits, for people; NULL if it does not. */
extern const char *life_cycle_explain(SegmentWait wait);

#endif
