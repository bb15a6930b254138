/*
 * lookup.c
 *	  Finding a host's address without blocking.
 *
 * getaddrinfo cannot be interrupted, and takes as long as the name servers
 * like. So it runs in a thread that calls nothing of PostgreSQL's, gets no
 * signals and shares no memory with the backend, which therefore never has to
 * wait for it.
 */
#include "postgres.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "ingest/source/redis/lookup.h"
#include "ingest/source/thread.h"

/* This comes from malloc, and is the thread's to free. */
typedef struct Request
{
	int descriptor;
	char name[FLEXIBLE_ARRAY_MEMBER];
} Request;

/* Redis listens on IPv4 more often than on IPv6, and hiredis prefers it too. */
static const struct addrinfo *
choose(const struct addrinfo *all)
{
	for (const struct addrinfo *one = all; one != NULL; one = one->ai_next)
		if (one->ai_family == AF_INET)
			return one;
	return all;
}

static void *
run_thread(void *argument)
{
	Request *request = argument;
	struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
	struct addrinfo *all;
	Lookup result = {0};

	result.error = getaddrinfo(request->name, NULL, &hints, &all);
	if (result.error == 0)
	{
		const struct addrinfo *chosen = choose(all);

		result.error =
			getnameinfo(chosen->ai_addr, chosen->ai_addrlen, result.address,
						sizeof(result.address), NULL, 0, NI_NUMERICHOST);
		freeaddrinfo(all);
	}

	/* This fails if the lookup was abandoned. */
	(void) send(request->descriptor, &result, sizeof(result), 0);
	close(request->descriptor);
	free(request);
	return NULL;
}

/* Return 0 or an errno. */
static int
start_thread(const char *name, int descriptor)
{
	size_t size = strlen(name) + 1;
	Request *request = malloc(sizeof(Request) + size);
	int error;

	if (request == NULL)
		return ENOMEM;
	request->descriptor = descriptor;
	memcpy(request->name, name, size);
	error = thread_start(run_thread, request);
	if (error)
		free(request);
	return error;
}

int
lookup_begin(const char *name)
{
	int ends[2];
	int error;

	if (socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) != 0)
		return -1;
	for (int i = 0; i < 2; i++)
		(void) fcntl(ends[i], F_SETFD, FD_CLOEXEC);
	error = start_thread(name, ends[1]);
	if (error == 0)
		return ends[0];
	close(ends[0]);
	close(ends[1]);
	errno = error;
	return -1;
}

bool
lookup_take(int descriptor, Lookup *result)
{
	return recv(descriptor, result, sizeof(Lookup), MSG_DONTWAIT) ==
		   sizeof(Lookup);
}

bool
lookup_is_needless(const char *name)
{
	struct in6_addr address;

	return inet_pton(AF_INET, name, &address) == 1 ||
		   inet_pton(AF_INET6, name, &address) == 1;
}
