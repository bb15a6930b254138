/*
 * version1.c
 *	  The parts of a remote write 1.0 request.
 */
#include "postgres.h"

#include "ingest/format/remote_write/schema.h"
#include "ingest/format/remote_write/version1.h"

static inline void
end_record(WriteRequest *request, int id, Slice message)
{
	if (rebuilt_is_needed(request->parser, &request->rejects))
	{
		protobuf_put_bytes(&request->reject, id, message);
		request_reject(request);
	}
}

void
version1_read_metadata(WriteRequest *request, Slice message)
{
	Parser *parser = request->parser;
	ProtobufReader reader = protobuf_open(
		message, VARINT_FIELD(METADATA_TYPE) | BYTES_FIELD(V1_METADATA_FAMILY) |
					 BYTES_FIELD(V1_METADATA_HELP) |
					 BYTES_FIELD(V1_METADATA_UNIT));
	FamilyType type = FAMILY_UNKNOWN;
	Slice family = LITERAL("");
	Slice help = LITERAL("");
	Slice unit = LITERAL("");

	while (protobuf_next(&reader))
	{
		if (reader.id == METADATA_TYPE)
			type = request_family_type(reader.number);
		else if (reader.id == V1_METADATA_FAMILY)
			family = reader.bytes;
		else
			*(reader.id == V1_METADATA_HELP ? &help : &unit) = reader.bytes;
	}
	if (request_check_whole(parser, &reader, "a metric's metadata") &&
		parser_check_text(parser, family) && parser_check_text(parser, help) &&
		parser_check_text(parser, unit))
		parser_declare(parser, family, type, unit, help);
	end_record(request, V1_METADATA, message);
}

static pg_attribute_always_inline bool
read_label(Parser *parser, WrittenSeries *series, Slice message)
{
	ProtobufReader reader = protobuf_open(
		message, BYTES_FIELD(LABEL_NAME) | BYTES_FIELD(LABEL_VALUE));
	Label label = {LITERAL(""), LITERAL("")};

	while (protobuf_next(&reader))
	{
		if (reader.id == LABEL_NAME)
			label.name = reader.bytes;
		else
			label.value = reader.bytes;
	}
	return request_check_whole(parser, &reader, "a label") &&
		   (slice_is_ascii(label.name) ||
			parser_check_text(parser, label.name)) &&
		   (slice_is_ascii(label.value) ||
			parser_check_text(parser, label.value)) &&
		   request_add_label(parser, series, label);
}

/* Return false after a fault.  "named" tells whether one is the metric. */
static bool
read_labels(Parser *parser, WrittenSeries *series, Slice fields, bool *named)
{
	ProtobufReader reader = protobuf_open(fields, BYTES_FIELD(SERIES_LABELS));
	WrittenSeries own = {.metric = LITERAL("")};

	while (protobuf_next(&reader))
		if (!read_label(parser, &own, reader.bytes))
			return false;
	*named = own.metric.size > 0;
	return !*named ||
		   request_add_label(parser, series,
							 (Label){LITERAL("__name__"), own.metric});
}

/*
 * Labels are sorted, so the metric is nearly always the first.  The bytes of
 * the others recur under many metrics, as the text of a page's labels does.
 */
static void
read_series(WriteRequest *request, Slice message)
{
	Parser *parser = request->parser;
	ProtobufReader reader = protobuf_open(
		message, BYTES_FIELD(SERIES_LABELS) | BYTES_FIELD(SERIES_SAMPLES) |
					 BYTES_FIELD(V1_SERIES_HISTOGRAMS));
	WrittenSeries series = {.metric = LITERAL(""), .samples = LITERAL("")};
	Slice first = {0};
	Slice others = LITERAL("");
	LabelCacheSlot *slot = NULL;
	bool named = false;

	for (const char *p = reader.next; protobuf_next(&reader); p = reader.next)
	{
		if (reader.id == SERIES_LABELS && first.data == NULL)
			first = reader.bytes;
		else if (reader.id == SERIES_LABELS)
			others = slice_between(slice_end(first), reader.next);
		else if (reader.id == V1_SERIES_HISTOGRAMS)
			series.has_histograms = true;
		else if (series.samples.size == 0)
			series.samples = slice_between(p, reader.end);
	}
	if (!request_check_whole(parser, &reader, "a series") ||
		(first.data && !read_label(parser, &series, first)))
		return;

	if (series.metric.size > 0 && others.size > 0)
	{
		slot = label_cache_slot(request->label_cache, others);
		parser->key_labels = label_cache_get(slot, others);
	}
	if (parser->key_labels.data)
		slot = NULL;
	else if (!read_labels(parser, &series, others, &named))
		return;

	series.type = parser_declared_type(parser, series.metric);
	request_emit(parser, &series);
	if (slot && parser->key_labels.data && !named)
		label_cache_put(slot, others, parser->key_labels);
}

void
version1_read_series(WriteRequest *request, Slice message)
{
	read_series(request, message);
	end_record(request, V1_SERIES, message);
}
