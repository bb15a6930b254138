/*
 * attributes.c
 *	  From OpenTelemetry's attributes to labels.
 *
 * A value that is no string is spelled as Prometheus' receiver spells it: bytes
 * in base64, and arrays and maps as JSON with sorted keys.
 */
#include "postgres.h"

#include <math.h>

#include "common/base64.h"
#include "common/shortest_dec.h"
#include "utils/json.h"

#include "ingest/format/otlp/attributes.h"
#include "ingest/format/otlp/names.h"
#include "ingest/format/otlp/schema.h"
#include "ingest/format/protobuf.h"
#include "ingest/format/record.h"

#define ANY_SCHEMA \
	(BYTES_FIELD(ANY_STRING) | VARINT_FIELD(ANY_BOOL) | \
	 VARINT_FIELD(ANY_INT) | FIXED64_FIELD(ANY_DOUBLE) | \
	 BYTES_FIELD(ANY_ARRAY) | BYTES_FIELD(ANY_MAP) | BYTES_FIELD(ANY_BYTES))

/* An AnyValue.  Its type is the number of its field, or 0 if it is empty. */
typedef struct AnyValue
{
	int type;
	uint64 number;
	Slice bytes;
} AnyValue;

static bool
check_whole(Parser *parser, const ProtobufReader *reader)
{
	return !reader->broken ||
		   parser_fault(parser, "an attribute is not valid protobuf");
}

/* Each level checks this before it does work in proportion to the size. */
static bool
check_size(Parser *parser, int64 size)
{
	return size <= SERIES_MAX_LABEL_BYTES ||
		   parser_fault(parser, LABELS_TOO_LONG);
}

static bool
check_string(Parser *parser, Slice text)
{
	return check_size(parser, text.size) &&
		   (slice_is_ascii(text) || parser_check_text(parser, text));
}

static bool
read_any(Parser *parser, Slice message, AnyValue *value)
{
	ProtobufReader reader = protobuf_open(message, ANY_SCHEMA);

	*value = (AnyValue){.bytes = LITERAL("")};
	while (protobuf_next(&reader))
		*value = (AnyValue){reader.id, reader.number, reader.bytes};
	return check_whole(parser, &reader) &&
		   (value->type != ANY_STRING || check_string(parser, value->bytes));
}

/* Give a KeyValue's key, and its value unread. */
static bool
split_pair(Parser *parser, Slice message, Label *pair)
{
	ProtobufReader reader = protobuf_open(
		message, BYTES_FIELD(ATTRIBUTE_KEY) | BYTES_FIELD(ATTRIBUTE_VALUE));

	*pair = (Label){LITERAL(""), LITERAL("")};
	while (protobuf_next(&reader))
		*(reader.id == ATTRIBUTE_KEY ? &pair->name : &pair->value) =
			reader.bytes;
	return check_whole(parser, &reader);
}

static bool
read_pair(Parser *parser, Slice message, Label *pair)
{
	return split_pair(parser, message, pair) &&
		   check_string(parser, pair->name);
}

/* By name, and then by value, so that the sender's order makes no series. */
static int
compare_pairs(const void *a, const void *b)
{
	const Label *x = a;
	const Label *y = b;
	int order = slice_compare(x->name, y->name);

	return order != 0 ? order : slice_compare(x->value, y->value);
}

void
append_plain_double(StringInfo out, double value)
{
	char text[DOUBLE_SHORTEST_DECIMAL_LEN];
	const char *mark;
	const char *p = text;
	long whole_digits;

	double_to_shortest_decimal_buf(value, text);
	if ((mark = strchr(text, 'e')) == NULL)
	{
		appendStringInfoString(out, text);
		return;
	}
	if (*p == '-')
		appendStringInfoChar(out, *p++);
	whole_digits = strtol(mark + 1, NULL, 10) + 1;
	if (whole_digits <= 0)
		appendStringInfoChar(out, '0');
	for (long i = Min(whole_digits, 0); p < mark || i < whole_digits; i++)
	{
		if (i == whole_digits)
			appendStringInfoChar(out, '.');
		p += *p == '.';
		appendStringInfoChar(out, i >= 0 && p < mark ? *p++ : '0');
	}
}

/* As JavaScript and Go's JSON write it. */
static void
append_double(StringInfo out, double value)
{
	char text[DOUBLE_SHORTEST_DECIMAL_LEN];
	const char *mark;

	double_to_shortest_decimal_buf(value, text);
	mark = strchr(text, 'e');
	if (mark && (fabs(value) < 1e-6 || fabs(value) >= 1e21))
		appendStringInfo(out, "%.*se%+ld", (int) (mark - text), text,
						 strtol(mark + 1, NULL, 10));
	else
		append_plain_double(out, value);
}

static void
append_json_string(StringInfo out, Slice text)
{
	escape_json(out, pnstrdup(text.data, text.size));
}

static bool
append_base64(Parser *parser, StringInfo out, Slice bytes, bool quoted)
{
	int size = pg_b64_enc_len(bytes.size);

	if (!check_size(parser, size))
		return false;
	appendStringInfoString(out, quoted ? "\"" : "");
	enlargeStringInfo(out, size);
	out->len += pg_b64_encode((const void *) bytes.data, bytes.size,
							  out->data + out->len, size);
	appendStringInfoString(out, quoted ? "\"" : "");
	return true;
}

static bool append_any(Parser *parser, StringInfo out, AnyValue value,
					   int depth);

static bool
append_element(Parser *parser, StringInfo out, Slice message, int depth)
{
	AnyValue value;

	if (depth == MESSAGE_MAX_DEPTH)
		return parser_fault(parser, "nesting exceeds the limit of %d levels",
							MESSAGE_MAX_DEPTH);
	return read_any(parser, message, &value) &&
		   append_any(parser, out, value, depth + 1) &&
		   check_size(parser, out->len);
}

static bool
append_array(Parser *parser, StringInfo out, Slice message, int depth)
{
	ProtobufReader reader = protobuf_open(message, BYTES_FIELD(LIST_VALUES));

	appendStringInfoChar(out, '[');
	for (int i = 0; protobuf_next(&reader); i++)
	{
		appendStringInfoString(out, i > 0 ? "," : "");
		if (!append_element(parser, out, reader.bytes, depth))
			return false;
	}
	appendStringInfoChar(out, ']');
	return check_whole(parser, &reader);
}

static bool
append_map(Parser *parser, StringInfo out, Slice message, int depth)
{
	ProtobufReader reader = protobuf_open(message, BYTES_FIELD(LIST_VALUES));
	ProtobufReader again = reader;
	Label *pairs;
	int count = 0;

	while (protobuf_next(&reader))
		count++;
	if (!check_whole(parser, &reader) || !check_size(parser, count))
		return false;
	pairs = palloc(sizeof(Label) * count);
	for (int i = 0; protobuf_next(&again); i++)
		if (!read_pair(parser, again.bytes, &pairs[i]))
			return false;
	qsort(pairs, count, sizeof(Label), compare_pairs);

	appendStringInfoChar(out, '{');
	for (int i = 0; i < count; i++)
	{
		appendStringInfoString(out, i > 0 ? "," : "");
		append_json_string(out, pairs[i].name);
		appendStringInfoChar(out, ':');
		if (!append_element(parser, out, pairs[i].value, depth))
			return false;
	}
	appendStringInfoChar(out, '}');
	return true;
}

/* Only within an array or map, where "depth" is above 0, is it JSON. */
static bool
append_any(Parser *parser, StringInfo out, AnyValue value, int depth)
{
	switch (value.type)
	{
		case ANY_STRING:
			append_json_string(out, value.bytes);
			return true;
		case ANY_BOOL:
			appendStringInfoString(out, value.number ? "true" : "false");
			return true;
		case ANY_INT:
			appendStringInfo(out, "%lld", (long long) value.number);
			return true;
		case ANY_DOUBLE:
			append_double(out, protobuf_double(value.number));
			return true;
		case ANY_ARRAY:
			return append_array(parser, out, value.bytes, depth);
		case ANY_MAP:
			return append_map(parser, out, value.bytes, depth);
		case ANY_BYTES:
			return append_base64(parser, out, value.bytes, depth > 0);
		default:
			appendStringInfoString(out, "null");
			return true;
	}
}

/* Replace an AnyValue by its text. */
static bool
read_text(Parser *parser, Slice *text)
{
	MemoryContext caller;
	StringInfoData out;
	AnyValue value;
	bool written;

	if (!read_any(parser, *text, &value))
		return false;
	*text = value.bytes;
	if (likely(value.type == ANY_STRING) || value.type == 0)
		return true;

	caller = MemoryContextSwitchTo(parser->scratch);
	initStringInfo(&out);
	written = append_any(parser, &out, value, 0);
	MemoryContextSwitchTo(caller);
	*text = (Slice){out.data, out.len};
	return written;
}

bool
attributes_read(Parser *parser, Slice message, int id, Attributes *attributes)
{
	ProtobufReader reader = protobuf_open(message, BYTES_FIELD(id));

	attributes->count = 0;
	while (protobuf_next(&reader))
	{
		Label *item = &attributes->items[attributes->count];

		if (attributes->count == SERIES_MAX_LABELS)
			return parser_fault(parser, TOO_MANY_LABELS);
		if (!read_pair(parser, reader.bytes, item) ||
			!read_text(parser, &item->value))
			return false;
		attributes->count++;
	}
	return check_whole(parser, &reader);
}

Slice
attributes_find(Parser *parser, Slice message, int id, Slice key)
{
	ProtobufReader reader = protobuf_open(message, BYTES_FIELD(id));
	Label pair;

	while (protobuf_next(&reader) && split_pair(parser, reader.bytes, &pair))
		if (slice_is(pair.name, key))
			return read_text(parser, &pair.value) ? pair.value : LITERAL("");
	check_whole(parser, &reader);
	return LITERAL("");
}

void
attributes_remove(Attributes *attributes, Slice key)
{
	int kept = 0;

	for (int i = 0; i < attributes->count; i++)
		if (!slice_is(attributes->items[i].name, key))
			attributes->items[kept++] = attributes->items[i];
	attributes->count = kept;
}

static bool
join_values(Parser *parser, Slice *first, Slice second)
{
	int size = first->size + 1 + second.size;
	char *joined;

	if (!check_size(parser, size))
		return false;
	joined = MemoryContextAlloc(parser->scratch, size);
	memcpy(joined, first->data, first->size);
	joined[first->size] = ';';
	memcpy(joined + first->size + 1, second.data, second.size);
	*first = (Slice){joined, size};
	return true;
}

bool
attributes_translate(Parser *parser, Attributes *attributes)
{
	Label *items = attributes->items;
	int kept = 0;

	qsort(items, attributes->count, sizeof(Label), compare_pairs);
	for (int i = 0; i < attributes->count; i++)
	{
		Label label = {otlp_label_name(parser->scratch, items[i].name),
					   items[i].value};
		int same = 0;

		if (label.name.size == 0)
			return parser_fault_in(parser, "attribute", items[i].name,
								   "has no ASCII letter or digit in its name");
		while (same < kept && !slice_is(items[same].name, label.name))
			same++;
		if (same == kept)
			items[kept++] = label;
		else if (!join_values(parser, &items[same].value, label.value))
			return false;
	}
	attributes->count = kept;
	return true;
}
