/*
 * config.h
 *	  Setting librdkafka up for an address.
 */
#ifndef INGEST_SOURCE_KAFKA_CONFIG_H
#define INGEST_SOURCE_KAFKA_CONFIG_H

#include <librdkafka/rdkafka.h>

#include "ingest/source/address.h"

#define KAFKA_DEFAULT_PORT 9092

/* How much librdkafka fetches ahead, unless the user says otherwise. */
#define PREFETCH_MESSAGES 100000
#define PREFETCH_KILOBYTES 32768

/* Raise an error unless librdkafka takes the address and its properties. */
extern void kafka_config_check(const Address *address);

/* A consumer that logs nothing, and reports errors as events. */
extern rd_kafka_t *kafka_config_connect(const Address *address);

#endif
