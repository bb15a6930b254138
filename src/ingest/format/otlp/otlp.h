/*
 * otlp.h
 *	  The otlp format: OpenTelemetry's metrics, in protobuf or JSON.
 */
#ifndef INGEST_FORMAT_OTLP_H
#define INGEST_FORMAT_OTLP_H

#include "ingest/format/parser.h"

extern const Format otlp_format;

#endif
