/*
 * version2.c
 *	  The parts of a remote write 2.0 request.
 *
 * A request lists each text once, as a symbol, and its series give indexes.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "ingest/format/remote_write/schema.h"
#include "ingest/format/remote_write/version2.h"

/* This bounds their memory, as an empty one takes two bytes of a message. */
#define MAX_SYMBOLS 1000000

#define SERIES_SCHEMA \
	(BYTES_FIELD(SERIES_SAMPLES) | BYTES_FIELD(V2_SERIES_HISTOGRAMS) | \
	 BYTES_FIELD(V2_SERIES_METADATA) | VARINT_FIELD(V2_SERIES_CREATED))

typedef struct Symbol
{
	Slice text;
	bool is_text;	  /* UTF-8 without a NUL */
	int reject_index; /* where the reject that is being built has it, or 0 */
} Symbol;

typedef struct Metadata
{
	uint64 type;
	uint64 help;
	uint64 unit;
} Metadata;

static inline uint64
symbol_count(const WriteRequest *request)
{
	return request->symbols.len / sizeof(Symbol);
}

static inline Symbol *
symbol_at(const WriteRequest *request, uint64 index)
{
	return (Symbol *) request->symbols.data + index;
}

void
version2_add_symbol(WriteRequest *request, Slice text)
{
	Symbol symbol = {text, slice_is_ascii(text) ||
							   pg_encoding_verifymbstr(PG_UTF8, text.data,
													   text.size) == text.size};

	if (symbol_count(request) < MAX_SYMBOLS)
		appendBinaryStringInfo(&request->symbols, (const char *) &symbol,
							   sizeof(symbol));
	else
	{
		parser_fault(request->parser,
					 "the request exceeds the limit of %d symbols",
					 MAX_SYMBOLS);
		rebuilt_blame_message(request->parser, &request->rejects);
	}
}

/* The steps that return false at a fault leave the series without meaning. */
static inline bool
check_index(WriteRequest *request, uint64 index)
{
	return likely(index < symbol_count(request)) ||
		   parser_fault(
			   request->parser,
			   "a series refers to symbol %llu, which the request lacks",
			   (unsigned long long) index);
}

/* A symbol's text, which is empty after a fault. */
static inline Slice
symbol_text(WriteRequest *request, uint64 index)
{
	const Symbol *symbol = symbol_at(request, index);

	if (likely(symbol->is_text))
		return symbol->text;

	/* The bound on rejects also bounds how often a long one is read again. */
	if (request->rejects.message_fault[0] == '\0')
		parser_check_text(request->parser, symbol->text);
	parser_fault(request->parser, "a symbol is not UTF-8 text");
	return LITERAL("");
}

static bool
read_metadata(WriteRequest *request, Slice message, Metadata *metadata)
{
	ProtobufReader reader = protobuf_open(
		message, VARINT_FIELD(METADATA_TYPE) | VARINT_FIELD(V2_METADATA_HELP) |
					 VARINT_FIELD(V2_METADATA_UNIT));

	while (protobuf_next(&reader))
	{
		if (reader.id == METADATA_TYPE)
			metadata->type = reader.number;
		else if (reader.id == V2_METADATA_HELP)
			metadata->help = reader.number;
		else
			metadata->unit = reader.number;
	}
	return request_check_whole(request->parser, &reader, "a series' metadata");
}

static bool
read_fields(WriteRequest *request, Slice message, WrittenSeries *series,
			Metadata *metadata)
{
	ProtobufReader reader = protobuf_open(message, SERIES_SCHEMA);

	while (protobuf_next(&reader))
	{
		if (reader.id == V2_SERIES_HISTOGRAMS)
			series->has_histograms = true;
		else if (reader.id == V2_SERIES_CREATED)
			series->created = (int64) reader.number;
		else if (reader.id == V2_SERIES_METADATA &&
				 !read_metadata(request, reader.bytes, metadata))
			return false;
	}
	return request_check_whole(request->parser, &reader, "a series") &&
		   check_index(request, metadata->help) &&
		   check_index(request, metadata->unit);
}

static bool
read_labels(WriteRequest *request, Slice message, WrittenSeries *series)
{
	Parser *parser = request->parser;
	ProtobufNumbers indexes =
		protobuf_open_numbers(message, SERIES_LABELS, WIRE_VARINT);
	uint64 name;
	uint64 value;

	while (protobuf_next_number(&indexes, &name))
	{
		Label label;

		if (!protobuf_next_number(&indexes, &value))
			return parser_fault(parser, "a series has a label without a value");
		if (!check_index(request, name) || !check_index(request, value))
			return false;
		if (unlikely(parser_has_fault(parser)))
			continue;
		label.name = symbol_text(request, name);
		label.value = symbol_text(request, value);
		request_add_label(parser, series, label);
	}
	return request_check_whole(parser, &indexes.fields, "a series");
}

static void
declare(WriteRequest *request, const WrittenSeries *series, Metadata metadata)
{
	FamilyType type = request_family_type(metadata.type);
	Slice unit = symbol_text(request, metadata.unit);
	Slice help = symbol_text(request, metadata.help);

	if (type != FAMILY_UNKNOWN || unit.size > 0 || help.size > 0)
		parser_declare(request->parser,
					   type == FAMILY_COUNTER
						   ? series->metric
						   : family_of_member(series->metric, type),
					   type, unit, help);
}

/* Add a symbol to the reject unless it is there, and list it in "added". */
static int
copy_symbol(WriteRequest *request, uint64 index, List **added)
{
	Symbol *symbol = symbol_at(request, index);

	if (symbol->reject_index == 0 && symbol->text.size > 0)
	{
		protobuf_put_bytes(&request->reject, V2_SYMBOLS, symbol->text);
		*added = lappend(*added, symbol);
		symbol->reject_index = list_length(*added);
	}
	return symbol->reject_index;
}

/* Build a request of this series alone, without its exemplars. */
static void
rebuild(WriteRequest *request, Slice message, Metadata metadata)
{
	MemoryContext caller = MemoryContextSwitchTo(request->parser->scratch);
	ProtobufNumbers indexes =
		protobuf_open_numbers(message, SERIES_LABELS, WIRE_VARINT);
	ProtobufReader reader = protobuf_open(message, SERIES_SCHEMA);
	StringInfo series = makeStringInfo();
	int start = protobuf_begin(series, SERIES_LABELS);
	List *added = NIL;
	ListCell *cell;
	uint64 index;

	protobuf_put_bytes(&request->reject, V2_SYMBOLS, LITERAL(""));
	while (protobuf_next_number(&indexes, &index))
		protobuf_append_varint(series, copy_symbol(request, index, &added));
	protobuf_end(series, start);

	while (protobuf_next(&reader))
	{
		if (reader.id == V2_SERIES_CREATED)
			protobuf_put_varint(series, reader.id, reader.number);
		else if (reader.id != V2_SERIES_METADATA)
			protobuf_put_bytes(series, reader.id, reader.bytes);
	}

	start = protobuf_begin(series, V2_SERIES_METADATA);
	protobuf_put_varint(series, METADATA_TYPE, metadata.type);
	protobuf_put_varint(series, V2_METADATA_HELP,
						copy_symbol(request, metadata.help, &added));
	protobuf_put_varint(series, V2_METADATA_UNIT,
						copy_symbol(request, metadata.unit, &added));
	protobuf_end(series, start);

	protobuf_put_bytes(&request->reject, V2_SERIES,
					   (Slice){series->data, series->len});
	foreach (cell, added)
		((Symbol *) lfirst(cell))->reject_index = 0;
	MemoryContextSwitchTo(caller);
}

void
version2_read_series(WriteRequest *request, Slice message)
{
	Parser *parser = request->parser;
	WrittenSeries series = {.metric = LITERAL(""), .samples = message};
	Metadata metadata = {0};

	if (!read_fields(request, message, &series, &metadata) ||
		!read_labels(request, message, &series))
	{
		rebuilt_blame_message(parser, &request->rejects);
		return;
	}
	if (!parser_has_fault(parser))
	{
		declare(request, &series, metadata);
		series.type = parser_declared_type(parser, series.metric);
		request_emit(parser, &series);
	}
	if (rebuilt_is_needed(parser, &request->rejects))
	{
		rebuild(request, message, metadata);
		request_reject(request);
	}
}
