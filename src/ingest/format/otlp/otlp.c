/*
 * otlp.c
 *	  The otlp format: OpenTelemetry's metrics, in protobuf or JSON.
 *
 * A request holds resources, a resource scopes, a scope metrics, and a metric
 * data points.  A point is a record, as senders are told how many were
 * rejected.
 */
#include "postgres.h"

#include "ingest/format/json_document.h"
#include "ingest/format/otlp/attributes.h"
#include "ingest/format/otlp/from_json.h"
#include "ingest/format/otlp/names.h"
#include "ingest/format/otlp/otlp.h"
#include "ingest/format/otlp/point.h"
#include "ingest/format/otlp/schema.h"
#include "ingest/format/protobuf.h"
#include "ingest/format/rebuilt.h"

/* A point finds a target_info no older than this: half of PromQL's lookback. */
#define TARGET_INFO_AGE (150 * USECS_PER_SEC)

#define METRIC_SCHEMA \
	(BYTES_FIELD(OTLP_METRIC_NAME) | BYTES_FIELD(OTLP_METRIC_DESCRIPTION) | \
	 BYTES_FIELD(OTLP_METRIC_UNIT) | BYTES_FIELD(OTLP_GAUGE) | \
	 BYTES_FIELD(OTLP_SUM) | BYTES_FIELD(OTLP_HISTOGRAM) | \
	 BYTES_FIELD(OTLP_EXPONENTIAL_HISTOGRAM) | BYTES_FIELD(OTLP_SUMMARY))

typedef struct Metric
{
	Slice name;
	Slice description;
	Slice unit;
	Slice data;
	uint64 temporality;
	bool monotonic;
} Metric;

/* Why all the points of a resource or a metric are rejects, or "". */
typedef char SharedFault[sizeof(((Parser *) NULL)->fault)];

/* The format's state: where in a request we are. */
typedef struct Request
{
	Parser *parser;
	RebuiltRejects rejects;
	PointSource source;

	Slice resource;
	SharedFault resource_fault;
	TimestampTz target_info_time; /* the last, or DT_NOEND */
	bool target_info_failed;

	Metric metric;
	SharedFault metric_fault;

	/* These are kept from one message to the next. */
	StringInfoData from_json;
	StringInfoData job;
	StringInfoData instance;
	StringInfoData metric_name;
	StringInfoData unit_name;
	StringInfoData reject;
} Request;

static Slice
contents(const StringInfoData *text)
{
	return (Slice){text->data, text->len};
}

static bool
check_whole(Request *request, const ProtobufReader *reader)
{
	if (!reader->broken)
		return true;
	parser_fault(request->parser,
				 "the message is neither the protobuf nor the JSON of an OTLP "
				 "metrics request");
	rebuilt_blame_message(request->parser, &request->rejects);
	return false;
}

static void
share_fault(Parser *parser, SharedFault fault)
{
	strlcpy(fault, parser->fault, sizeof(SharedFault));
	parser_forget_fault(parser);
	parser_end_record(parser, LITERAL(""));
}

/* A reject is a request with this point alone. */
static void
end_point(Request *request, Slice point)
{
	const Metric *metric = &request->metric;
	StringInfo out = &request->reject;
	int starts[4];

	if (!rebuilt_is_needed(request->parser, &request->rejects))
		return;
	resetStringInfo(out);
	starts[0] = protobuf_begin(out, REQUEST_RESOURCE_METRICS);
	protobuf_put_bytes(out, RESOURCE_METRICS_RESOURCE, request->resource);
	starts[1] = protobuf_begin(out, RESOURCE_METRICS_SCOPES);
	starts[2] = protobuf_begin(out, SCOPE_METRICS);
	protobuf_put_bytes(out, OTLP_METRIC_NAME, metric->name);
	protobuf_put_bytes(out, OTLP_METRIC_DESCRIPTION, metric->description);
	protobuf_put_bytes(out, OTLP_METRIC_UNIT, metric->unit);
	starts[3] = protobuf_begin(out, request->source.kind);
	protobuf_put_bytes(out, DATA_POINTS, point);
	if (metric->temporality != 0)
		protobuf_put_varint(out, DATA_TEMPORALITY, metric->temporality);
	if (metric->monotonic)
		protobuf_put_varint(out, DATA_IS_MONOTONIC, true);
	for (int i = lengthof(starts) - 1; i >= 0; i--)
		protobuf_end(out, starts[i]);
	request->rejects.bytes += out->len;
	parser_end_record(request->parser, contents(out));
}

static void
read_point(Request *request, Slice point)
{
	Parser *parser = request->parser;
	TimestampTz time = DT_NOEND;
	bool taken;

	if (request->metric_fault[0] || request->resource_fault[0])
		parser_fault(parser, "%s",
					 request->metric_fault[0] ? request->metric_fault
											  : request->resource_fault);
	else
		time = point_emit(parser, &request->source, point);
	taken = !parser_has_fault(parser);
	end_point(request, point);

	if (taken && !request->target_info_failed &&
		(time < request->target_info_time ||
		 time - request->target_info_time > TARGET_INFO_AGE))
	{
		point_emit_target_info(parser, &request->source, request->resource,
							   time);
		request->target_info_time = time;
		request->target_info_failed = parser_has_fault(parser);
		end_point(request, point);
	}
}

static FamilyType
family_type(int kind, bool monotonic)
{
	if (kind == OTLP_HISTOGRAM || kind == OTLP_EXPONENTIAL_HISTOGRAM)
		return FAMILY_HISTOGRAM;
	if (kind == OTLP_SUMMARY)
		return FAMILY_SUMMARY;
	return kind == OTLP_SUM && monotonic ? FAMILY_COUNTER : FAMILY_GAUGE;
}

static bool
name_metric(Request *request)
{
	Parser *parser = request->parser;
	const Metric *metric = &request->metric;
	PointSource *source = &request->source;

	if (!parser_check_text(parser, metric->name) ||
		!parser_check_text(parser, metric->unit) ||
		!parser_check_text(parser, metric->description))
		return false;
	source->type = family_type(source->kind, metric->monotonic);
	otlp_metric_name(&request->metric_name, metric->name, metric->unit,
					 source->type == FAMILY_COUNTER,
					 source->kind == OTLP_GAUGE);
	otlp_unit_name(&request->unit_name, metric->unit);
	source->metric = contents(&request->metric_name);
	return source->metric.size > 0 ||
		   parser_fault_in(parser, "metric", metric->name,
						   "has no ASCII letter or digit in its name");
}

static bool
check_supported(Request *request)
{
	const Metric *metric = &request->metric;
	int kind = request->source.kind;
	const char *problem;

	if (kind == OTLP_EXPONENTIAL_HISTOGRAM)
		problem = "is an exponential histogram, which is not supported: set "
				  "OTEL_EXPORTER_OTLP_METRICS_DEFAULT_HISTOGRAM_AGGREGATION to "
				  "explicit_bucket_histogram";
	else if (kind == OTLP_GAUGE || kind == OTLP_SUMMARY ||
			 metric->temporality == TEMPORALITY_CUMULATIVE)
		return true;
	else if (metric->temporality == TEMPORALITY_DELTA)
		problem = "has delta temporality, which is not supported: set "
				  "OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE to "
				  "cumulative, or use the Collector's deltatocumulative";
	else
		problem = "has no aggregation temporality, which must be cumulative";
	return parser_fault_in(request->parser, "metric", metric->name, problem);
}

/* Fill in request->metric.  Return false if it is broken or has no data. */
static bool
open_metric(Request *request, Slice message)
{
	ProtobufReader reader = protobuf_open(message, METRIC_SCHEMA);
	Metric *metric = &request->metric;

	*metric = (Metric){LITERAL(""), LITERAL(""), LITERAL(""), LITERAL("")};
	while (protobuf_next(&reader))
	{
		if (reader.id == OTLP_METRIC_NAME)
			metric->name = reader.bytes;
		else if (reader.id == OTLP_METRIC_DESCRIPTION)
			metric->description = reader.bytes;
		else if (reader.id == OTLP_METRIC_UNIT)
			metric->unit = reader.bytes;
		else
		{
			metric->data = reader.bytes;
			request->source.kind = reader.id;
		}
	}
	if (!check_whole(request, &reader) || metric->data.size == 0)
		return false;

	reader = protobuf_open(metric->data, BYTES_FIELD(DATA_POINTS) |
											 VARINT_FIELD(DATA_TEMPORALITY) |
											 VARINT_FIELD(DATA_IS_MONOTONIC));
	while (protobuf_next(&reader))
	{
		if (reader.id == DATA_TEMPORALITY)
			metric->temporality = reader.number;
		else if (reader.id == DATA_IS_MONOTONIC)
			metric->monotonic = reader.number != 0;
	}
	return check_whole(request, &reader);
}

static void
read_metric(Request *request, Slice message)
{
	Parser *parser = request->parser;
	const PointSource *source = &request->source;
	ProtobufReader points;

	CHECK_FOR_INTERRUPTS();
	if (!open_metric(request, message))
		return;
	if (name_metric(request))
	{
		if (!point_is_wanted(parser, source))
			return;
		if (check_supported(request))
			parser_declare(parser, source->metric, source->type,
						   contents(&request->unit_name),
						   request->metric.description);
	}
	share_fault(parser, request->metric_fault);

	points = protobuf_open(request->metric.data, BYTES_FIELD(DATA_POINTS));
	while (protobuf_next(&points))
		read_point(request, points.bytes);
}

static void
append_attribute(Request *request, StringInfo out, Slice key)
{
	Slice value = attributes_find(request->parser, request->resource,
								  RESOURCE_ATTRIBUTES, key);

	if (value.size > 0 && out->len > 0)
		appendStringInfoChar(out, '/');
	appendBinaryStringInfo(out, value.data, value.size);
}

/*
 * Work out "job" and "instance".  Other attributes matter to target_info only.
 */
static void
identify_resource(Request *request)
{
	int unnamed;

	resetStringInfo(&request->job);
	append_attribute(request, &request->job, LITERAL(SERVICE_NAMESPACE));
	unnamed = request->job.len;
	append_attribute(request, &request->job, LITERAL(SERVICE_NAME));
	if (request->job.len == unnamed)
		resetStringInfo(&request->job);
	resetStringInfo(&request->instance);
	append_attribute(request, &request->instance, LITERAL(SERVICE_INSTANCE));
	share_fault(request->parser, request->resource_fault);

	request->source.job = contents(&request->job);
	request->source.instance = contents(&request->instance);
	request->target_info_time = DT_NOEND;
	request->target_info_failed = false;
}

static void
read_resource(Request *request, Slice message)
{
	ProtobufReader reader =
		protobuf_open(message, BYTES_FIELD(RESOURCE_METRICS_RESOURCE) |
								   BYTES_FIELD(RESOURCE_METRICS_SCOPES));

	request->resource = LITERAL("");
	while (protobuf_next(&reader))
		if (reader.id == RESOURCE_METRICS_RESOURCE)
			request->resource = reader.bytes;
	if (!check_whole(request, &reader))
		return;
	identify_resource(request);

	reader = protobuf_open(message, BYTES_FIELD(RESOURCE_METRICS_SCOPES));
	while (protobuf_next(&reader))
	{
		ProtobufReader metrics =
			protobuf_open(reader.bytes, BYTES_FIELD(SCOPE_METRICS));

		while (protobuf_next(&metrics))
			read_metric(request, metrics.bytes);
		check_whole(request, &metrics);
	}
}

/* Leave a fault of the request as a whole for the caller to reject. */
static void
read_request(Request *request, Slice message)
{
	ProtobufReader reader =
		protobuf_open(message, BYTES_FIELD(REQUEST_RESOURCE_METRICS));
	bool any = message.size == 0;

	request->rejects.message_fault[0] = '\0';
	for (; protobuf_next(&reader); any = true)
		read_resource(request, reader.bytes);
	reader.broken |= !any;
	check_whole(request, &reader);
	rebuilt_end_message(request->parser, &request->rejects);
}

static void
collect_document(JsonReader *reader)
{
	Request *request = reader->parser->state;

	resetStringInfo(&request->from_json);
	otlp_from_json(reader, &request->from_json);
}

static void
emit_document(Parser *parser)
{
	Request *request = parser->state;

	read_request(request, contents(&request->from_json));
}

static void
read_message(Parser *parser, Slice message)
{
	Request *request = parser->state;

	request->parser = parser;
	request->rejects.bytes = 0;
	if (otlp_is_json(message))
		json_read_documents(parser, message, collect_document, emit_document);
	else
	{
		read_request(request, message);
		parser_end_record(parser, message);
	}
}

static void *
prepare(const Stream *stream)
{
	Request *request = palloc0(sizeof(Request));

	initStringInfo(&request->from_json);
	initStringInfo(&request->job);
	initStringInfo(&request->instance);
	initStringInfo(&request->metric_name);
	initStringInfo(&request->unit_name);
	initStringInfo(&request->reject);
	return request;
}

const Format otlp_format = {"otlp", prepare, read_message};
