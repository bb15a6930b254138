/*
 * inbox.c
 *	  The source that publish feeds.
 *
 * A message is consumed by deleting it, in the transaction that stages its
 * samples.  While a long reader keeps the deleted rows alive, a scan from the
 * start would wade through them all.  So each round reads only the transactions
 * that have ended since the last round began: those that were running then, and
 * those that started later.
 */
#include "postgres.h"

#include "access/transam.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/latch.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "glue/compat.h"
#include "ingest/format/format.h"
#include "ingest/source/inbox.h"
#include "store/catalog/inbox.h"

typedef struct Inbox
{
	Source base;
	int32 stream_id;
	MemoryContext memory;
	int64 taken; /* our position is the count of messages */

	/* When the round began: the transactions running, and the first to come. */
	int64 *running;
	int running_count;
	int64 horizon; /* 0 before the first round */

	List *ranges; /* of InboxRange: what is left of the round */

	/* These are for the batch in progress. */
	InboxScan *scan; /* of the first range */
	bool began_round;
} Inbox;

static Source *
open_inbox(const Stream *stream, int consumer, List *positions)
{
	Inbox *inbox = palloc0(sizeof(Inbox));
	Position *position = positions_find(positions, 0);

	inbox->base = (Source){.type = &inbox_source, .ready = true};
	inbox->stream_id = stream->id;
	inbox->memory = CurrentMemoryContext;
	inbox->taken = position ? strtoi64(position->position, NULL, 10) : 0;
	return &inbox->base;
}

/* A publisher's commit sets the latch. */
static void
wait_for_publisher(Source *source, long timeout_ms)
{
	(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
					 timeout_ms, PG_WAIT_EXTENSION);
}

/* A recent transaction's id, with its epoch. */
static int64
widen(TransactionId xid, FullTransactionId next)
{
	return (int64) U64FromFullTransactionId(next) -
		   (uint32) (XidFromFullTransactionId(next) - xid);
}

static void
add_range(Inbox *inbox, int64 first, int64 last)
{
	InboxRange *range = palloc(sizeof(InboxRange));

	*range = (InboxRange){{first, 0}, last};
	inbox->ranges = lappend(inbox->ranges, range);
}

static int
compare_transactions(const void *left, const void *right)
{
	int64 a = *(const int64 *) left;
	int64 b = *(const int64 *) right;

	return (a > b) - (a < b);
}

static void
begin_round(Inbox *inbox)
{
	MemoryContext caller = MemoryContextSwitchTo(inbox->memory);
	Snapshot snapshot = GetLatestSnapshot();
	FullTransactionId next = ReadNextFullTransactionId();
	int64 horizon = widen(snapshot->xmax, next);
	int count = (int) snapshot->xcnt;
	int64 *running = palloc(sizeof(int64) * count);
	int64 last = horizon - 1;
	InboxKey key;

	for (int i = 0; i < count; i++)
		running[i] = widen(snapshot->xip[i], next);
	qsort(running, count, sizeof(int64), compare_transactions);
	for (int i = 0; i < inbox->running_count; i++)
		if (!bsearch(&inbox->running[i], running, count, sizeof(int64),
					 compare_transactions))
			add_range(inbox, inbox->running[i], inbox->running[i]);
	MemoryContextSwitchTo(caller);

	/* Messages from a dump have the transaction ids of another server. */
	if (inbox->horizon == 0 && inbox_last(inbox->stream_id, &key))
		last = Max(last, key.transaction);

	MemoryContextSwitchTo(inbox->memory);
	if (last >= inbox->horizon)
		add_range(inbox, inbox->horizon, last);
	MemoryContextSwitchTo(caller);

	if (inbox->running)
		pfree(inbox->running);
	inbox->running = running;
	inbox->running_count = count;
	inbox->horizon = horizon;
	inbox->began_round = true;
}

static void
end_scan(Inbox *inbox)
{
	if (inbox->scan)
		inbox_end_scan(inbox->scan);
	inbox->scan = NULL;
}

/* Go to the next message.  Only a round begun in this batch can end it. */
static bool
advance(Inbox *inbox)
{
	for (;;)
	{
		InboxRange *range;

		if (inbox->ranges == NIL && !inbox->began_round)
			begin_round(inbox);
		if (inbox->ranges == NIL)
			return false;

		range = linitial(inbox->ranges);
		if (inbox->scan == NULL)
			inbox->scan =
				inbox_scan(inbox->stream_id, *range, RowExclusiveLock);
		if (inbox_next(inbox->scan, &range->first))
			return true;
		end_scan(inbox);
		inbox->ranges = list_delete_first(inbox->ranges);
		pfree(range);
	}
}

static SourceEvent
next_message(Source *source, Message *message, Gap *gap)
{
	Inbox *inbox = (Inbox *) source;
	const bytea *bytes;

	if (!advance(inbox))
		return SOURCE_IDLE;

	/* One byte over the limit is enough for the parser to refuse it. */
	bytes = inbox_take(inbox->scan, MESSAGE_MAX_BYTES + 1, &message->time,
					   &message->labels);
	message->data = VARDATA_ANY(bytes);
	message->size = VARSIZE_ANY_EXHDR(bytes);
	message->partition = 0;
	message->problem = NULL;
	inbox->taken++;
	return SOURCE_MESSAGE;
}

static char *
locate_message(Source *source)
{
	return psprintf(INT64_FORMAT, ((Inbox *) source)->taken - 1);
}

/* This is the last call of a batch, so the scan ends here. */
static List *
end_batch(Source *source)
{
	Inbox *inbox = (Inbox *) source;
	Position *position = palloc(sizeof(Position));

	end_scan(inbox);
	inbox->began_round = false;
	*position = (Position){0, psprintf(INT64_FORMAT, inbox->taken), NULL, -1};
	return list_make1(position);
}

/* A scan that an error has left open went with its transaction. */
static void
close_inbox(Source *source)
{
}

const SourceType inbox_source = {
	.name = "inbox",
	.max_consumers = 1,
	.open = open_inbox,
	.wait = wait_for_publisher,
	.next = next_message,
	.locate = locate_message,
	.positions = end_batch,
	.close = close_inbox,
};
