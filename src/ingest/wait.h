/*
 * wait.h
 *	  Waiting until a stream's workers have caught up, or have sealed it.
 */
#ifndef INGEST_WAIT_H
#define INGEST_WAIT_H

#include "datatype/timestamp.h"

typedef struct WaitRequest
{
	Oid relid;
	TimestampTz deadline;

	/* No snapshot that this backend has now will be read with again. */
	bool snapshot_is_spent;
} WaitRequest;

/* Both return false at the deadline.  The caller has checked privileges. */
extern bool wait_until_consumed(WaitRequest request);
extern bool wait_until_sealed(WaitRequest request);

#endif
