/*
 * server_options.c
 *	  Reading the options of a foreign server or a user mapping.
 */
#include "postgres.h"

#include "commands/defrem.h"
#include "nodes/makefuncs.h"

#include "glue/text.h"
#include "ingest/source/server_options.h"
#include "store/catalog/settings.h"

char *
server_option(List *options, const char *name)
{
	ListCell *cell;

	foreach (cell, options)
		if (strcmp(((DefElem *) lfirst(cell))->defname, name) == 0)
			return defGetString(lfirst(cell));
	return NULL;
}

List *
server_kafka_properties(List *options)
{
	List *properties = NIL;
	ListCell *cell;

	foreach (cell, options)
	{
		const DefElem *option = lfirst(cell);
		const char *name = settings_kafka_property(option->defname);

		if (name != NULL)
			properties = lappend(properties,
								 makeDefElem(pstrdup(name), option->arg, -1));
	}
	return properties;
}

Url
server_url(const char *text)
{
	return url_parse(text_trimmed(text, strlen(text)));
}
