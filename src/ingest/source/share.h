/*
 * share.h
 *	  Which partitions each consumer reads.
 */
#ifndef INGEST_SOURCE_SHARE_H
#define INGEST_SOURCE_SHARE_H

#include "store/catalog/stream.h"

/* Whether a partition is this consumer's, by partitions and consumers. */
extern bool source_owns(const Stream *stream, int consumer, int32 partition);

#endif
