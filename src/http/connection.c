/*
 * connection.c
 *	  The bounds on how many clients are connected, and for how long.
 *
 * The library's own timeout starts anew with each byte, so it would keep a
 * client that trickles.  We end a connection by shutting its socket down, which
 * the library then notices.
 */
#include "postgres.h"

#include <poll.h>
#include <unistd.h>

#include "lib/ilist.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "http/connection.h"
#include "http/parameters.h"

/* Between the requests of a trusted client; longer than any usual interval. */
#define IDLE_MS (5 * 60 * 1000)

#define SWEEP_MS 100

#define MAX_LINGERING 64
#define LINGER_MS 2000
#define LINGER_POLL_MS 5
#define LINGER_READS 64 /* at each poll */

typedef struct Connection
{
	dlist_node node;
	int socket;
	ConnectionWait wait;
	TimestampTz since;
	bool counted; /* it is in "connections" */
	bool surplus;
	bool trusted;
	bool lingers;
} Connection;

/*
 * A socket that is closed with bytes unread is reset, and the client may then
 * never see its answer.  So these are read to their end first.
 */
typedef struct Lingering
{
	int socket;
	TimestampTz deadline;
} Lingering;

static dlist_head connections = DLIST_STATIC_INIT(connections); /* by age */
static int connection_count; /* without the surplus */
static Lingering lingering[MAX_LINGERING];
static int lingering_count;

static TimestampTz
from_now(int milliseconds)
{
	return TimestampTzPlusMilliseconds(GetCurrentTimestamp(), milliseconds);
}

static Connection *
connection_of(struct MHD_Connection *handle)
{
	return MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
		->socket_context;
}

static void
stop_counting(Connection *connection)
{
	if (!connection->counted)
		return;
	connection->counted = false;
	dlist_delete(&connection->node);
	connection_count -= !connection->surplus;
}

static void
cut_off(Connection *connection)
{
	shutdown(connection->socket, SHUT_RDWR);
	stop_counting(connection);
}

/*
 * How strong a reason there is to cut a client off for a newcomer; -1 if none.
 * One that is idle after good requests goes before one that has only just come,
 * and after one that should have shown its token by now.
 */
static int64
claim_against(const Connection *connection, TimestampTz now)
{
	int64 waited = Max(now - connection->since, 0);

	if (connection->wait == AWAIT_SERVER)
		return -1;
	if (!connection->trusted)
		return waited;
	return connection->wait == AWAIT_REQUEST ? Min(waited, USECS_PER_SEC) : -1;
}

static void
make_room(void)
{
	TimestampTz now = GetCurrentTimestamp();
	Connection *chosen = NULL;
	int64 strongest = -1;
	dlist_iter iterator;

	dlist_foreach (iterator, &connections)
	{
		Connection *other = dlist_container(Connection, node, iterator.cur);
		int64 claim = claim_against(other, now);

		if (claim > strongest)
		{
			strongest = claim;
			chosen = other;
		}
	}
	if (chosen)
		cut_off(chosen);
}

static bool
is_overdue(const Connection *connection, TimestampTz now)
{
	int limit = connection->wait == AWAIT_REQUEST && connection->trusted
					? Max(IDLE_MS, listen_timeout)
					: listen_timeout;

	return connection->wait != AWAIT_SERVER &&
		   TimestampDifferenceExceeds(connection->since, now, limit);
}

static Connection *
open_connection(struct MHD_Connection *handle)
{
	Connection *connection =
		MemoryContextAllocZero(TopMemoryContext, sizeof(Connection));

	if (connection_count >= listen_connections)
		make_room();
	connection->socket =
		MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)
			->connect_fd;
	connection->wait = AWAIT_CLIENT;
	connection->since = GetCurrentTimestamp();
	connection->counted = true;
	connection->surplus = connection_count >= listen_connections;
	connection_count += !connection->surplus;
	dlist_push_tail(&connections, &connection->node);
	return connection;
}

/* The library closes its descriptor next. */
static void
close_connection(Connection *connection)
{
	if (connection->lingers && lingering_count < MAX_LINGERING)
	{
		int copy = dup(connection->socket);

		if (copy >= 0)
			lingering[lingering_count++] =
				(Lingering){copy, from_now(LINGER_MS)};
	}
	stop_counting(connection);
	pfree(connection);
}

void
connection_notify(void *arg, struct MHD_Connection *handle, void **context,
				  enum MHD_ConnectionNotificationCode event)
{
	if (event == MHD_CONNECTION_NOTIFY_STARTED)
		*context = open_connection(handle);
	else
		close_connection(*context);
}

void
connection_await(struct MHD_Connection *handle, ConnectionWait wait)
{
	Connection *connection = connection_of(handle);

	connection->wait = wait;
	connection->since = GetCurrentTimestamp();
}

void
connection_trust(struct MHD_Connection *handle)
{
	connection_of(handle)->trusted = true;
}

bool
connection_is_surplus(struct MHD_Connection *handle)
{
	return connection_of(handle)->surplus;
}

void
connection_linger(struct MHD_Connection *handle)
{
	connection_of(handle)->lingers = true;
}

bool
connection_client_has_left(struct MHD_Connection *handle)
{
	struct pollfd socket = {connection_of(handle)->socket, POLLRDHUP};

	return poll(&socket, 1, 0) > 0;
}

/* Throw away what has come.  Return whether more may. */
static bool
drain(int socket)
{
	static char ignored[64 * 1024];

	for (int i = 0; i < LINGER_READS; i++)
	{
		ssize_t size = recv(socket, ignored, sizeof(ignored), MSG_DONTWAIT);

		if (size <= 0)
			return size < 0 && (errno == EAGAIN || errno == EINTR);
	}
	return true;
}

TimestampTz
connections_advance(void)
{
	static TimestampTz sweep_at = 0;
	TimestampTz now = GetCurrentTimestamp();
	TimestampTz next = DT_NOEND;
	dlist_mutable_iter iterator;

	for (int i = lingering_count - 1; i >= 0; i--)
		if (!drain(lingering[i].socket) || now >= lingering[i].deadline)
		{
			close(lingering[i].socket);
			lingering[i] = lingering[--lingering_count];
		}

	if (now >= sweep_at)
	{
		sweep_at = from_now(SWEEP_MS);
		dlist_foreach_modify (iterator, &connections)
		{
			Connection *connection =
				dlist_container(Connection, node, iterator.cur);

			if (is_overdue(connection, now))
				cut_off(connection);
		}
	}
	if (!dlist_is_empty(&connections))
		next = sweep_at;
	return lingering_count > 0 ? from_now(LINGER_POLL_MS) : next;
}
