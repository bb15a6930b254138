/*
 * remote_write.h
 *	  The remote_write format: Prometheus' remote write, 1.0 and 2.0.
 */
#ifndef INGEST_FORMAT_REMOTE_WRITE_H
#define INGEST_FORMAT_REMOTE_WRITE_H

#include "ingest/format/parser.h"

extern const Format remote_write_format;

#endif
