/*
 * link.c
 *	  A connection to Redis that never blocks.
 */
#include "postgres.h"

#include <sys/socket.h>
#include <unistd.h>

#include "miscadmin.h"
#include "storage/latch.h"
#include "utils/timestamp.h"

#include "ingest/source/redis/link.h"
#include "ingest/source/redis/lookup.h"
#include "ingest/source/sleep.h"

#define DEFAULT_PORT 6379

/* How long Redis waits for an entry, and how long we wait for any byte. */
#define AWAIT_MS 1000
#define SILENCE_MS (AWAIT_MS + 4000)

/* The resolver asks a second name server only after five seconds. */
#define LOOKUP_MS 12000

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

static void
connect_to(Link *link, const char *digits)
{
	const Address *address = link->address;
	const Host *host = linitial(address->url.hosts);
	const char *password = address->password ? address->password : "";
	redisContext *connection =
		redisConnectNonBlock(digits, host->port ? host->port : DEFAULT_PORT);

	if (connection == NULL)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	link->connection = connection;
	link->active_at = GetCurrentTimestamp();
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
link_open(Link *link, const Address *address)
{
	const Host *host = linitial(address->url.hosts);

	*link = (Link){
		.address = address, .lookup = -1, .active_at = GetCurrentTimestamp()};
	reply_init(&link->reply);
	if (lookup_is_needless(host->name))
		connect_to(link, host->name);
	else if ((link->lookup = lookup_begin(host->name)) < 0)
		reply_fail(&link->reply, strerror(errno));
}

static void
end_lookup(Link *link)
{
	if (link->lookup >= 0)
		close(link->lookup);
	link->lookup = -1;
}

void
link_close(Link *link)
{
	if (!link_is_open(link))
		return;
	link->address = NULL;
	end_lookup(link);
	if (link->connection != NULL)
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

/* Send the latest request.  For what "bracketed" means, see Bracket. */
static void
send_request(Link *link, bool await, bool bracketed)
{
	redisContext *connection = link->connection;
	const char *key = link->address->url.path;
	char *id = entry_id_text(link->from);

	if (await)
		check(link, redisAppendCommand(connection,
									   "XREAD COUNT 1 BLOCK %d STREAMS %s %s",
									   AWAIT_MS, key, id));
	if (!bracketed)
		check(link, redisAppendCommand(connection, "MULTI"));
	check(link, redisAppendCommand(connection, "XINFO STREAM %s", key));
	check(link, redisAppendCommand(connection, "XRANGE %s %s + COUNT %d", key,
								   id, link->count));
	if (bracketed)
		check(link, redisAppendCommand(connection, "XINFO STREAM %s", key));
	else
		check(link, redisAppendCommand(connection, "EXEC"));
	pfree(id);

	link->unsent = true;
	link->active_at = GetCurrentTimestamp();
	link->send_at =
		await ? TimestampTzPlusMilliseconds(link->active_at, GATHER_MS) : 0;
	flush(link);
}

void
link_request(Link *link, EntryId from, int count, bool await)
{
	link->from = from;
	link->count = count;
	if (link->connection != NULL)
		send_request(link, await, false);
}

/* Once the host's address is known, connect and send the first request. */
static void
follow_lookup(Link *link)
{
	Lookup result;

	if (!lookup_take(link->lookup, &result))
	{
		if (TimestampDifferenceExceeds(link->active_at, GetCurrentTimestamp(),
									   LOOKUP_MS))
			reply_fail(&link->reply, "looking up the host timed out");
		return;
	}
	end_lookup(link);
	if (result.error != 0)
	{
		reply_fail(&link->reply, gai_strerror(result.error));
		return;
	}
	connect_to(link, result.address);
	send_request(link, false, false);
}

static void
take_answer(Link *link, const void *object)
{
	ReplyStatus status = reply_advance(&link->reply, object);

	link->complete = status == REPLY_COMPLETE;
	if (status == REPLY_ASK_BRACKETED)
		send_request(link, false, true);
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
	Reply *reply = &link->reply;

	if (link->lookup >= 0)
		follow_lookup(link);
	reply_release(reply);
	flush(link);
	while (link->connection != NULL && !link->complete && !has_failed(link))
	{
		redisReader *reader = link->connection->reader;
		void *object = NULL;

		CHECK_FOR_INTERRUPTS();
		if (redisReaderGetReply(reader, &object) != REDIS_OK)
			reply_fail(reply, reader->errstr);
		else if (object != NULL)
			take_answer(link, object);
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
	bool looking_up = link->lookup >= 0;
	TimestampTz due = TimestampTzPlusMilliseconds(
		link->active_at, looking_up ? LOOKUP_MS : SILENCE_MS);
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
	return source_sleep(looking_up ? link->lookup : link->connection->fd,
						events, source_time_left(due, timeout_ms));
}
