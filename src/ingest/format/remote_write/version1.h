/*
 * version1.h
 *	  The parts of a remote write 1.0 request.  Each is a record.
 */
#ifndef INGEST_FORMAT_REMOTE_WRITE_VERSION1_H
#define INGEST_FORMAT_REMOTE_WRITE_VERSION1_H

#include "ingest/format/remote_write/request.h"

extern void version1_read_metadata(WriteRequest *request, Slice message);
extern void version1_read_series(WriteRequest *request, Slice message);

#endif
