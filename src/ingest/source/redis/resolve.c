/*
 * resolve.c
 *	  Asking Redis about positions, from any backend.
 */
#include "postgres.h"

#include "ingest/source/redis/link.h"
#include "ingest/source/redis/resolve.h"
#include "ingest/source/sleep.h"

#define LONGEST_WAIT_MS 1000
#define PAGE_ENTRIES 256

typedef struct Query
{
	TimestampTz deadline;
	EntryId id;

	/* The answers */
	KeyInfo key;
	int64 checksum; /* of the entry at "id", or UNKNOWN */
	int64 unread;	/* entries after "id", up to the key's latest id */
} Query;

static void
await_reply(Link *link, TimestampTz deadline)
{
	while (!link_receive(link))
	{
		long left = source_time_left(deadline, LONGEST_WAIT_MS);

		if (left == 0)
			reply_fail(&link->reply, "timed out");
		(void) link_wait(link, left);
	}
}

static void
describe_key(Link *link, Query *query)
{
	link_request(link, (EntryId){0}, 0, false);
	await_reply(link, query->deadline);
	query->key = link->reply.key;
}

static void
describe_entry(Link *link, Query *query)
{
	link_request(link, query->id, 1, false);
	await_reply(link, query->deadline);
	query->key = link->reply.key;
	query->checksum = reply_first_checksum(&link->reply, query->id);
}

/* Redis cannot count a range, so read it. */
static void
count_unread(Link *link, Query *query)
{
	const Reply *reply = &link->reply;
	EntryId end = query->key.last_generated;
	EntryId from = query->id;

	do
	{
		link_next_reply(link);
		link_request(link, from, PAGE_ENTRIES, false);
		while (!link->complete)
		{
			await_reply(link, query->deadline);
			for (int i = 0; i < reply->count; i++)
				query->unread +=
					entry_id_compare(reply->entries[i].id, from) > 0 &&
					entry_id_compare(reply->entries[i].id, end) <= 0;
		}
		from = reply->last;
	} while (reply->total_count == PAGE_ENTRIES &&
			 entry_id_compare(from, end) < 0);
}

/* Put a question on a connection of its own. */
static void
ask(const Stream *stream, Query *query, void (*question)(Link *, Query *))
{
	const Address *address = address_for_owner(stream);
	Link *link = palloc0(sizeof(Link));

	PG_TRY();
	{
		link_open(link, address);
		question(link, query);
	}
	PG_FINALLY();
	{
		link_close(link);
	}
	PG_END_TRY();
}

List *
redis_resolve(const Stream *stream, const char *target, int32 partition,
			  TimestampTz deadline)
{
	RedisCursor cursor = redis_cursor_read(NULL);
	bool latest = pg_strcasecmp(target, "latest") == 0;
	Query query = {.deadline = deadline};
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

	ask(stream, &query, describe_key);
	key = query.key;
	if (entry_id_compare(cursor.id, key.last_generated) > 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("entry id %s is past the end of the key", target),
				errdetail("Its latest id is %s.",
						  entry_id_text(key.last_generated)));
	if (latest || entry_id_compare(cursor.id, key.last_generated) == 0)
		redis_cursor_to_end(&cursor, &key);
	else if (key.length > 0 && entry_id_compare(key.first, cursor.id) <= 0)
	{
		query.id = cursor.id;
		ask(stream, &query, count_unread);
		redis_cursor_set_unread(&cursor, &key, query.unread);
	}
	cursor.deleted = key.max_deleted;
	(void) redis_cursor_check(&cursor, &key, UNKNOWN);
	return list_make1(redis_cursor_position(&cursor, key.added));
}

List *
redis_find_gaps(const Stream *stream, List *positions)
{
	const Position *position = positions_find(positions, 0);
	Query query = {.deadline = NO_DEADLINE};
	RedisCursor cursor;
	Loss loss;
	Gap *gap;

	if (position == NULL ||
		!entry_id_parse(position->position, strlen(position->position),
						&query.id))
		return NIL;
	cursor = redis_cursor_read(position);
	ask(stream, &query, describe_entry);
	loss = redis_cursor_check(&cursor, &query.key, query.checksum);
	if (loss == LOSS_NONE)
		return NIL;
	gap = palloc(sizeof(Gap));
	*gap = redis_cursor_gap(&cursor, &query.key, loss);
	return list_make1(gap);
}
