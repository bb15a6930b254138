/*
 * prometheus.h
 *	  The format "prometheus".
 */
#ifndef INGEST_FORMAT_PROMETHEUS_H
#define INGEST_FORMAT_PROMETHEUS_H

#include "ingest/format/parser.h"

extern const Format prometheus_format;

#endif
