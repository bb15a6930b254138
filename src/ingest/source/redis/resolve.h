/*
 * resolve.h
 *	  Asking Redis about positions, from any backend.
 */
#ifndef INGEST_SOURCE_REDIS_RESOLVE_H
#define INGEST_SOURCE_REDIS_RESOLVE_H

#include "ingest/source/source_type.h"

/* SourceType.resolve and SourceType.find_gaps for Redis. */
extern List *redis_resolve(const Stream *stream, const char *target,
						   int32 partition, TimestampTz deadline);
extern List *redis_find_gaps(const Stream *stream, List *positions);

#endif
