/*
 * validator.c
 *	  The wrapper's validator, which checks servers and user mappings.
 */
#include "postgres.h"

#include "access/reloptions.h"
#include "catalog/pg_foreign_server_d.h"
#include "catalog/pg_user_mapping_d.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "nodes/parsenodes.h"

#include "ingest/source/address.h"
#include "ingest/source/properties.h"
#include "ingest/source/server_options.h"
#include "ingest/source/source.h"

PG_FUNCTION_INFO_V1(counter_rate_wrapper_validator);

static void
refuse_option(const DefElem *option, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
			errmsg("invalid option \"%s\"", option->defname),
			errhint("%s", hint));
}

static void
validate_server(List *options)
{
	const char *text = server_option(options, "url");
	ListCell *cell;

	if (options != NIL && !superuser())
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must be superuser to set the options of a broker"));
	foreach (cell, options)
	{
		const DefElem *option = lfirst(cell);

		if (strcmp(option->defname, "url") != 0 &&
			settings_kafka_property(option->defname) == NULL)
			refuse_option(option,
						  "Valid options of a server are: url, kafka.*. "
						  "Credentials belong in a user mapping.");
	}
	properties_check(server_kafka_properties(options), GetUserId());
	if (text != NULL)
	{
		Url url = server_url(text);

		source_check_scheme(url.scheme);
		if (url.path[0] != '\0')
			ereport(
				ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a server's URL must not name a topic or key"),
				errhint("Give it in the stream's source, as server/topic. "
						"For a Redis database, end the URL in ?db=number."));
	}
}

static void
validate_mapping(List *options)
{
	ListCell *cell;

	foreach (cell, options)
	{
		const DefElem *option = lfirst(cell);

		if (strcmp(option->defname, "user") != 0 &&
			strcmp(option->defname, "password") != 0 &&
			strcmp(option->defname, "kafka.ssl.key.pem") != 0 &&
			strcmp(option->defname, "kafka.ssl.key.password") != 0)
			refuse_option(
				option, "Valid options of a user mapping are: user, password, "
						"kafka.ssl.key.pem, kafka.ssl.key.password.");
	}
}

Datum
counter_rate_wrapper_validator(PG_FUNCTION_ARGS)
{
	ErrorContextCallback secrecy = {error_context_stack, keep_statement_secret};
	List *options = untransformRelOptions(PG_GETARG_DATUM(0));

	error_context_stack = &secrecy;
	if (PG_GETARG_OID(1) == ForeignServerRelationId)
		validate_server(options);
	else if (PG_GETARG_OID(1) == UserMappingRelationId)
		validate_mapping(options);
	else if (options != NIL)
		refuse_option(linitial(options),
					  "Only servers and user mappings have options. Use "
					  "counter_rate.alter_stream to change a stream.");
	error_context_stack = secrecy.previous;
	PG_RETURN_VOID();
}
