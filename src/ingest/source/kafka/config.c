/*
 * config.c
 *	  Setting librdkafka up for an address.
 */
#include "postgres.h"

#include "commands/defrem.h"
#include "utils/formatting.h"

#include "ingest/source/kafka/config.h"

#define TOPIC_MAX_BYTES 249
#define TOPIC_CHARACTERS \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

/* Those on the allow-list are only defaults. */
static const char *const presets[][2] = {
	{"client.id", "counter_rate"},

	/* Positions are ours, and nothing is skipped in silence. */
	{"enable.auto.commit", "false"},
	{"enable.auto.offset.store", "false"},
	{"auto.offset.reset", "error"},
	{"allow.auto.create.topics", "false"},
	{"isolation.level", "read_committed"},

	/* This is how a position gets past markers at the end of a partition. */
	{"enable.partition.eof", "true"},

	/* The library's default, GSSAPI, runs a command. */
	{"sasl.mechanisms", "PLAIN"},

	/* Versions before 2.0 would take any host's certificate. */
	{"ssl.endpoint.identification.algorithm", "https"},

	/* Surveys queue behind a fetch that is waiting for messages. */
	{"fetch.wait.max.ms", "100"},
	{"fetch.error.backoff.ms", "100"},
	{"fetch.max.bytes", "4194304"},
	{"queued.min.messages", CppAsString2(PREFETCH_MESSAGES)},
	{"queued.max.messages.kbytes", CppAsString2(PREFETCH_KILOBYTES)},
#if RD_KAFKA_VERSION >= 0x020200ff
	{"fetch.queue.backoff.ms", "10"},
#endif
};

/* librdkafka quotes a value only if it must be a number or one of a choice. */
static void
set(rd_kafka_conf_t *config, const char *name, const char *value)
{
	char reason[512];

	if (value == NULL || rd_kafka_conf_set(config, name, value, reason,
										   sizeof(reason)) == RD_KAFKA_CONF_OK)
		return;
	rd_kafka_conf_destroy(config);
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("invalid value for Kafka property \"%s\"", name),
			errdetail("%s", reason));
}

static rd_kafka_conf_t *
make_config(const Address *address)
{
	const char *hosts = url_hosts(&address->url, KAFKA_DEFAULT_PORT);
	rd_kafka_conf_t *config = rd_kafka_conf_new();
	ListCell *cell;

	for (size_t i = 0; i < lengthof(presets); i++)
		set(config, presets[i][0], presets[i][1]);
	foreach (cell, address->properties)
	{
		DefElem *property = lfirst(cell);
		char *value = defGetString(property);

		/* The one choice that librdkafka takes only in upper case. */
		if (strstr(property->defname, "sasl.mechanism") != NULL)
			value = asc_toupper(value, strlen(value));
		set(config, property->defname, value);
	}
	set(config, "bootstrap.servers", hosts);
	set(config, "sasl.username", address->user);
	set(config, "sasl.password", address->password);

	/* Logs would be written from the library's threads, at every retry. */
	rd_kafka_conf_set_log_cb(config, NULL);
	rd_kafka_conf_set_events(config, RD_KAFKA_EVENT_ERROR);
	return config;
}

void
kafka_config_check(const Address *address)
{
	const char *topic = address->url.path;

	if (address->url.database >= 0)
		url_refuse("Kafka has no databases.");
	if (strlen(topic) > TOPIC_MAX_BYTES ||
		topic[strspn(topic, TOPIC_CHARACTERS)] != '\0')
		url_refuse("A topic's name has up to 249 ASCII letters, digits, dots, "
				   "underscores and hyphens.");
	rd_kafka_conf_destroy(make_config(address));
}

rd_kafka_t *
kafka_config_connect(const Address *address)
{
	rd_kafka_conf_t *config = make_config(address);
	char reason[512];
	rd_kafka_t *handle =
		rd_kafka_new(RD_KAFKA_CONSUMER, config, reason, sizeof(reason));

	if (handle == NULL)
	{
		rd_kafka_conf_destroy(config);
		ereport(ERROR, errcode(ERRCODE_CONFIG_FILE_ERROR),
				errmsg("could not set up a Kafka client: %s", reason));
	}
	return handle;
}
