/*
 * from_json.c
 *	  Turning an OTLP request in JSON into the same request in protobuf.
 *
 * So one reader serves both encodings.  The JSON reader bounds the nesting, and
 * with it the recursion here.
 */
#include "postgres.h"

#include <math.h>

#include "common/base64.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "ingest/format/fault.h"
#include "ingest/format/number.h"
#include "ingest/format/otlp/from_json.h"
#include "ingest/format/otlp/schema.h"
#include "ingest/format/protobuf.h"

typedef enum FieldType
{
	FIELD_MESSAGE,
	FIELD_STRING,
	FIELD_BASE64,
	FIELD_BOOL,
	FIELD_TEMPORALITY,
	FIELD_DOUBLE,
	FIELD_UINT64,
	FIELD_INT64,
	FIELD_SINT64,
	FIELD_FIXED64,
	FIELD_SFIXED64
} FieldType;

/* A message is an array of these, ended by one without a name. */
typedef struct Field
{
	const char *name; /* in lower case, and without underscores */
	int id;
	FieldType type;
	const struct Field *message;
	bool repeated;
} Field;

static const Field any_value[8];

static const Field key_value[] = {
	{"key", ATTRIBUTE_KEY, FIELD_STRING},
	{"value", ATTRIBUTE_VALUE, FIELD_MESSAGE, any_value},
	{0}};

static const Field array_value[] = {
	{"values", LIST_VALUES, FIELD_MESSAGE, any_value, true}, {0}};

static const Field map_value[] = {
	{"values", LIST_VALUES, FIELD_MESSAGE, key_value, true}, {0}};

static const Field any_value[8] = {
	{"stringvalue", ANY_STRING, FIELD_STRING},
	{"boolvalue", ANY_BOOL, FIELD_BOOL},
	{"intvalue", ANY_INT, FIELD_INT64},
	{"doublevalue", ANY_DOUBLE, FIELD_DOUBLE},
	{"arrayvalue", ANY_ARRAY, FIELD_MESSAGE, array_value},
	{"kvlistvalue", ANY_MAP, FIELD_MESSAGE, map_value},
	{"bytesvalue", ANY_BYTES, FIELD_BASE64},
	{0}};

static const Field number_point[] = {
	{"attributes", NUMBER_ATTRIBUTES, FIELD_MESSAGE, key_value, true},
	{"starttimeunixnano", POINT_START_TIME, FIELD_FIXED64},
	{"timeunixnano", POINT_TIME, FIELD_FIXED64},
	{"asdouble", NUMBER_AS_DOUBLE, FIELD_DOUBLE},
	{"asint", NUMBER_AS_INT, FIELD_SFIXED64},
	{"flags", NUMBER_FLAGS, FIELD_UINT64},
	{0}};

static const Field histogram_point[] = {
	{"attributes", HISTOGRAM_ATTRIBUTES, FIELD_MESSAGE, key_value, true},
	{"starttimeunixnano", POINT_START_TIME, FIELD_FIXED64},
	{"timeunixnano", POINT_TIME, FIELD_FIXED64},
	{"count", POINT_COUNT, FIELD_FIXED64},
	{"sum", POINT_SUM, FIELD_DOUBLE},
	{"bucketcounts", HISTOGRAM_BUCKET_COUNTS, FIELD_FIXED64, NULL, true},
	{"explicitbounds", HISTOGRAM_BOUNDS, FIELD_DOUBLE, NULL, true},
	{"flags", HISTOGRAM_FLAGS, FIELD_UINT64},
	{0}};

/* These are not stored, but their rejects are to be whole. */
static const Field exponential_buckets[] = {
	{"offset", BUCKETS_OFFSET, FIELD_SINT64},
	{"bucketcounts", BUCKETS_COUNTS, FIELD_UINT64, NULL, true},
	{0}};

static const Field exponential_point[] = {
	{"attributes", EXPONENTIAL_ATTRIBUTES, FIELD_MESSAGE, key_value, true},
	{"starttimeunixnano", POINT_START_TIME, FIELD_FIXED64},
	{"timeunixnano", POINT_TIME, FIELD_FIXED64},
	{"count", POINT_COUNT, FIELD_FIXED64},
	{"sum", POINT_SUM, FIELD_DOUBLE},
	{"scale", EXPONENTIAL_SCALE, FIELD_SINT64},
	{"zerocount", EXPONENTIAL_ZERO_COUNT, FIELD_FIXED64},
	{"positive", EXPONENTIAL_POSITIVE, FIELD_MESSAGE, exponential_buckets},
	{"negative", EXPONENTIAL_NEGATIVE, FIELD_MESSAGE, exponential_buckets},
	{"flags", EXPONENTIAL_FLAGS, FIELD_UINT64},
	{"zerothreshold", EXPONENTIAL_ZERO_THRESHOLD, FIELD_DOUBLE},
	{0}};

static const Field quantile[] = {{"quantile", QUANTILE_QUANTILE, FIELD_DOUBLE},
								 {"value", QUANTILE_VALUE, FIELD_DOUBLE},
								 {0}};

static const Field summary_point[] = {
	{"attributes", SUMMARY_ATTRIBUTES, FIELD_MESSAGE, key_value, true},
	{"starttimeunixnano", POINT_START_TIME, FIELD_FIXED64},
	{"timeunixnano", POINT_TIME, FIELD_FIXED64},
	{"count", POINT_COUNT, FIELD_FIXED64},
	{"sum", POINT_SUM, FIELD_DOUBLE},
	{"quantilevalues", SUMMARY_QUANTILES, FIELD_MESSAGE, quantile, true},
	{"flags", SUMMARY_FLAGS, FIELD_UINT64},
	{0}};

static const Field numbers[] = {
	{"datapoints", DATA_POINTS, FIELD_MESSAGE, number_point, true},
	{"aggregationtemporality", DATA_TEMPORALITY, FIELD_TEMPORALITY},
	{"ismonotonic", DATA_IS_MONOTONIC, FIELD_BOOL},
	{0}};

static const Field histogram[] = {
	{"datapoints", DATA_POINTS, FIELD_MESSAGE, histogram_point, true},
	{"aggregationtemporality", DATA_TEMPORALITY, FIELD_TEMPORALITY},
	{0}};

static const Field exponential[] = {
	{"datapoints", DATA_POINTS, FIELD_MESSAGE, exponential_point, true},
	{"aggregationtemporality", DATA_TEMPORALITY, FIELD_TEMPORALITY},
	{0}};

static const Field summary[] = {
	{"datapoints", DATA_POINTS, FIELD_MESSAGE, summary_point, true}, {0}};

static const Field metric[] = {
	{"name", OTLP_METRIC_NAME, FIELD_STRING},
	{"description", OTLP_METRIC_DESCRIPTION, FIELD_STRING},
	{"unit", OTLP_METRIC_UNIT, FIELD_STRING},
	{"gauge", OTLP_GAUGE, FIELD_MESSAGE, numbers},
	{"sum", OTLP_SUM, FIELD_MESSAGE, numbers},
	{"histogram", OTLP_HISTOGRAM, FIELD_MESSAGE, histogram},
	{"exponentialhistogram", OTLP_EXPONENTIAL_HISTOGRAM, FIELD_MESSAGE,
	 exponential},
	{"summary", OTLP_SUMMARY, FIELD_MESSAGE, summary},
	{0}};

static const Field scope_metrics[] = {
	{"metrics", SCOPE_METRICS, FIELD_MESSAGE, metric, true}, {0}};

static const Field resource[] = {
	{"attributes", RESOURCE_ATTRIBUTES, FIELD_MESSAGE, key_value, true}, {0}};

static const Field resource_metrics[] = {
	{"resource", RESOURCE_METRICS_RESOURCE, FIELD_MESSAGE, resource},
	{"scopemetrics", RESOURCE_METRICS_SCOPES, FIELD_MESSAGE, scope_metrics,
	 true},
	{0}};

static const Field request[] = {{"resourcemetrics", REQUEST_RESOURCE_METRICS,
								 FIELD_MESSAGE, resource_metrics, true},
								{0}};

/*
 * Protobuf begins with a line feed and a length, which may spell a bracket.
 * But each metric then has a tag that is a control character.
 */
bool
otlp_is_json(Slice message)
{
	const char *end = slice_end(message);
	const char *p = skip_spaces_and_marks(message.data, end);

	return (p == end || *p == '{' || *p == '[') &&
		   (message.data[0] != '\n' ||
			!memchr(message.data, SCOPE_METRICS << 3 | WIRE_BYTES,
					message.size));
}

/* Keys are in camel case by the standard, and in snake case by some writers. */
static bool
is_named(Slice key, const char *name)
{
	for (const char *p = key.data; p < slice_end(key); p++)
		if (*p != '_' && (*p | 0x20) != *name++)
			return false;
	return *name == '\0';
}

/*
 * A string that is no text should cost only the points that have it.  So it is
 * passed on, with a NUL if need be, for the reader of protobuf to reject.
 */
static void
put_string(Parser *parser, StringInfo out, int id, JsonItem item)
{
	int start = protobuf_begin(out, id);
	bool lexed = !parser_has_fault(parser);
	Slice text = json_item_text(parser, item);

	appendBinaryStringInfo(out, text.data, text.size);
	if (lexed && parser_has_fault(parser))
		appendStringInfoChar(out, '\0');
	if (lexed ||
		pg_encoding_verifymbstr(PG_UTF8, text.data, text.size) < text.size)
		parser_forget_fault(parser);
	protobuf_end(out, start);
}

/* Protobuf's JSON allows the alphabet for URLs too, and needs no padding. */
static bool
put_base64(StringInfo out, int id, Slice text)
{
	int start = protobuf_begin(out, id);
	char *standard = palloc(text.size + 3);
	int length = 0;
	int size;

	for (const char *p = text.data; p < slice_end(text); p++)
		if (*p == '-' || *p == '_')
			standard[length++] = *p == '-' ? '+' : '/';
		else if (!is_space(*p))
			standard[length++] = *p;
	while (length % 4 != 0)
		standard[length++] = '=';

	size = pg_b64_dec_len(length);
	enlargeStringInfo(out, size);
	size =
		pg_b64_decode(standard, length, (void *) (out->data + out->len), size);
	pfree(standard);
	out->len += Max(size, 0);
	protobuf_end(out, start);
	return size >= 0;
}

static bool
put_double(StringInfo out, int id, Slice text)
{
	Decimal number;
	bool finite = decimal_read(text, &number);
	char *copy;
	double value;

	if (!finite && !number_is_special(text))
		return false;
	copy = pnstrdup(text.data, text.size);
	value = strtod(copy, NULL);
	pfree(copy);
	protobuf_put_fixed64(out, id, protobuf_double_bits(value));
	return !finite || isfinite(value);
}

static bool
put_integer(StringInfo out, const Field *field, Slice text)
{
	bool is_signed = field->type == FIELD_INT64 ||
					 field->type == FIELD_SINT64 ||
					 field->type == FIELD_SFIXED64;
	Decimal number;
	uint64 bits;
	bool exact;

	if (!decimal_read(text, &number) ||
		!decimal_scale(&number, 0, &bits, &exact) || !exact ||
		(is_signed ? bits > (uint64) PG_INT64_MAX + number.negative
				   : number.negative && bits > 0))
		return false;
	if (field->type == FIELD_SINT64)
		bits = 2 * bits - (number.negative && bits > 0);
	else if (number.negative)
		bits = -bits;

	if (field->type == FIELD_FIXED64 || field->type == FIELD_SFIXED64)
		protobuf_put_fixed64(out, field->id, bits);
	else
		protobuf_put_varint(out, field->id, bits);
	return true;
}

/* The standard has numbers for an enumeration, and plain protobuf names. */
static Slice
temporality_number(Slice text)
{
	if (slice_is(text, LITERAL("AGGREGATION_TEMPORALITY_CUMULATIVE")))
		return LITERAL(CppAsString2(TEMPORALITY_CUMULATIVE));
	if (slice_is(text, LITERAL("AGGREGATION_TEMPORALITY_DELTA")))
		return LITERAL(CppAsString2(TEMPORALITY_DELTA));
	if (slice_is(text, LITERAL("AGGREGATION_TEMPORALITY_UNSPECIFIED")))
		return LITERAL("0");
	return text;
}

/* Return false if the item is not of the field's type. */
static bool
put_scalar(Parser *parser, StringInfo out, const Field *field, JsonItem item)
{
	switch (field->type)
	{
		case FIELD_MESSAGE:
			return false;
		case FIELD_STRING:
			if (item.type == ITEM_STRING)
				put_string(parser, out, field->id, item);
			return item.type == ITEM_STRING;
		case FIELD_BASE64:
			return item.type == ITEM_STRING &&
				   put_base64(out, field->id, json_item_text(parser, item));
		case FIELD_BOOL:
			protobuf_put_varint(out, field->id, item.data[0] == 't');
			return item.type == ITEM_BOOLEAN;
		case FIELD_DOUBLE:
			return put_double(out, field->id, json_item_text(parser, item));
		case FIELD_TEMPORALITY:
			return put_integer(
				out, field, temporality_number(json_item_text(parser, item)));
		default:
			return put_integer(out, field, json_item_text(parser, item));
	}
}

static int put_members(JsonReader *reader, StringInfo out,
					   const Field *message);

/* With "element", the value stands in the array of a repeated field. */
static void
put_value(JsonReader *reader, StringInfo out, const Field *field, Slice key,
		  bool element)
{
	Parser *parser = reader->parser;
	bool wants_array = field->repeated && !element;
	JsonItem item;

	CHECK_FOR_INTERRUPTS();
	if (parser_has_fault(parser))
		json_read_item(reader);
	else if (wants_array && json_enter(reader, '['))
		while (json_next_element(reader))
			put_value(reader, out, field, key, true);
	else if (!wants_array && field->message && json_enter(reader, '{'))
	{
		int start = protobuf_begin(out, field->id);

		put_members(reader, out, field->message);
		protobuf_end(out, start);
	}
	else if ((item = json_read_item(reader)).type == ITEM_NULL
				 ? element
				 : wants_array || !put_scalar(parser, out, field, item))
		parser_fault_in(parser, "OTLP member", key,
						"has a value of the wrong type, or out of range");
}

/* Return how many members are unknown. */
static int
put_members(JsonReader *reader, StringInfo out, const Field *message)
{
	int unknown = 0;
	Slice key;

	while (json_next_member(reader, &key))
	{
		const Field *field = message;

		while (field->name && !is_named(key, field->name))
			field++;
		if (field->name)
			put_value(reader, out, field, key, false);
		else
		{
			json_read_item(reader);
			unknown++;
		}
	}
	return unknown;
}

void
otlp_from_json(JsonReader *reader, StringInfo out)
{
	if (put_members(reader, out, request) > 0 && out->len == 0)
		parser_fault(reader->parser, "document has no \"resourceMetrics\"");
}
