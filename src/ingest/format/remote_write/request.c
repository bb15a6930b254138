/*
 * request.c
 *	  What the two versions of a remote write request have in common.
 */
#include "postgres.h"

#include "ingest/format/remote_write/compression.h"
#include "ingest/format/remote_write/request.h"
#include "ingest/format/remote_write/schema.h"
#include "ingest/format/sample_time.h"

bool
request_add_label(Parser *parser, WrittenSeries *series, Label label)
{
	if (!slice_is(label.name, LITERAL("__name__")))
		return parser_add_tag(parser, label.name, label.value);
	if (series->metric.size > 0 && !slice_is(series->metric, label.value))
		return parser_fault(parser, "a label has two values");
	series->metric = label.value;
	return true;
}

static inline bool
read_time(uint64 number, TimestampTz *time)
{
	int64 milliseconds = (int64) number;

	if (milliseconds < time_to_unix_ms(FIRST_TIME) ||
		milliseconds >= time_to_unix_ms(END_TIME))
		return false;
	*time = (milliseconds - POSTGRES_EPOCH_MS) * 1000;
	return true;
}

static inline void
emit_sample(Parser *parser, const WrittenSeries *series, Slice message)
{
	ProtobufReader reader = protobuf_open(
		message, FIXED64_FIELD(SAMPLE_VALUE) | VARINT_FIELD(SAMPLE_TIME) |
					 VARINT_FIELD(SAMPLE_START_TIME));
	uint64 fields[SAMPLE_START_TIME + 1] = {0};
	uint64 started;
	TimestampTz start = DT_NOBEGIN;
	TimestampTz time;

	while (protobuf_next(&reader))
		fields[reader.id] = reader.number;
	if (!request_check_whole(parser, &reader, "a sample"))
		return;
	if (unlikely(!read_time(fields[SAMPLE_TIME], &time)))
	{
		parser_fault(parser,
					 "time %lld is out of range for milliseconds since 1970",
					 (long long) fields[SAMPLE_TIME]);
		return;
	}
	started = fields[SAMPLE_START_TIME] ? fields[SAMPLE_START_TIME]
										: (uint64) series->created;
	if (started != 0)
		read_time(started, &start);
	parser_set_start(parser, start);
	parser_emit_double(parser, series->metric, time,
					   protobuf_double(fields[SAMPLE_VALUE]));
}

void
request_emit(Parser *parser, const WrittenSeries *series)
{
	ProtobufReader reader =
		protobuf_open(series->samples, BYTES_FIELD(SERIES_SAMPLES));

	if (unlikely(series->metric.size == 0))
	{
		parser_fault(parser, "the series has no label \"__name__\"");
		return;
	}
	if (!parser_wants(parser, series->metric, series->type))
		return;
	if (unlikely(series->has_histograms))
		parser_fault_in(parser, "metric", series->metric,
						"is a native histogram, which is not supported: have "
						"the sender scrape classic histograms, and turn "
						"send_native_histograms off");
	while (protobuf_next(&reader))
	{
		emit_sample(parser, series, reader.bytes);
		CHECK_FOR_INTERRUPTS();
	}
}

FamilyType
request_family_type(uint64 number)
{
	static const FamilyType types[] = {
		FAMILY_UNKNOWN,			FAMILY_COUNTER, FAMILY_GAUGE, FAMILY_HISTOGRAM,
		FAMILY_GAUGE_HISTOGRAM, FAMILY_SUMMARY, FAMILY_INFO,  FAMILY_STATE_SET};

	return number < lengthof(types) ? types[number] : FAMILY_UNKNOWN;
}

void
request_reject(WriteRequest *request)
{
	Slice plain = {request->reject.data, request->reject.len};

	request->rejects.bytes += plain.size;
	parser_end_record(request->parser,
					  snappy_pack(&request->packed_reject, plain));
	resetStringInfo(&request->reject);
}
