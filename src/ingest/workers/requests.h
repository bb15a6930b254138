/*
 * requests.h
 *	  Requests to the workers that wait for the transaction to commit.
 *
 * They are made before its locks are released, and also if the subtransaction
 * that asked has rolled back.
 */
#ifndef INGEST_WORKERS_REQUESTS_H
#define INGEST_WORKERS_REQUESTS_H

#include "ingest/workers/jobs.h"

/*
 * job_request, for a stream of this database.  Unless it is ASK_IF_SCHEDULED,
 * the transaction cannot be prepared.
 */
extern void request_at_commit(Oid relid, int number, int ask);

/* For writes that do not pass through a consumer, which may be asleep. */
extern void request_maintenance_check(Oid relid);

#endif
