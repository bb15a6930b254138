/*
 * warnings.c
 *	  Warning of input that is no reject, but may show a wrong definition.
 */
#include "postgres.h"

#include "ingest/format/warnings.h"

/* Enough for each kind of message on a topic to have come by. */
#define WATCHED_MESSAGES 1000

#define NAMES_SHOWN 10

static WatchedNames
watch_names(List *mappings)
{
	int room = list_length(mappings);
	WatchedNames watched = {palloc(sizeof(char *) * room),
							palloc0(sizeof(bool) * room)};
	ListCell *cell;

	foreach (cell, mappings)
	{
		const Mapping *mapping = lfirst(cell);

		if (!mapping->pattern)
			watched.names[watched.count++] = pstrdup(mapping->name);
	}
	watched.unseen = watched.count;
	qsort(watched.names, watched.count, sizeof(char *), pg_qsort_strcmp);
	return watched;
}

void
warnings_init(Warnings *warnings, const Stream *stream)
{
	*warnings = (Warnings){.stream = pstrdup(stream->name),
						   .time_field = pstrdup(stream->time_field),
						   .messages_left = WATCHED_MESSAGES,
						   .counters = watch_names(stream->counters),
						   .gauges = watch_names(stream->gauges),
						   .labels = watch_names(stream->labels)};
}

void
warnings_no_time(Warnings *warnings)
{
	if (warnings->told_no_time)
		return;
	warnings->told_no_time = true;
	ereport(
		WARNING,
		errmsg("a document of stream \"%s\" has no time at \"%s\"",
			   warnings->stream, warnings->time_field),
		errdetail("Such samples get the time of their message."),
		errhint(
			"If documents have their time elsewhere, give its path as time_field."));
}

void
warnings_no_value(Warnings *warnings, const char *metric)
{
	warnings->told_no_value = true;
	ereport(WARNING,
			errmsg("a value of \"%s\" in stream \"%s\" is NaN or null", metric,
				   warnings->stream),
			errdetail("Such values are no samples, and are passed over."));
}

static void
see_name(WatchedNames *watched, const char *name)
{
	const char **found = bsearch(&name, watched->names, watched->count,
								 sizeof(char *), pg_qsort_strcmp);

	if (found && !watched->seen[found - watched->names])
	{
		watched->seen[found - watched->names] = true;
		watched->unseen--;
	}
}

void
warnings_watch_key(Warnings *warnings, Slice key)
{
	const char *value = key.data;
	const char *name;

	see_name(&warnings->counters, key.data);
	see_name(&warnings->gauges, key.data);
	while (warnings->labels.unseen > 0 && series_key_next(key, &name, &value))
		see_name(&warnings->labels, name);
	if (warnings->counters.unseen + warnings->gauges.unseen +
			warnings->labels.unseen ==
		0)
		warnings->messages_left = 0;
}

static void
warn_of_unseen(const Warnings *warnings, const WatchedNames *watched,
			   const char *argument)
{
	StringInfoData names;
	int unseen = 0;

	initStringInfo(&names);
	for (int i = 0; i < watched->count; i++)
		if (!watched->seen[i] && unseen++ < NAMES_SHOWN)
			appendStringInfo(&names, "%s\"%s\"", unseen > 1 ? ", " : "",
							 watched->names[i]);
	if (unseen > NAMES_SHOWN)
		appendStringInfo(&names, " and %d more", unseen - NAMES_SHOWN);
	if (unseen > 0)
		ereport(WARNING,
				errmsg("%s of stream \"%s\" matched nothing in %d messages: %s",
					   argument, warnings->stream, WATCHED_MESSAGES,
					   names.data),
				errhint("Compare their paths with a message."));
	pfree(names.data);
}

void
warnings_end_message(Warnings *warnings)
{
	if (--warnings->messages_left > 0)
		return;
	warn_of_unseen(warnings, &warnings->counters, "counters");
	warn_of_unseen(warnings, &warnings->gauges, "gauges");
	warn_of_unseen(warnings, &warnings->labels, "labels");
}
