/*
 * last_time.c
 *	  Taking back a stream's last_sample_time when that sample is deleted.
 *
 * Consumers only ever raise it, so one sample from the far future would pin it
 * there.  A time in the past is left alone, as the next sample overtakes it.
 *
 * The work is done as the deleting transaction commits.  It needs the lock on a
 * consumer's progress, which an open transaction must not keep from the
 * consumer.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "store/catalog/progress.h"
#include "store/samples/last_time.h"
#include "store/samples/reader.h"

/* The relations of the streams to look at, in TopTransactionContext. */
static List *pending = NIL;

/* The time of the latest sample that is not after "limit", or NEVER. */
static TimestampTz
latest_time(const Stream *stream, CrTime limit)
{
	List *all = series_find(stream, GetActiveSnapshot(), &(SeriesFilter){0});
	Reader *reader =
		reader_begin(stream, GetActiveSnapshot(), all, limit, limit, true);
	TimestampTz latest = NEVER;
	ListCell *cell;

	foreach (cell, all)
	{
		CrCursor *cursor = reader_open(reader, lfirst(cell));
		const CrBlock *block;

		while ((block = cr_cursor_next(cursor)) != NULL)
		{
			const CrSample *samples = cr_cursor_samples(cursor);

			for (uint32 i = 0; i < block->count && samples[i].time <= limit;
				 i++)
				latest = Max(latest, samples[i].time);
		}
		reader_release(reader, cursor);
	}
	reader_end(reader);
	return latest;
}

static void
take_back(const Stream *stream)
{
	List *consumers = progress_list(stream->id, NULL);
	ListCell *cell;

	foreach (cell, consumers)
	{
		const Progress *seen = lfirst(cell);
		Progress *progress;
		TimestampTz latest;

		if (seen->last_sample_time <= GetCurrentTimestamp())
			continue;
		PushActiveSnapshot(GetLatestSnapshot());
		latest = latest_time(stream, seen->last_sample_time);
		if (latest != seen->last_sample_time)
		{
			progress = progress_lock(stream->relid, stream->id, seen->consumer);
			if (progress->last_sample_time == seen->last_sample_time)
			{
				progress->last_sample_time = latest;
				progress_write(stream->id, progress);
			}
		}
		PopActiveSnapshot();
	}
}

static void
at_transaction_end(XactEvent event, void *arg)
{
	List *relations = pending;
	ListCell *cell;

	pending = NIL;
	if (event != XACT_EVENT_PRE_COMMIT)
		return;
	foreach (cell, relations)
	{
		const Stream *stream =
			stream_open(lfirst_oid(cell), AccessShareLock, true);

		if (stream != NULL)
			take_back(stream);
	}
}

void
last_time_note_deletion(const Stream *stream, CrTime until)
{
	static bool registered = false;
	MemoryContext caller;

	if (until <= GetCurrentTimestamp())
		return;
	if (!registered)
		RegisterXactCallback(at_transaction_end, NULL);
	registered = true;
	caller = MemoryContextSwitchTo(TopTransactionContext);
	pending = list_append_unique_oid(pending, stream->relid);
	MemoryContextSwitchTo(caller);
}
