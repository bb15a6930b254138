/*
 * redis.c
 *	  The source that reads a Redis stream.
 *
 * Each request describes the key and, in the same instant, reads on
 * from our last entry, so nothing can be lost between the check and the read.
 * The next request goes out as soon as a reply is in, and Redis works on it
 * while we hand out the entries.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "ingest/format/message_labels.h"
#include "ingest/source/redis/link.h"
#include "ingest/source/redis/redis.h"
#include "ingest/source/redis/resolve.h"
#include "store/catalog/metric_rules.h"

/* A request asks for about this many bytes, judging by the last reply. */
#define REQUEST_BYTES (1024 * 1024)
#define MAX_COUNT 4096
#define FIRST_COUNT 2 /* our last entry comes again, and takes one place */

#define PROBE_MS 1000

typedef struct RedisSource
{
	Source base;
	MemoryContext context;
	Address *address;
	Slice *label_names; /* of the setting redis.labels */
	int label_count;
	MemoryContext label_memory; /* for one message */
	RedisCursor cursor;
	Link link;
	int count;			   /* entries asked for by the latest request */
	bool checked;		   /* the cursor fits the reply at hand */
	bool at_end;		   /* that reply is complete and holds all there was */
	Loss loss;			   /* why it does not fit */
	int taken;			   /* entries of the reply that are dealt with */
	const Entry *unsummed; /* the cursor's entry, if its checksum is to do */
	int64 added;		   /* the latest KeyInfo.added, or UNKNOWN */
	TimestampTz added_at;
	Link probe; /* keeps "added" fresh while nobody takes messages */
} RedisSource;

static void
settle_checksum(RedisSource *source)
{
	if (source->unsummed != NULL)
		source->cursor.checksum =
			reply_checksum(&source->link.reply, source->unsummed);
	source->unsummed = NULL;
}

static void
start(RedisSource *source)
{
	MemoryContext caller = MemoryContextSwitchTo(source->context);

	link_close(&source->link);
	link_open(&source->link, source->address);
	source->link.reply.label_names = source->label_names;
	source->link.reply.label_count = source->label_count;
	source->count = FIRST_COUNT;
	source->checked = false;
	source->taken = 0;
	link_request(&source->link, source->cursor.id, source->count, false);
	MemoryContextSwitchTo(caller);
}

static Source *
redis_open(const Stream *stream, int consumer, List *positions)
{
	RedisSource *source = palloc0(sizeof(RedisSource));
	List *names = stream->settings.redis_labels;
	ListCell *cell;

	source->label_names = palloc(sizeof(Slice) * list_length(names));
	foreach (cell, names)
		source->label_names[source->label_count++] =
			slice_from_server(lfirst(cell));
	source->label_memory = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate entry", ALLOCSET_DEFAULT_SIZES);
	source->base.type = &redis_source;
	source->context = CurrentMemoryContext;
	source->address = address_for_owner(stream);
	source->cursor = redis_cursor_read(positions_find(positions, 0));
	source->added = UNKNOWN;
	start(source);
	return &source->base;
}

static void
request_more(RedisSource *source)
{
	const Reply *reply = &source->link.reply;
	int64 fitting =
		REQUEST_BYTES * Max(reply->total_count, 1) / Max(reply->total_size, 1);

	source->at_end = reply->total_count < source->count;
	source->count = (int) Min(Min(FIRST_COUNT + fitting, MAX_COUNT),
							  (int64) source->count * 8);
	link_request(&source->link,
				 source->at_end ? reply->key.last_generated : reply->last,
				 source->count, source->at_end);
}

/* The reply begins with the cursor's own entry, if that still exists. */
static void
check_cursor(RedisSource *source)
{
	const Reply *reply = &source->link.reply;
	int64 checksum = reply_first_checksum(reply, source->cursor.id);

	source->taken = checksum != UNKNOWN;
	source->loss = redis_cursor_check(&source->cursor, &reply->key, checksum);
	source->checked = true;
	source->added = reply->key.added;
	source->added_at = GetCurrentTimestamp();
	source->base.ready = true;
}

/* Read on without waiting, and return whether a message or gap is at hand. */
static bool
advance(RedisSource *source)
{
	Link *link = &source->link;

	while (source->loss == LOSS_NONE && source->taken == link->reply.count)
	{
		settle_checksum(source);
		if (link->complete)
		{
			if (source->at_end)
				source->loss =
					redis_cursor_check_end(&source->cursor, &link->reply.key);
			if (source->loss != LOSS_NONE)
				break;
			link_next_reply(link);
			source->checked = false;
		}
		source->taken = 0;
		if (!link_receive(link))
			return false;
		if (link->complete)
			request_more(source);
		if (!source->checked)
			check_cursor(source);
	}
	return true;
}

static void
redis_wait(Source *base, long timeout_ms)
{
	RedisSource *source = (RedisSource *) base;
	TimestampTz deadline =
		TimestampTzPlusMilliseconds(GetCurrentTimestamp(), timeout_ms);
	bool ready = base->ready;

	while (!advance(source) && base->ready == ready &&
		   link_wait(&source->link, timeout_ms) && timeout_ms > 0)
		timeout_ms =
			TimestampDifferenceMilliseconds(GetCurrentTimestamp(), deadline);
}

/* Give a message its entry's labels, or return what is wrong with them. */
static const char *
read_labels(RedisSource *source, const Entry *entry, Message *message)
{
	Slice rest = {message->data + entry->size, entry->labels_size};
	Label labels[SERIES_MAX_LABELS + 1];
	MemoryContext caller;
	const char *problem;
	int count = 0;

	if (entry->bad_labels)
		return "the fields that redis.labels names have a NUL byte, or exceed the limit of 128 labels and 16 KiB";
	while (message_labels_next(&rest, &labels[count]))
		count++;
	MemoryContextReset(source->label_memory);
	caller = MemoryContextSwitchTo(source->label_memory);
	problem = message_labels_build(labels, count, &message->labels);
	MemoryContextSwitchTo(caller);
	return problem;
}

static SourceEvent
redis_next(Source *base, Message *message, Gap *gap)
{
	RedisSource *source = (RedisSource *) base;
	const Reply *reply = &source->link.reply;
	const Entry *entry;

	address_recheck(source->address);
	if (!advance(source))
		return SOURCE_IDLE;
	if (unlikely(source->loss != LOSS_NONE))
	{
		*gap = redis_cursor_gap(&source->cursor, &reply->key, source->loss);
		return SOURCE_GAP;
	}

	entry = &reply->entries[source->taken++];
	source->unsummed = entry;
	source->cursor.id = entry->id;
	if (source->cursor.passed != UNKNOWN)
		source->cursor.passed++;
	message->data = reply->bytes + entry->offset;
	message->size = entry->size;
	message->time = source_time(entry->id.ms);
	message->partition = 0;
	message->problem =
		entry->ambiguous
			? "the entry has several fields, and none is named \"message\""
			: NULL;
	if (source->label_count > 0 && !entry->ambiguous)
		message->problem = read_labels(source, entry, message);
	return SOURCE_MESSAGE;
}

static void
redis_skip(Source *base, const Gap *gap)
{
	RedisSource *source = (RedisSource *) base;
	Loss loss = source->loss;

	redis_cursor_skip(&source->cursor, &source->link.reply.key, loss);
	source->loss = LOSS_NONE;

	/* What we have asked for so far lies beyond the new key's start. */
	if (loss == LOSS_GONE || loss == LOSS_RECREATED)
		start(source);
}

static char *
redis_locate(Source *base)
{
	return entry_id_text(((RedisSource *) base)->cursor.id);
}

/*
 * While the consumer waits for a build, replies back up on the link.  That is
 * when lag matters most, so ask on a second connection.
 */
static void
probe(RedisSource *source)
{
	MemoryContext caller = MemoryContextSwitchTo(source->context);
	Link *link = &source->probe;
	TimestampTz now = GetCurrentTimestamp();

	if (link_is_open(link) && link_receive(link))
		source->added = Max(source->added, link->reply.key.added);
	if (link->complete || link->reply.failure[0] != '\0')
		link_close(link);
	if (!link_is_open(link) && source->taken < source->link.reply.count &&
		TimestampDifferenceExceeds(source->added_at, now, PROBE_MS))
	{
		source->added_at = now;
		link_open(link, source->address);
		link_request(link, source->cursor.id, 0, false);
	}
	MemoryContextSwitchTo(caller);
}

static List *
redis_positions(Source *base)
{
	RedisSource *source = (RedisSource *) base;

	if (!base->ready)
		return NIL;
	settle_checksum(source);
	probe(source);
	return list_make1(redis_cursor_position(&source->cursor, source->added));
}

static void
redis_close(Source *base)
{
	link_close(&((RedisSource *) base)->link);
	link_close(&((RedisSource *) base)->probe);
}

static bool
redis_reached(const Position *position, const Position *end)
{
	return entry_id_compare(redis_cursor_read(position).id,
							redis_cursor_read(end).id) >= 0;
}

static void
redis_check(const Stream *stream)
{
	const Address *address = address_for_owner(stream);

	if (list_length(address->url.hosts) > 1)
		url_refuse("Redis takes only one host.");
}

const SourceType redis_source = {
	.name = "redis",
	.max_consumers = 1,
	.open = redis_open,
	.wait = redis_wait,
	.next = redis_next,
	.skip = redis_skip,
	.locate = redis_locate,
	.positions = redis_positions,
	.close = redis_close,
	.resolve = redis_resolve,
	.find_gaps = redis_find_gaps,
	.reached = redis_reached,
	.check = redis_check,
};
