/*
 * link.c
 *	  A connection to Redis that never blocks.
 */
#include "postgres.h"

#include <sys/socket.h>

#include "miscadmin.h"
#include "storage/latch.h"
#include "utils/timestamp.h"

#include "ingest/source/redis/link.h"
#include "ingest/source/sleep.h"

#define DEFAULT_PORT 6379

/* How long Redis waits for an entry, and how long we wait for any byte. */
#define AWAIT_MS 1000
#define SILENCE_MS (AWAIT_MS + 4000)

/*
 * Once we have caught up, let entries gather for a moment.  A round trip for
 * each few would keep both sides busy at any rate of messages.
 */
#define GATHER_MS 2

/* Stop reading while this much is at hand; Redis holds the rest. */
#define BYTES_AT_HAND (4 * 1024 * 1024)
#define READ_BYTES (32 * 1024)

static bool
has_failed(const Link *link)
{
	return link->reply.failure[0] != '\0';
}

static void
check(Link *link, int status)
{
	if (status != REDIS_OK)
		reply_fail(&link->reply, link->connection->errstr);
}

void
link_open(Link *link, const Address *address)
{
	const Host *host = linitial(address->url.hosts);
	const char *password = address->password ? address->password : "";
	redisContext *connection;

	*link = (Link){.address = address, .active_at = GetCurrentTimestamp()};
	connection = redisConnectNonBlock(host->name,
									  host->port ? host->port : DEFAULT_PORT);
	if (connection == NULL)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	link->connection = connection;
	reply_attach(&link->reply, connection->reader);
	connection->reader->maxbuf = 8 * READ_BYTES;
	check(link, connection->err ? REDIS_ERR : REDIS_OK);

	link->reply.in_auth = address->user != NULL || address->password != NULL;
	if (address->user != NULL)
		check(link, redisAppendCommand(connection, "AUTH %s %s", address->user,
									   password));
	else if (address->password != NULL)
		check(link, redisAppendCommand(connection, "AUTH %s", password));
	if (address->url.database > 0)
		check(link, redisAppendCommand(connection, "SELECT %d",
									   address->url.database));
}

void
link_close(Link *link)
{
	if (link->connection == NULL)
		return;
	redisFree(link->connection);
	link->connection = NULL;
	if (link->reply.bytes != NULL)
	{
		pfree(link->reply.entries);
		pfree(link->reply.bytes);
	}
}

static void
flush(Link *link)
{
	TimestampTz now = GetCurrentTimestamp();
	int done = 0;

	if (!link->unsent || has_failed(link) || now < link->send_at)
		return;
	check(link, redisBufferWrite(link->connection, &done));
	link->unsent = !done;
	if (done)
		link->active_at = now;
}

void
link_request(Link *link, EntryId from, int count, bool await)
{
	redisContext *connection = link->connection;
	const char *key = link->address->url.path;
	char *id = entry_id_text(from);

	if (await)
		check(link, redisAppendCommand(connection,
									   "XREAD COUNT 1 BLOCK %d STREAMS %s %s",
									   AWAIT_MS, key, id));
	check(link, redisAppendCommand(connection, "MULTI"));
	check(link, redisAppendCommand(connection, "XINFO STREAM %s", key));
	check(link, redisAppendCommand(connection, "XRANGE %s %s + COUNT %d", key,
								   id, count));
	check(link, redisAppendCommand(connection, "EXEC"));
	pfree(id);

	link->unsent = true;
	link->active_at = GetCurrentTimestamp();
	link->send_at =
		await ? TimestampTzPlusMilliseconds(link->active_at, GATHER_MS) : 0;
	flush(link);
}

/* Unlike redisBufferRead, this tells whether anything came. */
static bool
read_socket(Link *link)
{
	char buffer[READ_BYTES];
	ssize_t size = recv(link->connection->fd, buffer, sizeof(buffer), 0);

	if (size > 0)
	{
		link->active_at = GetCurrentTimestamp();
		if (redisReaderFeed(link->connection->reader, buffer, size) != REDIS_OK)
			reply_fail(&link->reply, link->connection->reader->errstr);
	}
	else if (size == 0)
		reply_fail(&link->reply, "the connection was closed");
	else if (errno != EAGAIN && errno != EINTR && errno != ENOTCONN)
		reply_fail(&link->reply, strerror(errno));
	else if (TimestampDifferenceExceeds(link->active_at, GetCurrentTimestamp(),
										SILENCE_MS))
		reply_fail(&link->reply, "timed out");
	return size > 0;
}

bool
link_receive(Link *link)
{
	redisReader *reader = link->connection->reader;
	Reply *reply = &link->reply;

	reply_release(reply);
	flush(link);
	while (!link->complete && !has_failed(link))
	{
		void *object = NULL;

		CHECK_FOR_INTERRUPTS();
		if (redisReaderGetReply(reader, &object) != REDIS_OK)
			reply_fail(reply, reader->errstr);
		else if (object != NULL)
			link->complete = reply_is_answer(object) && !has_failed(link);
		else if ((reply->count > 0 &&
				  reply->size + sizeof(Entry) * reply->count > BYTES_AT_HAND) ||
				 !read_socket(link))
			break;
	}
	return link->complete || reply->count > 0;
}

void
link_next_reply(Link *link)
{
	reply_reset(&link->reply);
	link->complete = false;
}

bool
link_wait(Link *link, long timeout_ms)
{
	TimestampTz now = GetCurrentTimestamp();
	TimestampTz due = TimestampTzPlusMilliseconds(link->active_at, SILENCE_MS);
	int events = WL_SOCKET_READABLE;

	if (has_failed(link))
		ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
				errmsg("could not read from Redis at %s: %s",
					   url_hosts(&link->address->url, DEFAULT_PORT),
					   link->reply.failure));
	if (link->unsent && now < link->send_at)
		due = link->send_at;
	else if (link->unsent)
		events |= WL_SOCKET_WRITEABLE;
	return source_sleep(
		link->connection->fd, events,
		Min(timeout_ms, TimestampDifferenceMilliseconds(now, due)));
}
