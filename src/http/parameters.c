/*
 * parameters.c
 *	  The listener's parameters, which a build without it knows too.
 */
#include "postgres.h"

#include <limits.h>

#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "utils/guc.h"

#include "glue/text.h"
#include "http/parameters.h"
#include "ingest/write_queue.h"

#define DEFAULT_PORT "9201"

#ifdef WITH_HTTP
#define IS_BUILT true
#else
#define IS_BUILT false
#endif

char *listen_url;
int listen_connections = 500;
int listen_timeout = 30000;
int queue_timeout = 5000;
int max_readers = 2;

static bool
skip(const char **next, const char *word)
{
	if (pg_strncasecmp(*next, word, strlen(word)) != 0)
		return false;
	*next += strlen(word);
	return true;
}

/* Copy the next "length" bytes, if there are some and they fit. */
static bool
take(const char **next, size_t length, char *into, size_t size)
{
	if (length == 0 || length >= size)
		return false;
	strlcpy(into, *next, length + 1);
	*next += length;
	return true;
}

bool
listen_address_parse(const char *url, ListenAddress *address)
{
	const char *next = text_trimmed(url, strlen(url));
	bool bracket;
	long port;

	*address =
		(ListenAddress){.tls = skip(&next, "https://"), .port = DEFAULT_PORT};
	if (!address->tls && !skip(&next, "http://"))
		return false;
	bracket = skip(&next, "[");
	if (!take(&next, strcspn(next, bracket ? "]" : ":/?@, "), address->host,
			  sizeof(address->host)) ||
		(bracket && !skip(&next, "]")))
		return false;
	if (skip(&next, ":") && !take(&next, strspn(next, "0123456789"),
								  address->port, sizeof(address->port)))
		return false;
	(void) skip(&next, "/");
	port = strtol(address->port, NULL, 10);
	return *next == '\0' && port >= 1 && port <= PG_UINT16_MAX;
}

static bool
check_url(char **url, void **extra, GucSource source)
{
	ListenAddress address;

	GUC_check_errhint("Write it as http://host:port or https://host:port.");
	return (*url)[0] == '\0' || listen_address_parse(*url, &address);
}

static void
define_parameters(void)
{
	DefineCustomStringVariable("counter_rate.listen",
							   "Sets the URL at which streams are served.",
							   "If it is empty, nothing listens.", &listen_url,
							   "", PGC_POSTMASTER, 0, check_url, NULL, NULL);
	DefineCustomIntVariable(
		"counter_rate.listen_connections",
		"Sets the maximum number of connections to the listener.", NULL,
		&listen_connections, 500, 1, 100000, PGC_POSTMASTER, 0, NULL, NULL,
		NULL);
	DefineCustomIntVariable(
		"counter_rate.listen_timeout",
		"Sets how long a client of the listener may take.",
		"It applies to the headers, to the body, and to each part of an answer.",
		&listen_timeout, 30000, 100, INT_MAX, PGC_SIGHUP, GUC_UNIT_MS, NULL,
		NULL, NULL);
	DefineCustomIntVariable(
		"counter_rate.queue_timeout",
		"Sets how long a request to the listener may wait for a worker.",
		"It is then answered with 503.", &queue_timeout, 5000, 100, INT_MAX,
		PGC_SIGHUP, GUC_UNIT_MS, NULL, NULL, NULL);
	DefineCustomIntVariable(
		"counter_rate.max_readers",
		"Sets the maximum number of remote reads that run at once.",
		"Each takes a worker slot.", &max_readers, 2, 1, 1024, PGC_SIGHUP, 0,
		NULL, NULL, NULL);
}

void
listener_install(void)
{
	/* It starts on a standby too, which serves remote read. */
	BackgroundWorker worker = {
		.bgw_name = "counter_rate listener",
		.bgw_type = "counter_rate listener",
		.bgw_flags =
			BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
		.bgw_start_time = BgWorkerStart_ConsistentState,
		.bgw_restart_time = 1,
		.bgw_library_name = "counter_rate",
		.bgw_function_name = "counter_rate_listener_main"};

	if (!process_shared_preload_libraries_in_progress)
		return;
	define_parameters();
	if (listen_url[0] == '\0' || IsBinaryUpgrade)
		return;
	if (!IS_BUILT)
	{
		ereport(WARNING, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("counter_rate was built without the listener"),
				errhint("Install the packages libmicrohttpd-dev, libsnappy-dev "
						"and zlib1g-dev, then build and install counter_rate "
						"again."));
		return;
	}
	write_queue_install();
	RegisterBackgroundWorker(&worker);
}
