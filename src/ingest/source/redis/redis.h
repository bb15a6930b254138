/*
 * redis.h
 *	  The source that reads a Redis stream.
 */
#ifndef INGEST_SOURCE_REDIS_REDIS_H
#define INGEST_SOURCE_REDIS_REDIS_H

#include "ingest/source/source_type.h"

extern const SourceType redis_source;

#endif
