/*
 * json.c
 *	  The json format: any objects, with the time, labels and counters at paths
 *	  that the stream gives.
 */
#include "postgres.h"

#include "ingest/format/json.h"
#include "ingest/format/json_document.h"
#include "ingest/format/record.h"

/* Something that the stream reads, and what the document has there. */
typedef struct Field
{
	Utf8Mapping mapping;
	MetricType type;
	JsonItem item;
} Field;

typedef struct JsonState
{
	Field *fields; /* the time, the labels, the counters */
	int first_counter;
	int count;
	Field **by_path; /* so that the fields within an object are adjacent */
} JsonState;

static void
add_field(JsonState *state, const char *name, const char *path, MetricType type)
{
	Field *field = &state->fields[state->count];

	field->mapping =
		(Utf8Mapping){slice_from_server(name), slice_from_server(path)};
	field->type = type;
	state->by_path[state->count++] = field;
}

static void
add_fields(JsonState *state, List *mappings, MetricType type)
{
	ListCell *cell;

	foreach (cell, mappings)
	{
		const Mapping *mapping = lfirst(cell);

		add_field(state, mapping->name, mapping->path, type);
	}
}

static int
compare_fields(const void *a, const void *b)
{
	return slice_compare((*(Field *const *) a)->mapping.path,
						 (*(Field *const *) b)->mapping.path);
}

static void *
prepare(const Stream *stream)
{
	JsonState *state = palloc0(sizeof(JsonState));
	int count = 1 + list_length(stream->labels) +
				list_length(stream->counters) + list_length(stream->gauges);

	if (stream->counters == NIL && stream->gauges == NIL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("format \"json\" requires counters"),
				errhint("Name the fields that hold counters, as in counters => "
						"'{bytes_in=network.in.bytes}'."));

	state->fields = palloc0(sizeof(Field) * count);
	state->by_path = palloc(sizeof(Field *) * count);
	add_field(state, "ts", stream->time_field, METRIC_UNKNOWN);
	add_fields(state, stream->labels, METRIC_UNKNOWN);
	state->first_counter = state->count;
	add_fields(state, stream->counters, METRIC_COUNTER);
	add_fields(state, stream->gauges, METRIC_GAUGE);
	qsort(state->by_path, count, sizeof(Field *), compare_fields);
	return state;
}

/* Does the path go on, from "offset", with the key and then this byte? */
static inline bool
path_has(const Field *field, int offset, Slice key, char then)
{
	const Slice *path = &field->mapping.path;

	return path->size >= offset + key.size &&
		   path->data[offset + key.size] == then &&
		   memcmp(path->data + offset, key.data, key.size) == 0;
}

/*
 * Walk an object.  The paths of "fields" lead to it in their first "offset"
 * bytes.  A key may hold dots, and so take several steps of a path at once.
 */
static void
collect_object(JsonReader *reader, Field **fields, int count, int offset)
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
				if (path_has(fields[i], offset, key, '.'))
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
			if (path_has(fields[i], offset, key, '\0'))
				fields[i]->item = item;
	}
}

static void
collect(JsonReader *reader)
{
	JsonState *state = reader->parser->state;

	for (int i = 0; i < state->count; i++)
		state->fields[i].item = (JsonItem){0};
	collect_object(reader, state->by_path, state->count, 0);
}

static void
emit(Parser *parser)
{
	const JsonState *state = parser->state;
	const Field *counter = &state->fields[state->first_counter];
	const Field *end = &state->fields[state->count];
	TimestampTz time;

	for (const Field *each = counter; each < end; each++)
		if (unlikely(each->item.type == ITEM_NULL && each->item.data))
			parser_no_value(parser, each->mapping.name);

	/* The time and labels of another kind of document are not our concern. */
	while (counter < end && counter->item.type == ITEM_NULL)
		counter++;
	if (counter == end || !json_item_time(parser, state->fields[0].item, &time))
		return;
	if (unlikely(state->fields[0].item.type == ITEM_NULL))
		warnings_no_time(&parser->warnings);

	for (int i = 1; i < state->first_counter; i++)
	{
		const Field *label = &state->fields[i];
		Slice value;

		if (!json_item_label(parser, label->mapping.path, label->item,
							 &value) ||
			!parser_add_label(parser, label->mapping.name, value))
			return;
	}
	for (; counter < end; counter++)
		if (counter->item.type != ITEM_NULL)
			parser_emit_as(parser, counter->mapping.name, counter->type, time,
						   json_item_text(parser, counter->item));
}

static void
read_message(Parser *parser, Slice message)
{
	json_read_documents(parser, message, collect, emit);
}

const Format json_format = {"json", prepare, read_message};
