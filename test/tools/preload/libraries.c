/*
 * libraries.c
 *	  For LD_PRELOAD: a resolver that hangs or fails, and an old librdkafka.
 *
 * Each is switched on by a file in the folder that MOCK_SWITCHES names:
 *
 *	hang	looking up localhost waits for as long as the file is there
 *	fail	localhost is unknown
 *	old		librdkafka says that it is version 1.9.2
 */
#include <dlfcn.h>
#include <netdb.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <librdkafka/rdkafka.h>

static bool
is_on(const char *name)
{
	char path[1024];

	snprintf(path, sizeof(path), "%s/%s", getenv("MOCK_SWITCHES"), name);
	return access(path, F_OK) == 0;
}

int
getaddrinfo(const char *name, const char *service, const struct addrinfo *req,
			struct addrinfo **pai)
{
	__typeof__(getaddrinfo) *real = dlsym(RTLD_NEXT, "getaddrinfo");

	if (name != NULL && strcmp(name, "localhost") == 0)
	{
		while (is_on("hang"))
			usleep(20000);
		if (is_on("fail"))
			return EAI_NONAME;
	}
	return real(name, service, req, pai);
}

int
rd_kafka_version(void)
{
	return is_on("old") ? 0x010902ff : RD_KAFKA_VERSION;
}
