/*
 * share.c
 *	  Which partitions each consumer reads.
 */
#include "postgres.h"

#include "ingest/source/share.h"

/*
 * Consumers take the stream's partitions in turn.  Counting by place in the
 * list keeps that even when a server's share is, say, the odd partitions.
 */
bool
source_owns(const Stream *stream, int consumer, int32 partition)
{
	const StreamSettings *settings = &stream->settings;
	ListCell *cell;

	if (settings->partitions == NIL)
		return partition % settings->consumers == consumer;
	foreach (cell, settings->partitions)
		if (lfirst_int(cell) == partition)
			return foreach_current_index(cell) % settings->consumers ==
				   consumer;
	return false;
}
