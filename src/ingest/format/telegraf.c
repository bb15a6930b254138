/*
 * telegraf.c
 *	  The telegraf format: Telegraf's JSON, alone or in a batch.
 *
 *	  {"name": ..., "tags": {...}, "fields": {...}, "timestamp": ...}
 *	  {"metrics": [...]}
 */
#include "postgres.h"

#include "ingest/format/json_document.h"
#include "ingest/format/record.h"
#include "ingest/format/telegraf.h"

typedef struct Document
{
	JsonItem name;
	JsonItem tags;
	JsonItem fields;
	JsonItem timestamp;
	JsonItem metrics;
} Document;

static void
collect_into(JsonReader *reader, Document *document, bool in_batch)
{
	Slice key;

	*document = (Document){0};
	while (json_next_member(reader, &key))
	{
		bool was_valid = !parser_has_fault(reader->parser);
		JsonItem item = json_read_item(reader);

		if (slice_is(key, LITERAL("name")))
			document->name = item;
		else if (slice_is(key, LITERAL("tags")))
			document->tags = item;
		else if (slice_is(key, LITERAL("fields")))
			document->fields = item;
		else if (slice_is(key, LITERAL("timestamp")))
			document->timestamp = item;
		else if (slice_is(key, LITERAL("metrics")) && item.type == ITEM_ARRAY &&
				 !in_batch)
		{
			/* A bad string will be found again, and cost only its metric. */
			if (was_valid && !reader->broken_at)
				parser_forget_fault(reader->parser);
			document->metrics = item;
		}
	}
}

/* Read what the samples of a metric share. */
static bool
begin_samples(Parser *parser, const Document *document, TimestampTz *time)
{
	JsonReader reader;
	Slice name;
	Slice value;

	if (!json_item_time(parser, document->timestamp, time))
		return false;
	if (document->tags.type != ITEM_OBJECT)
		return json_check_object(parser, "tags", document->tags);
	reader = json_reopen(parser, document->tags);
	while (json_next_member(&reader, &name))
		if (!json_check_key(parser, name) ||
			!json_item_label(parser, name, json_read_item(&reader), &value) ||
			!parser_add_tag(parser, name, value))
			return false;
	return true;
}

static void
emit_metric(Parser *parser, const Document *document)
{
	JsonReader reader;
	TimestampTz time;
	bool begun = false;
	Slice name;
	Slice field;

	if (!json_item_name(parser, document->name, &name))
		return;
	if (document->fields.type != ITEM_OBJECT)
	{
		parser_fault(parser, "document has no object \"fields\"");
		return;
	}

	reader = json_reopen(parser, document->fields);
	while (json_next_member(&reader, &field))
	{
		JsonItem item = json_read_item(&reader);
		Slice metric = parser_join_metric(parser, name, field);

		CHECK_FOR_INTERRUPTS();
		if (item.type == ITEM_NULL || json_item_is_numeric(item)
				? !parser_wants(parser, metric, METRIC_UNKNOWN)
				: !parser_names(parser, metric))
			continue;
		if (item.type == ITEM_NULL)
		{
			parser_no_value(parser, metric);
			continue;
		}
		if (!json_check_key(parser, field))
			continue;
		if (!begun && !begin_samples(parser, document, &time))
			return;
		begun = true;
		parser_emit_text(parser, metric, time, (Slice){item.data, item.size});
	}
}

/* Each metric of a batch is a record, and can be fed again alone. */
static void
emit_batch(Parser *parser, JsonItem metrics)
{
	JsonReader reader = json_reopen(parser, metrics);

	reader.checked = false; /* see collect_into */
	while (json_next_element(&reader))
	{
		const char *start = skip_spaces(reader.next, reader.end);
		Document document;

		if (json_enter(&reader, '{'))
		{
			collect_into(&reader, &document, true);
			if (!parser_has_fault(parser))
				emit_metric(parser, &document);
		}
		else
			json_refuse_non_object(&reader);
		parser_end_record(parser, slice_between(start, reader.next));
	}
}

static void
collect(JsonReader *reader)
{
	collect_into(reader, reader->parser->state, false);
}

static void
emit(Parser *parser)
{
	const Document *document = parser->state;

	if (document->metrics.type == ITEM_ARRAY)
		emit_batch(parser, document->metrics);
	else
		emit_metric(parser, document);
}

static void *
prepare(const Stream *stream)
{
	return palloc(sizeof(Document));
}

static void
read_message(Parser *parser, Slice message)
{
	json_read_documents(parser, message, collect, emit);
}

const Format telegraf_format = {"telegraf", prepare, read_message};
