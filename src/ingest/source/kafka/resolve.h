/*
 * resolve.h
 *	  Finding the offsets that a target means, from any backend.
 */
#ifndef INGEST_SOURCE_KAFKA_RESOLVE_H
#define INGEST_SOURCE_KAFKA_RESOLVE_H

#include "store/catalog/stream.h"

/* SourceType.resolve for Kafka.  A topic that does not exist gives NIL. */
extern List *kafka_resolve(const Stream *stream, const char *target,
						   int32 partition);

#endif
