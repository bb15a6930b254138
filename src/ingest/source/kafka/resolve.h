/*
 * resolve.h
 *	  Asking Kafka about positions, from any backend.
 */
#ifndef INGEST_SOURCE_KAFKA_RESOLVE_H
#define INGEST_SOURCE_KAFKA_RESOLVE_H

#include "ingest/source/source_type.h"

/* SourceType.resolve for Kafka.  A topic that does not exist gives NIL. */
extern List *kafka_resolve(const Stream *stream, const char *target,
						   int32 partition, TimestampTz deadline);

/* SourceType.find_gaps for Kafka. */
extern List *kafka_find_gaps(const Stream *stream, List *positions);

#endif
