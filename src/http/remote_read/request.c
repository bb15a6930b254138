/*
 * request.c
 *	  Reading a request of Prometheus' remote read protocol.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "http/remote_read/request.h"
#include "ingest/format/protobuf.h"
#include "ingest/format/remote_write/compression.h"
#include "query/matcher.h"

/* Prometheus sends one query at a time. */
#define MAX_QUERIES 32
#define MAX_MATCHERS 256

/* ReadRequest */
#define REQUEST_QUERIES 1
#define REQUEST_ACCEPTED_TYPES 2

#define ANSWER_SAMPLES 0
#define ANSWER_XOR_CHUNKS 1

/* Query */
#define QUERY_START 1
#define QUERY_END 2
#define QUERY_MATCHERS 3

/* LabelMatcher */
#define MATCHER_TYPE 1
#define MATCHER_NAME 2
#define MATCHER_VALUE 3

static void
require(bool holds, const char *detail)
{
	if (!holds)
		ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
				errmsg("invalid remote read request: %s", detail));
}

static void
require_whole(const ProtobufReader *reader)
{
	require(!reader->broken, "it is not the protobuf of a ReadRequest");
}

static void
require_room(const List *list, int limit, const char *what)
{
	if (list_length(list) == limit)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("remote read request exceeds the limit of %d %s", limit,
					   what));
}

static char *
read_text(Slice text)
{
	return pg_any_to_server(pnstrdup(text.data, text.size), text.size, PG_UTF8);
}

static Matcher *
read_matcher(Slice message)
{
	ProtobufReader reader = protobuf_open(
		message, VARINT_FIELD(MATCHER_TYPE) | BYTES_FIELD(MATCHER_NAME) |
					 BYTES_FIELD(MATCHER_VALUE));
	uint64 kind = MATCH_EQUAL;
	Slice name = LITERAL("");
	Slice value = LITERAL("");

	while (protobuf_next(&reader))
	{
		if (reader.id == MATCHER_TYPE)
			kind = reader.number;
		else
			*(reader.id == MATCHER_NAME ? &name : &value) = reader.bytes;
	}
	require_whole(&reader);
	require(kind <= MATCH_NOT_REGEX, "a matcher has an unknown type");
	require(pg_verify_mbstr(PG_UTF8, name.data, name.size, true) &&
				pg_verify_mbstr(PG_UTF8, value.data, value.size, true),
			"a matcher is not UTF-8 text");
	return matcher_create(read_text(name), (MatchKind) kind, read_text(value));
}

static ReadQuery *
read_query(Slice message)
{
	ProtobufReader reader = protobuf_open(
		message, VARINT_FIELD(QUERY_START) | VARINT_FIELD(QUERY_END) |
					 BYTES_FIELD(QUERY_MATCHERS));
	ReadQuery *query = palloc0(sizeof(ReadQuery));

	while (protobuf_next(&reader))
	{
		if (reader.id == QUERY_MATCHERS)
		{
			require_room(query->matchers, MAX_MATCHERS, "matchers in a query");
			query->matchers =
				lappend(query->matchers, read_matcher(reader.bytes));
		}
		else
			*(reader.id == QUERY_START ? &query->start : &query->end) =
				(int64) reader.number;
	}
	require_whole(&reader);
	return query;
}

/* The client lists the types that it accepts, best first. */
static bool
wants_chunks(Slice message)
{
	ProtobufNumbers types =
		protobuf_open_numbers(message, REQUEST_ACCEPTED_TYPES, WIRE_VARINT);
	bool any = false;
	uint64 type;

	while (protobuf_next_number(&types, &type))
	{
		if (type == ANSWER_SAMPLES || type == ANSWER_XOR_CHUNKS)
			return type == ANSWER_XOR_CHUNKS;
		any = true;
	}
	require_whole(&types.fields);
	require(!any, "it accepts neither SAMPLES nor STREAMED_XOR_CHUNKS");
	return false;
}

ReadRequest
read_request_parse(const char *data, size_t size)
{
	StringInfo body = makeStringInfo();
	const char *problem = snappy_unpack(body, data, size);
	Slice message = {body->data, body->len};
	ProtobufReader reader =
		protobuf_open(message, BYTES_FIELD(REQUEST_QUERIES));
	ReadRequest request = {0};

	require(problem == NULL, problem);
	request.wants_chunks = wants_chunks(message);
	while (protobuf_next(&reader))
	{
		require_room(request.queries, MAX_QUERIES, "queries");
		request.queries = lappend(request.queries, read_query(reader.bytes));
	}
	require_whole(&reader);
	return request;
}
