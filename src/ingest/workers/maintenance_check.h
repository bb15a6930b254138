/*
 * maintenance_check.h
 *	  Builders come and go, so the consumer watches out for their work.
 */
#ifndef INGEST_WORKERS_MAINTENANCE_CHECK_H
#define INGEST_WORKERS_MAINTENANCE_CHECK_H

#include "store/catalog/stream.h"

/*
 * In a consumer's transaction: ask for the builder if maintenance or a vacuum
 * is due.  "lull" says that no messages are coming.
 */
extern void maintenance_check(const Stream *stream, bool lull);

/*
 * How long a consumer may be without a worker before it checks again, if it has
 * had no message or request for the time "quiet".  Both are microseconds.
 */
extern int64 maintenance_check_delay(const Stream *stream, int64 quiet);

#endif
