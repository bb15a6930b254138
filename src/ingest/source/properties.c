/*
 * properties.c
 *	  The librdkafka properties that users may set.
 *
 * Others load libraries, run commands or touch files, some as soon as they are
 * set, or would break exactly-once delivery.  So none reaches librdkafka before
 * it has passed this list, which holds whether or not the library is built in.
 */
#include "postgres.h"

#include "catalog/pg_authid_d.h"
#include "commands/defrem.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "utils/acl.h"

#include "ingest/source/properties.h"
#include "store/catalog/settings.h"

static const char *const allowed[] = {"broker.address.family",
									  "check.crcs",
									  "client.id",
									  "client.rack",
									  "enable.ssl.certificate.verification",
									  "fetch.max.bytes",
									  "fetch.min.bytes",
									  "fetch.wait.max.ms",
									  "isolation.level",
									  "max.partition.fetch.bytes",
									  "queued.max.messages.kbytes",
									  "queued.min.messages",
									  "receive.message.max.bytes",
									  "sasl.mechanism",
									  "sasl.mechanisms",
									  "security.protocol",
									  "socket.keepalive.enable",
									  "socket.receive.buffer.bytes",
									  "ssl.ca.location",
									  "ssl.ca.pem",
									  "ssl.certificate.location",
									  "ssl.certificate.pem",
									  "ssl.cipher.suites",
									  "ssl.crl.location",
									  "ssl.endpoint.identification.algorithm",
									  "ssl.key.location"};

static bool
is_credential(const char *name)
{
	return strstr(name, "password") || strstr(name, "secret") ||
		   strstr(name, "username") || strstr(name, "jaas") ||
		   strcmp(name, "ssl.key.pem") == 0;
}

static void
check_allowed(const char *name)
{
	StringInfoData choices;

	for (size_t i = 0; i < lengthof(allowed); i++)
		if (strcmp(name, allowed[i]) == 0)
			return;
	if (is_credential(name))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("\"" SETTINGS_KAFKA_PREFIX "%s\" is not allowed here", name),
			errhint("Credentials belong in a user mapping of a foreign "
					"server."));
	initStringInfo(&choices);
	for (size_t i = 0; i < lengthof(allowed); i++)
		appendStringInfo(&choices, "%s%s", i > 0 ? ", " : "", allowed[i]);
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("Kafka property \"%s\" is not allowed", name),
			errhint("Valid properties are: %s.", choices.data));
}

/* GSSAPI runs kinit through a shell, and OAUTHBEARER fetches tokens. */
static void
check_mechanism(const char *mechanism)
{
	if (pg_strcasecmp(mechanism, "PLAIN") != 0 &&
		pg_strcasecmp(mechanism, "SCRAM-SHA-256") != 0 &&
		pg_strcasecmp(mechanism, "SCRAM-SHA-512") != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("SASL mechanism \"%s\" is not allowed", mechanism),
				errhint("Valid mechanisms are: PLAIN, SCRAM-SHA-256, "
						"SCRAM-SHA-512."));
}

void
properties_check(List *properties, Oid role)
{
	ListCell *cell;

	foreach (cell, properties)
	{
		DefElem *property = lfirst(cell);

		check_allowed(property->defname);
		if (strstr(property->defname, "sasl.mechanism") != NULL)
			check_mechanism(defGetString(property));
		if (strstr(property->defname, ".location") != NULL &&
			!has_privs_of_role(role, ROLE_PG_READ_SERVER_FILES))
			ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
					errmsg("permission denied for Kafka property \"%s\"",
						   property->defname),
					errdetail("It reads a file, and role \"%s\" lacks the "
							  "privileges of pg_read_server_files.",
							  GetUserNameFromId(role, false)));
	}
}
