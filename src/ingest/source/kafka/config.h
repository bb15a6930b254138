/*
 * config.h
 *	  Setting librdkafka up for an address.
 */
#ifndef INGEST_SOURCE_KAFKA_CONFIG_H
#define INGEST_SOURCE_KAFKA_CONFIG_H

#include <librdkafka/rdkafka.h>

#include "ingest/source/address.h"

/*
 * When one partition is stopped, older versions also drop the messages of the
 * others from the batch that is being taken, without a word.
 */
#define KAFKA_OLDEST_LIBRARY 0x02000000
#if RD_KAFKA_VERSION < KAFKA_OLDEST_LIBRARY
#error "the Kafka source needs librdkafka 2.0 or later"
#endif

#define KAFKA_DEFAULT_PORT 9092

/* How much librdkafka fetches ahead, unless the user says otherwise. */
#define PREFETCH_MESSAGES 100000
#define PREFETCH_KILOBYTES 32768

/* Raise an error unless librdkafka takes the address and its properties. */
extern void kafka_config_check(const Address *address);

/* A consumer that logs nothing, and reports errors as events. */
extern rd_kafka_t *kafka_config_connect(const Address *address);

/* Within ereport: add a hint if the library may be why a login has failed. */
extern int kafka_config_login_hint(rd_kafka_t *handle);

#endif
