/*
 * json.c
 *	  The json format: any objects, with the time, labels and metrics at paths
 *	  that the stream gives.
 *
 * A record has the metrics of its own scope, with the time and labels of that
 * and the scopes around it; see json_paths.h.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "ingest/format/json.h"
#include "ingest/format/json_document.h"
#include "ingest/format/json_paths.h"
#include "ingest/format/record.h"

/* A path this long is too long for a metric in any encoding. */
#define LONG_PATH (MAX_MULTIBYTE_CHAR_LEN * (SERIES_MAX_METRIC_BYTES + 1))

typedef struct JsonState
{
	JsonPaths paths;
	JsonItem item; /* the document */

	/* For the patterns */
	MetricRules rules;
	StringInfoData path;
} JsonState;

/* What the samples of one record share. */
typedef struct Record
{
	Parser *parser;
	JsonState *state;
	const Scope *scope;
	bool begun;
	bool usable;
	TimestampTz time;
} Record;

static void *
prepare(const Stream *stream)
{
	JsonState *state = palloc0(sizeof(JsonState));

	if (stream->counters == NIL && stream->gauges == NIL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("format \"json\" requires counters"),
				errhint("Name the fields that hold counters, as in counters => "
						"'{bytes_in=network.in.bytes}'."));

	json_paths_init(&state->paths, stream);
	state->rules = metric_rules_make(stream);
	state->rules.all_counters = false;
	initStringInfo(&state->path);
	return state;
}

/* Does the path go on, from "offset", with the key and then this byte? */
static inline bool
path_has(const Field *field, int offset, Slice key, char then)
{
	const Slice *path = &field->path;

	return path->size >= offset + key.size &&
		   path->data[offset + key.size] == then &&
		   memcmp(path->data + offset, key.data, key.size) == 0;
}

/*
 * Walk an object.  The paths of "fields" lead to it in their first "offset"
 * bytes.  A key may hold dots, and so take several steps of a path at once.
 */
static void
collect_object(JsonReader *reader, const ListCell *fields, int count,
			   int offset)
{
	Slice key;

	while (json_next_member(reader, &key))
	{
		const char *start = skip_spaces(reader->next, reader->end);
		int first = 0;
		int within = 0;
		JsonItem item;

		CHECK_FOR_INTERRUPTS();
		if (start < reader->end && *start == '{')
			for (int i = count - 1; i >= 0; i--)
				if (path_has(lfirst(&fields[i]), offset, key, '.'))
				{
					first = i;
					within++;
				}

		if (within > 0 && json_enter(reader, '{'))
		{
			collect_object(reader, fields + first, within,
						   offset + key.size + 1);
			item = (JsonItem){start, (int) (reader->next - start), ITEM_OBJECT};
		}
		else
			item = json_read_item(reader);

		for (int i = 0; i < count; i++)
			if (path_has(lfirst(&fields[i]), offset, key, '\0'))
				((Field *) lfirst(&fields[i]))->item = item;
	}
}

static inline void
clear_fields(const Scope *scope)
{
	ListCell *cell;

	foreach (cell, scope->fields)
	{
		Field *field = lfirst(cell);

		field->item = (JsonItem){0};
		field->faulty = field->has_time = false;
	}
}

static void
clear_inner_scopes(const Scope *scope)
{
	ListCell *cell;

	foreach (cell, scope->inner)
	{
		clear_fields(lfirst(cell));
		clear_inner_scopes(lfirst(cell));
	}
}

static void
collect(JsonReader *reader)
{
	JsonState *state = reader->parser->state;
	const Scope *document = &state->paths.document;
	const char *start = reader->next - 1;

	/* An error may have cut the last document short within an array. */
	clear_inner_scopes(document);
	clear_fields(document);
	collect_object(reader, list_head(document->fields),
				   list_length(document->fields), 0);
	state->item = (JsonItem){start, (int) (reader->next - start), ITEM_OBJECT};
}

static inline bool
read_time(Record *record)
{
	Field *field = llast(record->state->paths.times);

	if (field->item.type == ITEM_NULL)
		field = linitial(record->state->paths.times);
	if (!field->has_time && !field->faulty)
	{
		field->has_time =
			json_item_time(record->parser, field->item, &field->time);
		field->faulty = !field->has_time;
	}
	if (unlikely(field->item.type == ITEM_NULL))
		warnings_no_time(&record->parser->warnings);
	record->time = field->time;
	return field->has_time;
}

static inline bool
read_labels(Record *record)
{
	ListCell *cell;

	foreach (cell, record->state->paths.labels)
	{
		Field *label = lfirst(cell);
		Slice value;

		if (label->item.type == ITEM_NULL)
			continue;
		label->faulty =
			label->faulty ||
			!json_item_label(record->parser,
							 label->path.size > 0 ? label->path : label->name,
							 label->item, &value) ||
			!parser_add_label(record->parser, label->name, value);
		if (label->faulty)
			return false;
	}
	return true;
}

/*
 * A fault costs only its own record, though the reject is the whole document.
 */
static pg_noinline bool
begin_after_fault(Record *record)
{
	Parser *parser = record->parser;
	char first_fault[sizeof(parser->fault)];
	bool usable;

	strlcpy(first_fault, parser->fault, sizeof(first_fault));
	parser_forget_fault(parser);
	usable = read_time(record) && read_labels(record);
	strlcpy(parser->fault, first_fault, sizeof(parser->fault));
	return usable;
}

/* The time and labels of a record without metrics are not our concern. */
static inline void
emit_sample(Record *record, Slice name, MetricType type, JsonItem item)
{
	if (!record->begun)
		record->usable = unlikely(parser_has_fault(record->parser))
							 ? begin_after_fault(record)
							 : read_time(record) && read_labels(record);
	record->begun = true;
	if (record->usable)
		parser_emit_as(record->parser, name, type, record->time,
					   json_item_text(record->parser, item));
}

static bool
is_read_by_path(const Scope *scope, JsonItem item)
{
	ListCell *cell;

	foreach (cell, scope->fields)
		if (((Field *) lfirst(cell))->item.data == item.data)
			return true;
	return false;
}

/* Emit a value whose path is in state->path, if a pattern matches that. */
static void
match_value(Record *record, JsonItem item)
{
	JsonState *state = record->state;
	Slice path = {state->path.data, state->path.len};
	MetricType type = METRIC_UNKNOWN;

	if (json_item_is_numeric(item) && !is_read_by_path(record->scope, item) &&
		metric_rules_keep(&state->rules, path, &type))
		emit_sample(record, path, type, item);
}

/* An object in place of an array is left for that array's scope. */
static bool
is_lone_element(const Scope *scope, const JsonReader *reader)
{
	ListCell *cell;

	foreach (cell, scope->inner)
		if (((Scope *) lfirst(cell))->array->item.data ==
			skip_spaces(reader->next, reader->end))
			return true;
	return false;
}

static void
match_object(Record *record, JsonReader *reader)
{
	StringInfo path = &record->state->path;
	int size = path->len;
	Slice key;

	while (json_next_member(reader, &key))
	{
		CHECK_FOR_INTERRUPTS();
		path->len = size;
		if (size > 0)
			appendStringInfoChar(path, '.');
		appendBinaryStringInfo(path, key.data, key.size);
		if (path->len > LONG_PATH)
			parser_fault(
				record->parser,
				"a path exceeds the limit of 1 KiB for a metric's name");
		if (path->len > LONG_PATH || !json_check_key(record->parser, key) ||
			is_lone_element(record->scope, reader))
			json_read_item(reader);
		else if (json_enter(reader, '{'))
			match_object(record, reader);
		else
			match_value(record, json_read_item(reader));
	}
}

static void
match_patterns(Record *record, JsonItem item)
{
	StringInfo path = &record->state->path;

	resetStringInfo(path);
	appendBinaryStringInfo(path, record->scope->path.data,
						   record->scope->path.size);
	if (item.type == ITEM_OBJECT)
	{
		JsonReader reader = json_reopen(record->parser, item);

		match_object(record, &reader);
	}
	else
		match_value(record, item);
}

static void emit_array(Parser *parser, const Scope *scope);

/* Emit a record whose fields have been collected, and those within it. */
static inline void
emit_record(Parser *parser, const Scope *scope, JsonItem item)
{
	Record record = {parser, parser->state, scope};
	ListCell *cell;

	foreach (cell, scope->metrics)
	{
		const Field *metric = lfirst(cell);

		if (metric->item.type != ITEM_NULL)
			emit_sample(&record, metric->name, metric->type, metric->item);
		else if (unlikely(metric->item.data))
			parser_no_value(parser, metric->name);
	}
	if (record.state->rules.pattern_count > 0)
		match_patterns(&record, item);
	foreach (cell, scope->inner)
		emit_array(parser, lfirst(cell));
}

static void
emit_element(Parser *parser, const Scope *scope, JsonItem element)
{
	ListCell *cell;

	parser_forget_labels(parser);
	MemoryContextReset(parser->scratch);
	CHECK_FOR_INTERRUPTS();

	if (element.type == ITEM_OBJECT)
	{
		JsonReader reader = json_reopen(parser, element);

		collect_object(&reader, list_head(scope->fields),
					   list_length(scope->fields), 0);
	}
	foreach (cell, scope->fields)
		if (((Field *) lfirst(cell))->path.size == 0)
			((Field *) lfirst(cell))->item = element;
	emit_record(parser, scope, element);
	clear_fields(scope);
}

/* Some writers leave the brackets off an array of one. */
static void
emit_array(Parser *parser, const Scope *scope)
{
	JsonItem array = scope->array->item;

	if (array.type == ITEM_ARRAY)
	{
		JsonReader reader = json_reopen(parser, array);

		while (json_next_element(&reader))
			emit_element(parser, scope, json_read_item(&reader));
	}
	else if (array.type != ITEM_NULL)
		emit_element(parser, scope, array);
}

static void
emit(Parser *parser)
{
	const JsonState *state = parser->state;

	emit_record(parser, &state->paths.document, state->item);
}

static void
read_message(Parser *parser, Slice message)
{
	json_read_documents(parser, message, collect, emit);
}

const Format json_format = {"json", prepare, read_message};
