/*
 * seek.c
 *	  Moving a stream's positions at its owner's wish.
 *
 * Passing over messages that the source still has is the owner's choice.  But
 * a seek away from a position that the source has lost is recorded as a gap.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "ingest/seek.h"
#include "ingest/source/source.h"
#include "store/catalog/gaps.h"

static bool
has_gap(List *gaps, int32 partition)
{
	ListCell *cell;

	foreach (cell, gaps)
		if (((Gap *) lfirst(cell))->partition == partition)
			return true;
	return false;
}

Seek
seek_plan(const Stream *stream, const char *target, int32 partition)
{
	const SourceType *type = source_type(stream);
	Seek seek = {.partition = partition};
	List *remaining;
	ListCell *cell;

	seek.to = type->resolve(stream, target, partition, NO_DEADLINE);
	seek.from = positions_read(stream->id, NULL);
	seek.gaps = type->find_gaps(stream, seek.from);
	if (seek.gaps == NIL)
		return seek;

	/*
	 * A seek that stays within a gap leaves the record to the one that ends
	 * it.
	 */
	remaining = type->find_gaps(stream, seek.to);
	foreach (cell, seek.gaps)
	{
		int32 lost = ((Gap *) lfirst(cell))->partition;

		if ((partition >= 0 && lost != partition) || has_gap(remaining, lost))
			seek.gaps = foreach_delete_current(seek.gaps, cell);
	}
	return seek;
}

static bool
same_position(const Position *a, const Position *b)
{
	return a != NULL && b != NULL && strcmp(a->position, b->position) == 0;
}

void
seek_apply(const Stream *stream, const Seek *seek)
{
	List *stored = positions_read(stream->id, NULL);
	ListCell *cell;

	foreach (cell, seek->gaps)
	{
		const Gap *gap = lfirst(cell);
		SkippedGap skipped = {gap->partition, gap->from, gap->to, gap->reason,
							  GetCurrentTimestamp()};

		/*
		 * A consumer that has moved on has read the messages, or recorded
		 * them.
		 */
		if (same_position(positions_find(stored, gap->partition),
						  positions_find(seek->from, gap->partition)))
			gaps_add(stream->id, &skipped);
	}
	if (seek->partition < 0)
		positions_delete(stream->id);
	positions_write(stream->id, seek->to);
}
