/*
 * source.c
 *	  The list of sources, and what holds for all of them.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "ingest/source/address.h"
#include "ingest/source/kafka/kafka.h"
#include "ingest/source/properties.h"
#include "ingest/source/redis/redis.h"
#include "ingest/source/source.h"

typedef struct Broker
{
	const char *scheme;
	const char *package;
	const SourceType *type; /* NULL if the build lacks its library */
} Broker;

static const Broker brokers[] = {
	{"kafka", "librdkafka-dev (2.0 or later)",
#ifdef WITH_KAFKA
	 &kafka_source
#endif
	},
	{"redis", "libhiredis-dev",
#ifdef WITH_REDIS
	 &redis_source
#endif
	},
};

static const Broker *
find_broker(const char *scheme)
{
	for (size_t i = 0; i < lengthof(brokers); i++)
		if (strcmp(scheme, brokers[i].scheme) == 0)
			return &brokers[i];
	url_refuse("A URL begins with kafka:// or redis://.");
}

void
source_check_scheme(const char *scheme)
{
	(void) find_broker(scheme);
}

static bool
is_inbox(const Stream *stream)
{
	return strcmp(stream->source, inbox_source.name) == 0;
}

const SourceType *
source_type(const Stream *stream)
{
	const Broker *broker;

	if (is_inbox(stream))
		return &inbox_source;
	broker = find_broker(address_locate(stream->source)->url.scheme);
	if (broker->type == NULL)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("counter_rate was built without the %s source",
					   broker->scheme),
				errhint("Install the package %s, then build and install "
						"counter_rate again.",
						broker->package));
	return broker->type;
}

static void
refuse_setting(const char *key, const SourceType *type)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("setting \"%s\" does not apply to the %s source", key,
				   type->name),
			errhint("Leave it out or, in alter_stream, set it to null."));
}

void
source_check(const Stream *stream, const Stream *before)
{
	const StreamSettings *settings = &stream->settings;
	const SourceType *type;

	if (!is_inbox(stream) &&
		(before == NULL || strcmp(stream->source, before->source) != 0) &&
		!OidIsValid(address_locate(stream->source)->server) && !superuser())
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must be superuser to give a URL as the source"),
				errhint("Give it as server/topic or server/key, with a foreign "
						"server on which you have USAGE."));
	properties_check(settings->kafka, stream->owner);

	type = source_type(stream);
	if (settings->kafka != NIL && strcmp(type->name, "kafka") != 0)
		refuse_setting(SETTINGS_KAFKA_PREFIX "*", type);
	if (settings->redis_labels != NIL && strcmp(type->name, "redis") != 0)
		refuse_setting("redis.labels", type);
	if (settings->partitions != NIL && type->max_consumers == 1)
		refuse_setting("partitions", type);
	if (settings->consumers > type->max_consumers)
		refuse_setting("consumers", type);
	if (type->check != NULL)
		type->check(stream);
}

bool
source_keeps_positions(const Stream *before, const Stream *after)
{
	Url old;
	Url new;

	if (is_inbox(before) || is_inbox(after))
		return is_inbox(before) && is_inbox(after);
	old = address_recall(before->source);
	new = address_recall(after->source);

	/* With the server gone, the source will tell by its own checks. */
	return strcmp(old.path, new.path) == 0 &&
		   (old.scheme == NULL || new.scheme == NULL ||
			strcmp(old.scheme, new.scheme) == 0);
}
