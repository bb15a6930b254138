/*
 * address.c
 *	  What a stream's source names: a broker, a topic or key, and credentials.
 *
 * A foreign server of our wrapper has the option "url", without a path, and may
 * have Kafka properties, which override a stream's.  Its user mappings hold the
 * credentials.  Rights are checked whenever the address is used, so a stream's
 * new owner inherits none.
 */
#include "postgres.h"

#include "foreign/foreign.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/inval.h"
#include "utils/syscache.h"
#include "utils/varlena.h"

#include "glue/compat.h"
#include "ingest/source/address.h"
#include "ingest/source/properties.h"
#include "ingest/source/server_options.h"

/* Counts changes to servers, user mappings and roles; 0 until we listen. */
static uint64 changes;

void
keep_statement_secret(void *unused)
{
	errhidestmt(true);
	errhidecontext(true);
}

/* The foreign server that a source names, or NULL if it is a URL. */
static char *
server_name(const char *source)
{
	size_t size = strcspn(source, "/");
	List *names;

	if (source[size] == '\0')
		url_refuse("It names no broker with a topic or key.");
	if (size > 0 && source[size - 1] == ':')
		return NULL;
	if (strcspn(source, ":@") < size ||
		!SplitIdentifierString(pnstrdup(source, size), '/', &names) ||
		list_length(names) != 1)
		url_refuse("It begins with neither a scheme nor a server's name.");
	return linitial(names);
}

static ForeignServer *
find_server(const char *name)
{
	ForeignServer *server = GetForeignServerByName(name, true);

	if (server == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("server \"%s\" does not exist", name),
				errhint("A source is inbox, a kafka:// or redis:// URL, or a "
						"foreign server followed by /topic or /key."));
	if (strcmp(GetForeignDataWrapper(server->fdwid)->fdwname, "counter_rate") !=
			0 ||
		server_option(server->options, "url") == NULL)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("server \"%s\" is not a broker", server->servername),
				errhint("It needs the foreign-data wrapper counter_rate, and "
						"the option url."));
	return server;
}

Address *
address_locate(const char *source)
{
	Address *address = palloc0(sizeof(Address));
	const char *name = server_name(source);

	if (name == NULL)
		address->url = url_parse(source);
	else
	{
		ForeignServer *server = find_server(name);

		address->server = server->serverid;
		address->url = server_url(server_option(server->options, "url"));
		address->url.path = pstrdup(strchr(source, '/') + 1);
	}
	if (address->url.path[0] == '\0')
		url_refuse("The topic or key is missing.");
	return address;
}

Url
address_recall(const char *source)
{
	const char *name = server_name(source);

	if (name != NULL && GetForeignServerByName(name, true) == NULL)
		return (Url){.path = strchr(source, '/') + 1};
	return address_locate(source)->url;
}

/* The role's user mapping, or else the public one, or else nothing. */
static List *
mapping_options(Oid role, Oid server)
{
	if (SearchSysCacheExists2(USERMAPPINGUSERSERVER, ObjectIdGetDatum(role),
							  ObjectIdGetDatum(server)) ||
		SearchSysCacheExists2(USERMAPPINGUSERSERVER,
							  ObjectIdGetDatum(InvalidOid),
							  ObjectIdGetDatum(server)))
		return GetUserMapping(role, server)->options;
	return NIL;
}

static void
apply_server(Address *address, Oid owner)
{
	ForeignServer *server = GetForeignServer(address->server);
	List *credentials;

	if (compat_server_aclcheck(server->serverid, owner, ACL_USAGE) !=
		ACLCHECK_OK)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied for foreign server %s",
					   server->servername),
				errdetail("The stream's owner, \"%s\", needs USAGE on it.",
						  GetUserNameFromId(owner, false)));
	credentials = mapping_options(owner, server->serverid);
	address->user = server_option(credentials, "user");
	address->password = server_option(credentials, "password");
	address->properties = list_concat(address->properties,
									  server_kafka_properties(server->options));
	address->properties =
		list_concat(address->properties, server_kafka_properties(credentials));
}

static void
count_change(Datum unused, int cache, uint32 hash)
{
	changes++;
}

static void
listen_for_changes(void)
{
	static const int caches[] = {FOREIGNSERVEROID, USERMAPPINGOID, AUTHOID,
								 AUTHMEMROLEMEM};

	if (changes > 0)
		return;
	for (size_t i = 0; i < lengthof(caches); i++)
		CacheRegisterSyscacheCallback(caches[i], count_change, (Datum) 0);
	changes++;
}

Address *
address_for_owner(const Stream *stream)
{
	Address *address;
	uint64 seen;

	listen_for_changes();
	seen = changes;
	address = address_locate(stream->source);
	address->changes_seen = seen;
	address->stream.source = pstrdup(stream->source);
	address->stream.owner = stream->owner;
	address->stream.settings.kafka = copyObject(stream->settings.kafka);

	properties_check(stream->settings.kafka, stream->owner);
	address->properties = copyObject(stream->settings.kafka);
	if (OidIsValid(address->server))
		apply_server(address, stream->owner);
	return address;
}

static bool
same_text(const char *a, const char *b)
{
	return a == NULL || b == NULL ? a == b : strcmp(a, b) == 0;
}

void
address_recheck(Address *address)
{
	const Address *now;

	if (likely(address->changes_seen == changes))
		return;
	now = address_for_owner(&address->stream);
	if (!same_text(address->url.scheme, now->url.scheme) ||
		!same_text(url_hosts(&address->url, 0), url_hosts(&now->url, 0)) ||
		address->url.database != now->url.database ||
		!same_text(address->user, now->user) ||
		!same_text(address->password, now->password) ||
		!equal(address->properties, now->properties))
		ereport(ERROR, errcode(ERRCODE_CONNECTION_EXCEPTION),
				errmsg("reconnecting, as the foreign server or user mapping "
					   "has changed"));
	address->changes_seen = now->changes_seen;
}
