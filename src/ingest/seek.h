/*
 * seek.h
 *	  Moving a stream's positions at its owner's wish.
 */
#ifndef INGEST_SEEK_H
#define INGEST_SEEK_H

#include "store/catalog/stream.h"

/* All that a seek needs from the broker. */
typedef struct Seek
{
	int32 partition; /* or -1 for all */
	List *from;		 /* of Position: where the stream was */
	List *to;		 /* of Position */
	List *gaps;		 /* of Gap: the losses that it leaves behind */
} Seek;

/* Ask the broker.  This needs no ingest lock, as it may take seconds. */
extern Seek seek_plan(const Stream *stream, const char *target,
					  int32 partition);

/* Under the exclusive ingest lock: store the positions, and record the gaps. */
extern void seek_apply(const Stream *stream, const Seek *seek);

#endif
