/*
 * compression.h
 *	  Snappy's block format, in which Prometheus' protocols send every message.
 */
#ifndef INGEST_FORMAT_REMOTE_WRITE_COMPRESSION_H
#define INGEST_FORMAT_REMOTE_WRITE_COMPRESSION_H

#include "ingest/format/slice.h"

/*
 * Replace the contents of "out".  Return NULL, or what is wrong: the block is
 * broken, or unpacks to more than a message may have.
 */
extern const char *snappy_unpack(StringInfo out, const char *data, size_t size);

/* Replace the contents of "out" by a block, and return that. */
extern Slice snappy_pack(StringInfo out, Slice plain);

#endif
