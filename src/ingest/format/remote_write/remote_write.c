/*
 * remote_write.c
 *	  The remote_write format: Prometheus' remote write, 1.0 and 2.0.
 *
 * A message is a request's body, compressed as it was sent.  Its fields tell
 * its version.
 */
#include "postgres.h"

#include "ingest/format/remote_write/compression.h"
#include "ingest/format/remote_write/remote_write.h"
#include "ingest/format/remote_write/schema.h"
#include "ingest/format/remote_write/version1.h"
#include "ingest/format/remote_write/version2.h"

#define REQUEST_SCHEMA \
	(BYTES_FIELD(V1_SERIES) | BYTES_FIELD(V1_METADATA) | \
	 BYTES_FIELD(V2_SYMBOLS) | BYTES_FIELD(V2_SERIES))

/* Series depend on symbols and metadata, which may come after them. */
static void
read_request(WriteRequest *request, Slice body)
{
	ProtobufReader reader = protobuf_open(body, REQUEST_SCHEMA);
	bool any = body.size == 0;

	while (protobuf_next(&reader))
	{
		any = true;
		if (reader.id == V1_METADATA)
			version1_read_metadata(request, reader.bytes);
		else if (reader.id == V2_SYMBOLS)
			version2_add_symbol(request, reader.bytes);
	}

	reader = protobuf_open(body, REQUEST_SCHEMA);
	while (protobuf_next(&reader))
	{
		if (reader.id == V1_SERIES)
			version1_read_series(request, reader.bytes);
		else if (reader.id == V2_SERIES)
			version2_read_series(request, reader.bytes);
	}
	if (reader.broken || !any)
		parser_fault(
			request->parser,
			"the message is not the protobuf of a remote write request");
	rebuilt_end_message(request->parser, &request->rejects);
}

static void
read_message(Parser *parser, Slice message)
{
	WriteRequest *request = parser->state;
	const char *problem =
		snappy_unpack(&request->body, message.data, message.size);

	label_cache_begin_message(request->label_cache, parser->given_changes);
	request->parser = parser;
	request->rejects = (RebuiltRejects){0};
	resetStringInfo(&request->symbols);
	resetStringInfo(&request->reject);
	if (problem)
		parser_fault(parser, "%s", problem);
	else
		read_request(request, (Slice){request->body.data, request->body.len});
	parser_end_record(parser, message);
}

static void *
prepare(const Stream *stream)
{
	WriteRequest *request = palloc0(sizeof(WriteRequest));

	request->label_cache = label_cache_create();
	initStringInfo(&request->body);
	initStringInfo(&request->symbols);
	initStringInfo(&request->reject);
	initStringInfo(&request->packed_reject);
	return request;
}

const Format remote_write_format = {"remote_write", prepare, read_message};
