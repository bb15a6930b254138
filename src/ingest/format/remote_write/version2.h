/*
 * version2.h
 *	  The parts of a remote write 2.0 request.
 */
#ifndef INGEST_FORMAT_REMOTE_WRITE_VERSION2_H
#define INGEST_FORMAT_REMOTE_WRITE_VERSION2_H

#include "ingest/format/remote_write/request.h"

/* All symbols are added before a series is read. */
extern void version2_add_symbol(WriteRequest *request, Slice text);

/* A series is a record. */
extern void version2_read_series(WriteRequest *request, Slice message);

#endif
