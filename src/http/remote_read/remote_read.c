/*
 * remote_read.c
 *	  Answering a request of Prometheus' remote read protocol.
 */
#include "postgres.h"

#include "http/remote_read/chunked_answer.h"
#include "http/remote_read/remote_read.h"
#include "http/remote_read/sampled_answer.h"

struct RemoteRead
{
	List *selections;		/* a ReadSelection for each query */
	SampledAnswer *sampled; /* NULL if the answer is in chunks */
};

RemoteRead *
remote_read_begin(const Stream *stream, Snapshot snapshot, const char *data,
				  size_t size)
{
	ReadRequest parsed = read_request_parse(data, size);
	RemoteRead *request = palloc0(sizeof(RemoteRead));
	ListCell *cell;

	foreach (cell, parsed.queries)
		request->selections =
			lappend(request->selections,
					read_selection_create(stream, snapshot, lfirst(cell)));
	if (!parsed.wants_chunks)
		request->sampled = sampled_answer_measure(request->selections);
	return request;
}

const char *
remote_read_content_type(const RemoteRead *request)
{
	return request->sampled ? "application/x-protobuf"
							: "application/x-streamed-protobuf; "
							  "proto=prometheus.ChunkedReadResponse";
}

const char *
remote_read_content_encoding(const RemoteRead *request)
{
	return request->sampled ? "snappy" : NULL;
}

void
remote_read_run(RemoteRead *request, RemoteReadWriter writer, void *arg)
{
	ListCell *cell;

	if (request->sampled)
		sampled_answer_write(request->sampled, writer, arg);
	else
		chunked_answer_write(request->selections, writer, arg);
	foreach (cell, request->selections)
		read_selection_end(lfirst(cell));
}
