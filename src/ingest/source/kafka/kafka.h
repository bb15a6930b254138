/*
 * kafka.h
 *	  The source that reads a Kafka topic.
 */
#ifndef INGEST_SOURCE_KAFKA_KAFKA_H
#define INGEST_SOURCE_KAFKA_KAFKA_H

#include "ingest/source/source_type.h"

extern const SourceType kafka_source;

#endif
