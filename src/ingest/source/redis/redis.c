/*
 * redis.c
 *	  The source that reads a Redis stream.
 *
 * Each request is one Redis transaction, which describes the key and reads on
 * from our last entry, so nothing can be lost between the check and the read.
 * The next request goes out as soon as a reply is in, and Redis works on it
 * while we hand out the entries.
 */
#include "postgres.h"

#include "port/pg_crc32c.h"
#include "utils/timestamp.h"

#include "ingest/source/redis/link.h"
#include "ingest/source/redis/redis.h"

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

static int64
entry_checksum(const Reply *reply, const Entry *entry)
{
	pg_crc32c checksum;

	INIT_CRC32C(checksum);
	COMP_CRC32C(checksum, reply->bytes + entry->offset, entry->size);
	FIN_CRC32C(checksum);
	return checksum;
}

static void
settle_checksum(RedisSource *source)
{
	if (source->unsummed != NULL)
		source->cursor.checksum =
			entry_checksum(&source->link.reply, source->unsummed);
	source->unsummed = NULL;
}

static void
start(RedisSource *source)
{
	MemoryContext caller = MemoryContextSwitchTo(source->context);

	link_close(&source->link);
	link_open(&source->link, source->address);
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
	int64 checksum = UNKNOWN;

	if (reply->count > 0 &&
		entry_id_compare(reply->entries[0].id, source->cursor.id) == 0)
	{
		checksum = entry_checksum(reply, &reply->entries[0]);
		source->taken = 1;
	}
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
				redis_cursor_to_end(&source->cursor, &link->reply.key);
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

static void
describe_loss(const RedisSource *source, Gap *gap)
{
	const KeyInfo *key = &source->link.reply.key;
	const RedisCursor *cursor = &source->cursor;

	gap->partition = 0;
	gap->from = entry_id_text(cursor->id);
	gap->to = entry_id_text(key->length > 0 ? key->first : key->last_generated);
	if (source->loss == LOSS_GONE)
		gap->reason = "the key was deleted";
	else if (source->loss == LOSS_RECREATED)
		gap->reason = "the key was recreated";
	else if (source->loss == LOSS_DELETED)
	{
		gap->to = entry_id_text(key->max_deleted);
		gap->reason = "entries were deleted before they were read";
	}
	else if (cursor->passed == UNKNOWN)
		gap->reason = "the key was trimmed past the position";
	else
		gap->reason = psprintf(
			"entries were trimmed before they were read: " INT64_FORMAT,
			key->added - key->length - cursor->passed);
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
		describe_loss(source, gap);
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

	if (link->connection != NULL && link_receive(link))
		source->added = Max(source->added, link->reply.key.added);
	if (link->complete || link->reply.failure[0] != '\0')
		link_close(link);
	if (link->connection == NULL && source->taken < source->link.reply.count &&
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

static KeyInfo
fetch_key_info(const Address *address)
{
	Link *link = palloc0(sizeof(Link));

	PG_TRY();
	{
		link_open(link, address);
		link_request(link, (EntryId){0}, 0, false);
		while (!link_receive(link))
			(void) link_wait(link, PROBE_MS);
	}
	PG_FINALLY();
	{
		link_close(link);
	}
	PG_END_TRY();
	return link->reply.key;
}

static List *
redis_resolve(const Stream *stream, const char *target, int32 partition)
{
	RedisCursor cursor = redis_cursor_read(NULL);
	bool latest = pg_strcasecmp(target, "latest") == 0;
	KeyInfo key;

	if (partition > 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("partition %d does not exist", partition),
				errdetail("A Redis stream has only partition 0."));
	if (!latest && pg_strcasecmp(target, "earliest") != 0 &&
		!entry_id_parse(target, strlen(target), &cursor.id))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid target \"%s\"", target),
				errhint("Valid targets are: earliest, latest, or the entry id "
						"after which to go on."));

	key = fetch_key_info(address_for_owner(stream));
	if (entry_id_compare(cursor.id, key.last_generated) > 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("entry id %s is past the end of the key", target),
				errdetail("Its latest id is %s.",
						  entry_id_text(key.last_generated)));
	if (latest || entry_id_compare(cursor.id, key.last_generated) == 0)
		redis_cursor_to_end(&cursor, &key);
	cursor.deleted = key.max_deleted;
	(void) redis_cursor_check(&cursor, &key, UNKNOWN);
	return list_make1(redis_cursor_position(&cursor, key.added));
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
	.reached = redis_reached,
	.check = redis_check,
};
