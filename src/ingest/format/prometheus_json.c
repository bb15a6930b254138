/*
 * prometheus_json.c
 *	  The prometheus_json format, as prometheus-kafka-adapter writes it.
 *
 *	  {"timestamp": ..., "value": ..., "name": ..., "labels": {...}}
 */
#include "postgres.h"

#include "ingest/format/json_document.h"
#include "ingest/format/prometheus.h"
#include "ingest/format/prometheus_json.h"
#include "ingest/format/record.h"

typedef struct Document
{
	JsonItem timestamp;
	JsonItem value;
	JsonItem name;
	JsonItem labels;
} Document;

static void
collect(JsonReader *reader)
{
	Document *document = reader->parser->state;
	Slice key;

	*document = (Document){0};
	while (json_next_member(reader, &key))
	{
		JsonItem item = json_read_item(reader);

		if (slice_is(key, LITERAL("timestamp")))
			document->timestamp = item;
		else if (slice_is(key, LITERAL("value")))
			document->value = item;
		else if (slice_is(key, LITERAL("name")))
			document->name = item;
		else if (slice_is(key, LITERAL("labels")))
			document->labels = item;
	}
}

/* Add the labels but __name__, which stands in for a missing name. */
static bool
add_labels(Parser *parser, Document *document, bool *quantile)
{
	JsonReader reader;
	Slice name;
	Slice value;

	if (document->labels.type != ITEM_OBJECT)
		return json_check_object(parser, "labels", document->labels);
	reader = json_reopen(parser, document->labels);
	while (json_next_member(&reader, &name))
	{
		JsonItem item = json_read_item(&reader);

		*quantile |= is_quantile_label(name);
		if (slice_is(name, LITERAL("__name__")))
		{
			if (document->name.type == ITEM_NULL)
				document->name = item;
		}
		else if (!json_check_key(parser, name) ||
				 !json_item_label(parser, name, item, &value) ||
				 !parser_add_tag(parser, name, value))
			return false;
	}
	return true;
}

static bool
is_unwanted(Parser *parser, JsonItem name)
{
	return name.type == ITEM_STRING &&
		   !parser_wants(parser, json_item_text(parser, name), METRIC_UNKNOWN);
}

static void
emit(Parser *parser)
{
	Document *document = parser->state;
	bool quantile = false;
	TimestampTz time;
	Slice metric;

	if (is_unwanted(parser, document->name) ||
		!add_labels(parser, document, &quantile) ||
		!json_item_name(parser, document->name, &metric) ||
		!parser_wants(parser, metric, quantile ? METRIC_GAUGE : METRIC_UNKNOWN))
		return;
	if (!document->value.data)
		parser_fault(parser, "document has no \"value\"");
	else if (document->value.type == ITEM_NULL)
		parser_no_value(parser, metric);
	else if (json_item_time(parser, document->timestamp, &time))
		parser_emit_text(parser, metric, time,
						 json_item_text(parser, document->value));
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

const Format prometheus_json_format = {"prometheus_json", prepare,
									   read_message};
