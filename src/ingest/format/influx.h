/*
 * influx.h
 *	  The format "influx".
 */
#ifndef INGEST_FORMAT_INFLUX_H
#define INGEST_FORMAT_INFLUX_H

#include "ingest/format/parser.h"

extern const Format influx_format;

#endif
