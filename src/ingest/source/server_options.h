/*
 * server_options.h
 *	  Reading the options of a foreign server or a user mapping.
 */
#ifndef INGEST_SOURCE_SERVER_OPTIONS_H
#define INGEST_SOURCE_SERVER_OPTIONS_H

#include "ingest/source/url.h"

/* The value of one of a list of DefElem, or NULL. */
extern char *server_option(List *options, const char *name);

/* The options that are Kafka properties, without their prefix. */
extern List *server_kafka_properties(List *options);

/* Read the value of the option "url". */
extern Url server_url(const char *text);

#endif
