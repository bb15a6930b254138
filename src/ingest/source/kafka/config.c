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

/* The first versions of librdkafka with a property, and with a mend. */
#define HAS_QUEUE_BACKOFF 0x020200ff
#define HAS_SCRAM_FOR_KAFKA_4 0x020601ff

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

	/* The certificate must be that of the host. */
	{"ssl.endpoint.identification.algorithm", "https"},

	/* Surveys queue behind a fetch that is waiting for messages. */
	{"fetch.wait.max.ms", "100"},
	{"fetch.error.backoff.ms", "100"},
	{"fetch.max.bytes", "4194304"},
	{"queued.min.messages", CppAsString2(PREFETCH_MESSAGES)},
	{"queued.max.messages.kbytes", CppAsString2(PREFETCH_KILOBYTES)},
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

/* The library that is loaded need not be the one that we were built with. */
static rd_kafka_conf_t *
new_config(void)
{
	rd_kafka_conf_t *config;

	if (rd_kafka_version() < KAFKA_OLDEST_LIBRARY)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("the Kafka source needs librdkafka 2.0 or later"),
			errdetail(
				"The server has loaded version %s, which can lose messages.",
				rd_kafka_version_str()),
			errhint("Install a newer one, and restart the server."));
	config = rd_kafka_conf_new();
	for (size_t i = 0; i < lengthof(presets); i++)
		set(config, presets[i][0], presets[i][1]);
	if (rd_kafka_version() >= HAS_QUEUE_BACKOFF)
		set(config, "fetch.queue.backoff.ms", "10");
	return config;
}

/* All but the brokers. */
static rd_kafka_conf_t *
make_config(const Address *address)
{
	rd_kafka_conf_t *config = new_config();
	ListCell *cell;

	foreach (cell, address->properties)
	{
		DefElem *property = lfirst(cell);
		char *value = defGetString(property);

		/* The one choice that librdkafka takes only in upper case. */
		if (strstr(property->defname, "sasl.mechanism") != NULL)
			value = asc_toupper(value, strlen(value));
		set(config, property->defname, value);
	}
	set(config, "sasl.username", address->user);
	set(config, "sasl.password", address->password);

	/* Logs would be written from the library's threads, at every retry. */
	rd_kafka_conf_set_log_cb(config, NULL);
	rd_kafka_conf_set_events(config, RD_KAFKA_EVENT_ERROR);
	return config;
}

/*
 * librdkafka compares properties with each other only when it makes a client,
 * so make one that knows no broker.  It leaves security out, as a missing file
 * or user mapping can be mended without changing the stream.
 */
static void
check_combination(const Address *address)
{
	rd_kafka_conf_t *config = make_config(address);
	char reason[512];
	rd_kafka_t *handle;

	set(config, "security.protocol", "plaintext");
	handle = rd_kafka_new(RD_KAFKA_CONSUMER, config, reason, sizeof(reason));
	if (handle == NULL)
	{
		rd_kafka_conf_destroy(config);
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("invalid combination of Kafka properties"),
			errdetail("%s", reason),
			errhint(
				"kafka.fetch.max.bytes must be at least 1000000, and "
				"kafka.receive.message.max.bytes, if set, at least 512 more."));
	}
	rd_kafka_destroy(handle);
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
	check_combination(address);
}

rd_kafka_t *
kafka_config_connect(const Address *address)
{
	const char *hosts = url_hosts(&address->url, KAFKA_DEFAULT_PORT);
	rd_kafka_conf_t *config = make_config(address);
	char reason[512];
	rd_kafka_t *handle;

	set(config, "bootstrap.servers", hosts);
	handle = rd_kafka_new(RD_KAFKA_CONSUMER, config, reason, sizeof(reason));
	if (handle == NULL)
	{
		rd_kafka_conf_destroy(config);
		ereport(ERROR, errcode(ERRCODE_CONFIG_FILE_ERROR),
				errmsg("could not set up a Kafka client: %s", reason));
	}
	return handle;
}

/* Older versions repeat their nonce, which newer brokers refuse. */
int
kafka_config_login_hint(rd_kafka_t *handle)
{
	char mechanism[32] = "";
	size_t size = sizeof(mechanism);

	rd_kafka_conf_get(rd_kafka_conf(handle), "sasl.mechanisms", mechanism,
					  &size);
	if (rd_kafka_version() >= HAS_SCRAM_FOR_KAFKA_4 ||
		strncmp(mechanism, "SCRAM", strlen("SCRAM")) != 0)
		return 0;
	return errhint("Logging in to Kafka 4 by SCRAM needs librdkafka 2.6.1 or "
				   "later, and the server has loaded version %s.",
				   rd_kafka_version_str());
}
