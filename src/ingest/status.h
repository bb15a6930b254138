/*
 * status.h
 *	  How a stream fares, from its tables and its workers' jobs.
 *
 * The tables are read in the active snapshot.
 */
#ifndef INGEST_STATUS_H
#define INGEST_STATUS_H

#include "store/catalog/progress.h"
#include "store/catalog/stream.h"

typedef struct StreamStatus
{
	const char *state;
	Progress total;			 /* the counts of all consumers */
	int64 lag;				 /* -1 if not known */
	const char *last_error;	 /* or NULL */
	const char *wait_reason; /* or NULL */
} StreamStatus;

extern StreamStatus status_read(const Stream *stream);

/* A list of Position.  An inbox's lag is counted afresh. */
extern List *status_positions(const Stream *stream);

#endif
