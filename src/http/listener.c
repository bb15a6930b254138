/*
 * listener.c
 *	  The worker that serves HTTP for the streams of all databases.
 *
 * It is connected to no database, and never waits but for its sockets and its
 * latch.  The library runs on this loop, without threads.  An error ends the
 * process, and the server starts another.
 */
#include "postgres.h"

#include <netdb.h>
#include <sys/resource.h>
#include <unistd.h>

#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/interrupt.h"
#include "storage/fd.h"
#include "storage/ipc.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "glue/compat.h"
#include "http/connection.h"
#include "http/parameters.h"
#include "http/pool.h"
#include "http/request.h"
#include "http/tls.h"
#include "ingest/write_queue.h"

/* For a connection's headers, and the parts of its body on their way. */
#define CONNECTION_BYTES ((size_t) 64 * 1024)

#define RETRY_MS 1000
#define LONGEST_WAIT_MS (60 * 1000)

PGDLLEXPORT void counter_rate_listener_main(Datum arg);

/* Return whether the configuration was read again. */
static bool
serve_signals(void)
{
	CHECK_FOR_INTERRUPTS();
	if (!ConfigReloadPending)
		return false;
	ConfigReloadPending = false;
	ProcessConfigFile(PGC_SIGHUP);
	return true;
}

static int
bind_socket(const struct addrinfo *address)
{
	int on = 1;
	int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK, 0);
	int cause;

	if (fd < 0 ||
		(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) == 0 &&
		 bind(fd, address->ai_addr, address->ai_addrlen) == 0 &&
		 listen(fd, SOMAXCONN) == 0))
		return fd;
	cause = errno;
	close(fd);
	errno = cause;
	return -1;
}

/*
 * Return the socket, or -1.  Of a name's addresses, one of IPv4 is preferred.
 */
static int
open_socket(const ListenAddress *address, int log_level)
{
	struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
	struct addrinfo *all;
	const struct addrinfo *chosen;
	int error = getaddrinfo(address->host, address->port, &hints, &all);
	const char *cause = gai_strerror(error);
	int fd = -1;

	if (error == 0)
	{
		chosen = all;
		while (chosen->ai_family != AF_INET && chosen->ai_next)
			chosen = chosen->ai_next;
		fd = bind_socket(chosen);
		cause = strerror(errno);
		freeaddrinfo(all);
	}
	if (fd < 0)
		ereport(log_level, errcode(ERRCODE_SYSTEM_ERROR),
				errmsg("counter_rate could not listen on %s: %s", listen_url,
					   cause));
	return fd;
}

/* Try until it works, and say why not at first and after each reload. */
static int
await_socket(const ListenAddress *address)
{
	bool has_key = !address->tls;
	bool is_news = true;

	while (!ShutdownRequestPending)
	{
		int fd;

		if (address->tls && is_news)
			has_key = tls_load();
		fd = has_key ? open_socket(address, is_news ? WARNING : DEBUG1) : -1;
		if (fd >= 0)
			return fd;
		(void) WaitLatch(MyLatch,
						 WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
						 RETRY_MS, PG_WAIT_EXTENSION);
		ResetLatch(MyLatch);
		is_news = serve_signals();
	}
	proc_exit(1);
}

/* The usual soft limit of 1024 leaves few descriptors for connections. */
static void
raise_file_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
		return;
	limit.rlim_cur = limit.rlim_max;
	(void) setrlimit(RLIMIT_NOFILE, &limit);
}

static struct MHD_Daemon *
start_daemon(int fd, bool tls)
{
	struct MHD_OptionItem tls_options[] = {
		{MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_PRIORITIES},
		{MHD_OPTION_HTTPS_CERT_CALLBACK2, 0, (void *) tls_retrieve},
		{MHD_OPTION_END}};
	struct MHD_OptionItem options[] = {
		{MHD_OPTION_LISTEN_SOCKET, fd},
		{MHD_OPTION_CONNECTION_LIMIT, listen_connections + SURPLUS_CONNECTIONS},
		{MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BYTES},
		{MHD_OPTION_NOTIFY_CONNECTION, (intptr_t) connection_notify},
		{MHD_OPTION_URI_LOG_CALLBACK, (intptr_t) request_open},
		{MHD_OPTION_NOTIFY_COMPLETED, (intptr_t) request_close},
		{tls ? MHD_OPTION_ARRAY : MHD_OPTION_END, 0, tls_options},
		{MHD_OPTION_END}};
	struct MHD_Daemon *daemon = MHD_start_daemon(
		MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (tls ? MHD_USE_TLS : 0), 0,
		NULL, NULL, request_step, NULL, MHD_OPTION_ARRAY, options,
		MHD_OPTION_END);

	if (daemon == NULL)
		ereport(ERROR, errcode(ERRCODE_SYSTEM_ERROR),
				errmsg("libmicrohttpd could not serve %s", listen_url));
	return daemon;
}

static WaitEventSet *
make_wait_set(struct MHD_Daemon *daemon)
{
	WaitEventSet *events = compat_lasting_wait_event_set(3);

	AddWaitEventToSet(events, WL_LATCH_SET, PGINVALID_SOCKET, MyLatch, NULL);
	AddWaitEventToSet(events, WL_EXIT_ON_PM_DEATH, PGINVALID_SOCKET, NULL,
					  NULL);
	AddWaitEventToSet(
		events, WL_SOCKET_READABLE,
		MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, NULL,
		NULL);
	return events;
}

/* Do all that can be done now.  Return how many milliseconds may pass. */
static long
advance(struct MHD_Daemon *daemon)
{
	MHD_UNSIGNED_LONG_LONG timeout = LONGEST_WAIT_MS;
	TimestampTz times[3];

	MHD_run(daemon);
	times[0] = pool_advance();
	times[1] = requests_advance();
	times[2] = connections_advance();

	(void) MHD_get_timeout(daemon, &timeout);
	for (size_t i = 0; i < lengthof(times); i++)
		if (times[i] != DT_NOEND)
		{
			unsigned long left = TimestampDifferenceMilliseconds(
				GetCurrentTimestamp(), times[i]);

			timeout = Min(timeout, left);
		}
	return (long) Min(timeout, LONGEST_WAIT_MS);
}

void
counter_rate_listener_main(Datum arg)
{
	MemoryContext pass = AllocSetContextCreate(
		TopMemoryContext, "counter_rate listener", ALLOCSET_DEFAULT_SIZES);
	ListenAddress address;
	struct MHD_Daemon *daemon;
	WaitEventSet *events;

	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	pqsignal(SIGTERM, SignalHandlerForShutdownRequest);
	BackgroundWorkerUnblockSignals();
	BackgroundWorkerInitializeConnection(NULL, NULL, 0);
	write_queue_attach();
	raise_file_limit();

	(void) listen_address_parse(listen_url, &address);
	daemon = start_daemon(await_socket(&address), address.tls);
	events = make_wait_set(daemon);
	ereport(LOG, errmsg("counter_rate is listening on %s", listen_url));

	MemoryContextSwitchTo(pass);
	while (!ShutdownRequestPending)
	{
		WaitEvent event;

		if (serve_signals() && address.tls)
			(void) tls_load();
		if (WaitEventSetWait(events, advance(daemon), &event, 1,
							 PG_WAIT_EXTENSION) > 0 &&
			event.events == WL_LATCH_SET)
			ResetLatch(MyLatch);
		MemoryContextReset(pass);
	}

	/* One round to refuse those that wait, and two to tell them. */
	requests_stop();
	for (int round = 0; round < 3; round++)
		(void) advance(daemon);
	proc_exit(1);
}
