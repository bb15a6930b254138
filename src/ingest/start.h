/*
 * start.h
 *	  Where in its source a stream begins.
 */
#ifndef INGEST_START_H
#define INGEST_START_H

#include "datatype/timestamp.h"

#include "store/catalog/stream.h"

/*
 * The positions that "target" means in all the stream's partitions.  Return
 * false instead of raising the error if the broker turns us away, or has not
 * answered by the deadline.
 */
extern bool start_try_resolve(const Stream *stream, const char *target,
							  TimestampTz deadline, List **positions);

/*
 * Store the positions that the setting "start" means.  If the broker cannot be
 * asked, warn, and store a note to do so.
 */
extern void start_store(const Stream *stream);

/*
 * The stream's stored positions, for a consumer to open its source at.  Acts on
 * a note that start_store has left; if the broker is still down, that is an
 * error.
 */
extern List *start_positions(const Stream *stream);

#endif
