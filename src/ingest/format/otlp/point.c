/*
 * point.c
 *	  From an OTLP data point to samples.
 */
#include "postgres.h"

#include <math.h>

#include "common/int.h"

#include "glue/calendar.h"
#include "ingest/format/otlp/attributes.h"
#include "ingest/format/otlp/point.h"
#include "ingest/format/otlp/schema.h"
#include "ingest/format/protobuf.h"
#include "ingest/format/record.h"

#define TARGET_INFO "target_info"

/* Where the kinds of point differ. */
typedef struct PointLayout
{
	int attributes;
	int flags;
	ProtobufSchema values;
} PointLayout;

static const PointLayout number_layout = {NUMBER_ATTRIBUTES, NUMBER_FLAGS,
										  FIXED64_FIELD(NUMBER_AS_DOUBLE) |
											  FIXED64_FIELD(NUMBER_AS_INT)};

static const PointLayout histogram_layout = {
	HISTOGRAM_ATTRIBUTES, HISTOGRAM_FLAGS,
	FIXED64_FIELD(POINT_COUNT) | FIXED64_FIELD(POINT_SUM)};

static const PointLayout summary_layout = {SUMMARY_ATTRIBUTES, SUMMARY_FLAGS,
										   FIXED64_FIELD(POINT_COUNT) |
											   FIXED64_FIELD(POINT_SUM)};

typedef struct Point
{
	Parser *parser;
	const PointSource *source;
	Slice message;
	uint64 fields[16]; /* its numbers, or 0 */
	uint32 present;	   /* a bit for each of them */
	TimestampTz time;
	TimestampTz start;
	bool stale;
	Attributes *attributes;
} Point;

static bool
has_field(const Point *point, int id)
{
	return (point->present >> id) & 1;
}

static TimestampTz
from_nanoseconds(uint64 time)
{
	if (time == 0)
		return DT_NOBEGIN;
	return UNIX_EPOCH + (int64) (time / 1000);
}

static bool
check_whole(Parser *parser, const ProtobufReader *reader)
{
	return !reader->broken ||
		   parser_fault(parser, "a data point is not valid protobuf");
}

/* The labels that we give take the place of attributes of their names. */
static bool
translate(Parser *parser, const PointSource *source, Attributes *attributes)
{
	if (!attributes_translate(parser, attributes))
		return false;
	attributes_remove(attributes, LITERAL("__name__"));
	if (source->job.size > 0)
		attributes_remove(attributes, LITERAL("job"));
	if (source->instance.size > 0)
		attributes_remove(attributes, LITERAL("instance"));
	return true;
}

/* Replace the record's labels.  "extra" may have an empty name. */
static bool
set_labels(Parser *parser, const PointSource *source,
		   const Attributes *attributes, Label extra)
{
	parser_forget_labels(parser);
	for (int i = 0; i < attributes->count; i++)
	{
		Label label = attributes->items[i];

		if (!slice_is(label.name, extra.name) &&
			!parser_add_tag(parser, label.name, label.value))
			return false;
	}
	return parser_add_tag(parser, LITERAL("instance"), source->instance) &&
		   parser_add_tag(parser, LITERAL("job"), source->job) &&
		   parser_add_tag(parser, extra.name, extra.value);
}

static bool
read_point(Point *point, const PointLayout *layout)
{
	Parser *parser = point->parser;
	ProtobufReader reader = protobuf_open(
		point->message, FIXED64_FIELD(POINT_START_TIME) |
							FIXED64_FIELD(POINT_TIME) |
							VARINT_FIELD(layout->flags) | layout->values);

	while (protobuf_next(&reader))
	{
		point->fields[reader.id] = reader.number;
		point->present |= 1U << reader.id;
	}
	if (!check_whole(parser, &reader))
		return false;
	point->time = from_nanoseconds(point->fields[POINT_TIME]);
	point->start = from_nanoseconds(point->fields[POINT_START_TIME]);
	point->stale = point->fields[layout->flags] & FLAG_NO_RECORDED_VALUE;
	if (point->time == DT_NOBEGIN)
		return parser_fault_in(parser, "metric", point->source->metric,
							   "has a data point without a time");
	return attributes_read(parser, point->message, layout->attributes,
						   point->attributes) &&
		   translate(parser, point->source, point->attributes) &&
		   set_labels(parser, point->source, point->attributes,
					  (Label){LITERAL(""), LITERAL("")});
}

/* Ask for the metric with this suffix, or without one for the metric itself. */
static bool
wants(Parser *parser, const PointSource *source, Slice suffix, Slice *metric)
{
	*metric = suffix.size > 0
				  ? parser_join_metric(parser, source->metric, suffix)
				  : source->metric;
	return parser_wants(parser, *metric,
						suffix.size > 0 || source->type == FAMILY_COUNTER
							? METRIC_COUNTER
							: METRIC_GAUGE);
}

bool
point_is_wanted(Parser *parser, const PointSource *source)
{
	bool histogram = source->type == FAMILY_HISTOGRAM;
	Slice metric;

	return wants(parser, source, histogram ? LITERAL("bucket") : LITERAL(""),
				 &metric) ||
		   ((histogram || source->type == FAMILY_SUMMARY) &&
			(wants(parser, source, LITERAL("sum"), &metric) ||
			 wants(parser, source, LITERAL("count"), &metric)));
}

typedef enum NumberType
{
	NUMBER_DOUBLE,
	NUMBER_SIGNED,
	NUMBER_UNSIGNED
} NumberType;

static void
emit(const Point *point, Slice suffix, NumberType type, uint64 bits)
{
	Parser *parser = point->parser;
	Slice metric;

	if (!wants(parser, point->source, suffix, &metric))
		return;
	parser_set_start(parser, point->start);
	if (point->stale)
		parser_emit_stale(parser, metric, point->time);
	else if (type == NUMBER_DOUBLE)
		parser_emit_double(parser, metric, point->time, protobuf_double(bits));
	else if (type == NUMBER_SIGNED)
		parser_emit_signed(parser, metric, point->time, (int64) bits);
	else
		parser_emit_unsigned(parser, metric, point->time, bits);
}

static void
emit_number(const Point *point)
{
	if (has_field(point, NUMBER_AS_INT))
		emit(point, LITERAL(""), NUMBER_SIGNED, point->fields[NUMBER_AS_INT]);
	else if (has_field(point, NUMBER_AS_DOUBLE) || point->stale)
		emit(point, LITERAL(""), NUMBER_DOUBLE,
			 point->fields[NUMBER_AS_DOUBLE]);
	else
		parser_fault_in(point->parser, "metric", point->source->metric,
						"has a data point without a value");
}

/* Give the record one more label, with a number's text in "room". */
static bool
label_with(const Point *point, Slice name, double value, StringInfo room)
{
	CHECK_FOR_INTERRUPTS();
	resetStringInfo(room);
	if (isinf(value))
		appendStringInfoString(room, value > 0 ? "+Inf" : "-Inf");
	else
		append_plain_double(room, value);
	return set_labels(point->parser, point->source, point->attributes,
					  (Label){name, {room->data, room->len}});
}

/* A histogram's buckets, but for its last, which has no bound. */
typedef struct Buckets
{
	ProtobufNumbers bounds;
	ProtobufNumbers counts;
} Buckets;

static bool
check_buckets(const Point *point, Buckets buckets)
{
	int64 bounds = 0;
	int64 counts = 0;
	uint64 total = 0;
	uint64 number;
	double last = 0;
	bool sound = true;

	while (protobuf_next_number(&buckets.bounds, &number))
	{
		double bound = protobuf_double(number);

		sound &= bounds++ == 0 ? !isnan(bound) : bound > last;
		last = bound;
	}
	for (; protobuf_next_number(&buckets.counts, &number); counts++)
		sound &= !pg_add_u64_overflow(total, number, &total);
	if (!check_whole(point->parser, &buckets.bounds.fields) ||
		!check_whole(point->parser, &buckets.counts.fields))
		return false;
	return (sound &&
			(counts == bounds + 1 || counts + bounds == 0 || point->stale)) ||
		   parser_fault_in(point->parser, "histogram", point->source->metric,
						   "must have rising bounds, and one count more than "
						   "bounds");
}

static void
emit_histogram(const Point *point, StringInfo room)
{
	Buckets buckets = {
		protobuf_open_numbers(point->message, HISTOGRAM_BOUNDS, WIRE_FIXED64),
		protobuf_open_numbers(point->message, HISTOGRAM_BUCKET_COUNTS,
							  WIRE_FIXED64)};
	uint64 total = 0;
	uint64 bound;
	uint64 count;

	if (!check_buckets(point, buckets))
		return;
	if (has_field(point, POINT_SUM) || point->stale)
		emit(point, LITERAL("sum"), NUMBER_DOUBLE, point->fields[POINT_SUM]);
	emit(point, LITERAL("count"), NUMBER_UNSIGNED, point->fields[POINT_COUNT]);
	while (protobuf_next_number(&buckets.bounds, &bound) &&
		   protobuf_double(bound) < INFINITY)
	{
		if (protobuf_next_number(&buckets.counts, &count))
			total += count;
		if (!label_with(point, LITERAL("le"), protobuf_double(bound), room))
			return;
		emit(point, LITERAL("bucket"), NUMBER_UNSIGNED, total);
	}
	if (label_with(point, LITERAL("le"), INFINITY, room))
		emit(point, LITERAL("bucket"), NUMBER_UNSIGNED,
			 point->fields[POINT_COUNT]);
}

static void
emit_summary(const Point *point, StringInfo room)
{
	ProtobufReader quantiles =
		protobuf_open(point->message, BYTES_FIELD(SUMMARY_QUANTILES));

	emit(point, LITERAL("sum"), NUMBER_DOUBLE, point->fields[POINT_SUM]);
	emit(point, LITERAL("count"), NUMBER_UNSIGNED, point->fields[POINT_COUNT]);
	while (protobuf_next(&quantiles))
	{
		ProtobufReader reader =
			protobuf_open(quantiles.bytes, FIXED64_FIELD(QUANTILE_QUANTILE) |
											   FIXED64_FIELD(QUANTILE_VALUE));
		uint64 fields[QUANTILE_VALUE + 1] = {0};

		while (protobuf_next(&reader))
			fields[reader.id] = reader.number;
		if (!check_whole(point->parser, &reader) ||
			!label_with(point, LITERAL("quantile"),
						protobuf_double(fields[QUANTILE_QUANTILE]), room))
			return;
		emit(point, LITERAL(""), NUMBER_DOUBLE, fields[QUANTILE_VALUE]);
	}
	check_whole(point->parser, &quantiles);
}

static StringInfo
make_room(Parser *parser)
{
	MemoryContext caller = MemoryContextSwitchTo(parser->scratch);
	StringInfo room = makeStringInfo();

	MemoryContextSwitchTo(caller);
	return room;
}

TimestampTz
point_emit(Parser *parser, const PointSource *source, Slice message)
{
	Attributes attributes;
	Point point = {.parser = parser,
				   .source = source,
				   .message = message,
				   .attributes = &attributes};

	if (source->kind == OTLP_HISTOGRAM)
	{
		if (read_point(&point, &histogram_layout))
			emit_histogram(&point, make_room(parser));
	}
	else if (source->kind == OTLP_SUMMARY)
	{
		if (read_point(&point, &summary_layout))
			emit_summary(&point, make_room(parser));
	}
	else if (read_point(&point, &number_layout))
		emit_number(&point);
	return point.time;
}

void
point_emit_target_info(Parser *parser, const PointSource *source,
					   Slice resource, TimestampTz time)
{
	Attributes attributes;

	if (source->job.size + source->instance.size == 0 ||
		!parser_wants(parser, LITERAL(TARGET_INFO), METRIC_GAUGE) ||
		!attributes_read(parser, resource, RESOURCE_ATTRIBUTES, &attributes))
		return;
	attributes_remove(&attributes, LITERAL(SERVICE_NAMESPACE));
	attributes_remove(&attributes, LITERAL(SERVICE_NAME));
	attributes_remove(&attributes, LITERAL(SERVICE_INSTANCE));
	if (attributes.count == 0 || !translate(parser, source, &attributes) ||
		!set_labels(parser, source, &attributes,
					(Label){LITERAL(""), LITERAL("")}))
		return;
	parser_declare(parser, LITERAL(TARGET_INFO), FAMILY_GAUGE, LITERAL(""),
				   LITERAL("Target metadata"));
	parser_emit_unsigned(parser, LITERAL(TARGET_INFO), time, 1);
}
