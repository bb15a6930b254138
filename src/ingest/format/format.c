/*
 * format.c
 *	  The list of formats, and what is done for all of them.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"

#include "glue/value.h"
#include "ingest/format/format.h"
#include "ingest/format/influx.h"
#include "ingest/format/json.h"
#include "ingest/format/message_labels.h"
#include "ingest/format/otlp/otlp.h"
#include "ingest/format/prometheus.h"
#include "ingest/format/prometheus_json.h"
#include "ingest/format/record.h"
#include "ingest/format/remote_write/remote_write.h"
#include "ingest/format/telegraf.h"

static const Format *const formats[] = {
	&json_format,		  &telegraf_format,		   &influx_format,
	&prometheus_format,	  &prometheus_json_format,
#ifdef WITH_SNAPPY
	&remote_write_format,
#endif
	&otlp_format,
};

static const Format *
find_format(const char *name)
{
	StringInfoData choices;

	for (size_t i = 0; i < lengthof(formats); i++)
		if (pg_strcasecmp(name, formats[i]->name) == 0)
			return formats[i];

	if (pg_strcasecmp(name, "remote_write") == 0)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("this build lacks the format \"remote_write\""),
			errhint("Install libsnappy-dev, and build the extension again."));

	initStringInfo(&choices);
	for (size_t i = 0; i < lengthof(formats); i++)
		appendStringInfo(&choices, "%s%s", i > 0 ? ", " : "", formats[i]->name);
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("unknown format \"%s\"", name),
			errhint("Valid formats are: %s.", choices.data));
}

static int
compare_paths(const void *a, const void *b)
{
	return slice_compare(((const Utf8Mapping *) a)->path,
						 ((const Utf8Mapping *) b)->path);
}

static Utf8Mapping *
to_utf8_mappings(List *mappings, int *count)
{
	Utf8Mapping *converted =
		palloc(sizeof(Utf8Mapping) * list_length(mappings));
	ListCell *cell;

	*count = 0;
	foreach (cell, mappings)
	{
		const Mapping *mapping = lfirst(cell);

		converted[(*count)++] = (Utf8Mapping){slice_from_server(mapping->name),
											  slice_from_server(mapping->path)};
	}
	qsort(converted, *count, sizeof(Utf8Mapping), compare_paths);
	return converted;
}

static bool
has_renames(List *mappings)
{
	ListCell *cell;

	foreach (cell, mappings)
	{
		const Mapping *mapping = lfirst(cell);

		if (strcmp(mapping->name, mapping->path) != 0)
			return true;
	}
	return false;
}

Parser *
parser_create(const Stream *stream)
{
	Parser *parser = palloc0(sizeof(Parser));
	int encoding = GetDatabaseEncoding();

	parser->format = find_format(stream->format);
	parser->kind = stream->kind;
	parser->value_type = value_type_of(stream->value_type);
	parser->has_gauges = stream->gauges != NIL;
	parser->zero_at_start = stream->settings.zero_at_start;
	parser->time_unit = stream->settings.time_unit;
	parser->time_multiple = stream->settings.time_multiple;
	parser->convert = encoding != PG_UTF8 && encoding != PG_SQL_ASCII;
	if (parser->convert &&
		!OidIsValid(FindDefaultConversionProc(PG_UTF8, encoding)))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("streams are not supported in encoding \"%s\"",
					   GetDatabaseEncodingName()),
				errdetail("Messages are UTF-8, which does not convert to it."));

	if (has_renames(stream->labels))
		parser->renames =
			to_utf8_mappings(stream->labels, &parser->rename_count);
	parser->rules = metric_rules_make(stream);
	parser->scope = parser->has_gauges || parser->rules.pattern_count > 0 ||
							format_is_protocol(stream->format)
						? DECLARED_EVER
						: DECLARED_IN_MESSAGE;
	parser->metric_writer = metric_writer_create(stream->id);
	if (parser->zero_at_start)
		parser->start_times = start_times_create();
	parser->scratch = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate record", ALLOCSET_DEFAULT_SIZES);
	parser->try_memory =
		AllocSetContextCreate(CurrentMemoryContext, "counter_rate parser_try",
							  ALLOCSET_DEFAULT_SIZES);
	parser->given_memory = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate labels", ALLOCSET_SMALL_SIZES);
	initStringInfo(&parser->key);
	initStringInfo(&parser->next_key);
	initStringInfo(&parser->metric);
	warnings_init(&parser->warnings, stream);
	if (parser->format->prepare)
		parser->state = parser->format->prepare(stream);
	return parser;
}

StartTimes *
parser_start_times(const Parser *parser)
{
	return parser->start_times;
}

/* A given label may have its column's name, or the one that messages use. */
static Slice
given_name(const Parser *parser, Slice name)
{
	Slice result = name;

	for (int i = 0; i < parser->rename_count; i++)
	{
		if (slice_is(name, parser->renames[i].name))
			return name;
		if (slice_is(name, parser->renames[i].path))
			result = parser->renames[i].name;
	}
	return result;
}

/* The text is followed by a NUL. */
static Slice
given_to_server(const Parser *parser, Slice text)
{
	if (parser->convert)
	{
		text.data = pg_any_to_server(text.data, text.size, PG_UTF8);
		text.size = (int) strlen(text.data);
	}
	return text;
}

static pg_noinline void
change_labels(Parser *parser, Slice labels)
{
	MemoryContext caller = MemoryContextSwitchTo(parser->given_memory);
	Label label;

	MemoryContextReset(parser->given_memory);
	if (labels.size > 0)
		labels.data = memcpy(palloc(labels.size), labels.data, labels.size);
	parser->given_text = labels;
	parser->given = palloc(sizeof(Label) * SERIES_MAX_LABELS);
	parser->given_count = 0;
	parser->given_changes++;
	while (parser->given_count < SERIES_MAX_LABELS &&
		   message_labels_next(&labels, &label))
		parser->given[parser->given_count++] =
			(Label){given_to_server(parser, given_name(parser, label.name)),
					given_to_server(parser, label.value)};
	MemoryContextSwitchTo(caller);
}

void
parser_set_labels(Parser *parser, Slice labels)
{
	if (labels.size != parser->given_text.size ||
		(labels.size > 0 && !slice_is(labels, parser->given_text)))
		change_labels(parser, labels);
}

void
parser_set_time_unit(Parser *parser, TimeUnit unit, int multiple)
{
	parser->time_unit = unit;
	parser->time_multiple = multiple;
}

void
parser_read(Parser *parser, const char *data, size_t size, TimestampTz time,
			SampleSink *sink)
{
	if (size == 0)
		return;
	if (size > MESSAGE_MAX_BYTES)
	{
		snprintf(parser->fault, sizeof(parser->fault),
				 "message of %zu bytes exceeds the limit of %d MiB", size,
				 MESSAGE_MAX_BYTES / (1024 * 1024));
		sink->reject(sink, data, size, parser->fault);
		return;
	}

	/* An error may have cut the last message short. */
	parser_forget_fault(parser);
	parser_forget_labels(parser);

	parser->sink = sink;
	parser->message_time = time;
	parser->families = NULL;
	parser->start = DT_NOBEGIN;
	parser->format->read(parser, (Slice){data, (int) size});
	if (parser->families != NULL)
		metric_writer_end(parser->metric_writer);
	if (parser->warnings.messages_left > 0)
		warnings_end_message(&parser->warnings);
}
