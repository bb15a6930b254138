/*
 * prometheus_json.h
 *	  The format "prometheus_json".
 */
#ifndef INGEST_FORMAT_PROMETHEUS_JSON_H
#define INGEST_FORMAT_PROMETHEUS_JSON_H

#include "ingest/format/parser.h"

extern const Format prometheus_json_format;

#endif
