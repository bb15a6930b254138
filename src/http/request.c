/*
 * request.c
 *	  The way of a request, from its headers to its answer.
 *
 * A request's token is checked, its body is received, and it goes to the
 * stream's consumer or to a reader.  While it waits for any of those workers,
 * its connection is suspended: the library neither reads from it nor ends it.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "http/answer.h"
#include "http/body.h"
#include "http/connection.h"
#include "http/grants.h"
#include "http/parameters.h"
#include "http/pool.h"
#include "http/request.h"
#include "ingest/format/sink.h"

#define TICK_MS 100
#define ANSWER_BLOCK_BYTES (32 * 1024)

/* No answer can be sent in the middle of a body, so one this long gets none. */
#define ENDLESS_BODY_BYTES (4 * MESSAGE_MAX_BYTES)

typedef enum Stage
{
	STAGE_OPENED,
	STAGE_CHECKING,
	STAGE_ADMITTED,
	STAGE_RECEIVING,
	STAGE_WRITING,
	STAGE_READING,	 /* until the reader's verdict */
	STAGE_STREAMING, /* its answer */
	STAGE_ANSWERED
} Stage;

typedef struct Request
{
	MemoryContext memory;
	struct MHD_Connection *handle;
	dlist_node node; /* in "suspended", while it is */
	Stage stage;
	char *uri;
	Head head;
	Grant grant;
	Body body;
	bool has_whole_body;
	Task *task;
	QueuedWrite *write;
	TimestampTz received_at;
	Answer answer; /* until the library has it */
} Request;

static dlist_head suspended = DLIST_STATIC_INIT(suspended);
static bool stopping;

static const Refusal denied = {MHD_HTTP_UNAUTHORIZED, MESSAGE_DENIED};

static Refusal
unavailable(const char *message)
{
	return (Refusal){MHD_HTTP_SERVICE_UNAVAILABLE, message};
}

static void
end_work(Request *request)
{
	if (request->task)
		task_end(request->task);
	if (request->write)
		write_queue_abandon(request->write);
	request->task = NULL;
	request->write = NULL;
	body_free(&request->body);
}

static void
conclude(Request *request, Answer answer)
{
	request->answer = answer;
	request->stage = STAGE_ANSWERED;
	end_work(request);
}

static void
refuse(Request *request, Refusal refusal)
{
	conclude(request, answer_refusal(&request->head, refusal));
}

/* Whatever went wrong, the next such request has its token checked first. */
static void
refuse_and_forget(Request *request, Refusal refusal)
{
	grants_forget(&request->head.credentials);
	refuse(request, refusal);
}

static void
suspend(Request *request)
{
	dlist_push_tail(&suspended, &request->node);
	connection_await(request->handle, AWAIT_SERVER);
	MHD_suspend_connection(request->handle);
}

static void
resume(Request *request)
{
	dlist_delete(&request->node);
	connection_await(request->handle, AWAIT_CLIENT);
	MHD_resume_connection(request->handle);
}

static const char *
header(const Request *request, const char *name)
{
	return MHD_lookup_connection_value(request->handle, MHD_HEADER_KIND, name);
}

static void
read_head(Request *request)
{
	MemoryContext caller = MemoryContextSwitchTo(request->memory);
	Headers headers = {header(request, MHD_HTTP_HEADER_AUTHORIZATION),
					   header(request, MHD_HTTP_HEADER_CONTENT_TYPE),
					   header(request, MHD_HTTP_HEADER_CONTENT_ENCODING),
					   header(request, MHD_HTTP_HEADER_CONTENT_LENGTH)};

	head_parse(&request->head, request->uri, &headers);
	MemoryContextSwitchTo(caller);
}

/* What can be told to anybody. */
static Refusal
refusal_for_all(const Request *request, const char *method)
{
	const Head *head = &request->head;

	if (head->endpoint == ENDPOINT_UNKNOWN)
		return (Refusal){MHD_HTTP_NOT_FOUND,
						 "a path is /DATABASE/STREAM, alone or followed by "
						 "/api/v1/write, /v1/metrics, /write, /api/v2/write or "
						 "/api/v1/read"};
	if (strcmp(method, MHD_HTTP_METHOD_POST) != 0 &&
		strcmp(method, MHD_HTTP_METHOD_PUT) != 0)
		return (Refusal){MHD_HTTP_METHOD_NOT_ALLOWED, "use POST"};
	if (!head->has_credentials)
		return denied;
	if (head->credentials.writes && RecoveryInProgress())
		return unavailable("the server is a standby");
	return (Refusal){0};
}

/* A refusal may tell of the stream, so none rests on a remembered grant. */
static void
begin(Request *request, const char *method)
{
	const Head *head = &request->head;
	Refusal refusal;

	read_head(request);
	refusal = refusal_for_all(request, method);
	if (stopping)
		refuse(request, unavailable("the server is stopping"));
	else if (connection_is_surplus(request->handle))
		refuse(request, unavailable("too many connections; raise "
									"counter_rate.listen_connections"));
	else if (head->endpoint == ENDPOINT_READY)
		conclude(request, answer_ready());
	else if (refusal.status != 0)
		refuse(request, refusal);
	else if (grants_find(&head->credentials, &request->grant) &&
			 head_check(head, request->grant.format).status == 0)
		request->stage = STAGE_ADMITTED;
	else
	{
		request->task = task_start(TASK_CHECK, &head->credentials, (Slice){0});
		request->stage = STAGE_CHECKING;
	}
}

static void
finish_check(Request *request, const Verdict *verdict)
{
	Refusal refusal = {verdict->status, verdict->message};

	if (refusal.status == 0)
		refusal = head_check(&request->head, verdict->grant.format);
	if (refusal.status != 0)
	{
		refuse_and_forget(request, refusal);
		return;
	}
	request->grant = verdict->grant;
	grants_remember(&request->head.credentials, &request->grant);
	request->stage = STAGE_ADMITTED;
	end_work(request);
}

static void
begin_write(Request *request, Slice body)
{
	const Head *head = &request->head;
	Write write = {.consumer = request->grant.consumer,
				   .credentials = head->credentials,
				   .received_at = request->received_at,
				   .time_unit = head->time_unit,
				   .time_multiple = head->time_multiple,
				   .labels = {head->labels.data, head->labels.len},
				   .body = body};

	request->write = write_queue_add(&write);
	request->stage = STAGE_WRITING;
	body_free(&request->body);
	if (request->write == NULL)
		refuse(request, unavailable("the backlog is at its bound"));
}

static void
finish_body(Request *request)
{
	Body *body = &request->body;
	Slice bytes;

	request->has_whole_body = true;
	request->received_at = GetCurrentTimestamp();
	body_finish(body, head_needs_snappy(&request->head, request->grant.format));
	bytes = (Slice){body->data, (int) body->size};
	if (body->refusal.status != 0)
		refuse_and_forget(request, body->refusal);
	else if (stopping)
		refuse(request, unavailable("the server is stopping"));
	else if (request->head.credentials.writes)
		begin_write(request, bytes);
	else
	{
		request->task =
			task_start(TASK_READ, &request->head.credentials, bytes);
		request->stage = STAGE_READING;
	}
}

static void
finish_write(Request *request, const WriteResult *result)
{
	switch (result->outcome)
	{
		case WRITE_COMMITTED:
			conclude(request, answer_write(&request->head, result));
			break;
		case WRITE_INVALID:
			refuse(request, (Refusal){MHD_HTTP_BAD_REQUEST, result->reason});
			break;
		case WRITE_DENIED:
			refuse_and_forget(request, denied);
			break;
		case WRITE_MISSENT:
			refuse_and_forget(request,
							  unavailable("the stream has been restored"));
			break;
		case WRITE_PAUSED:
			refuse_and_forget(request, unavailable(MESSAGE_PAUSED));
			break;
		case WRITE_UNMIGRATED:
			refuse(
				request,
				unavailable(
					"the stream cannot take labels until its storage is migrated, which seal_stream does at once"));
			break;
		case WRITE_FAILED:
			refuse(request, unavailable("the consumer met an error or was "
										"stopped; see counter_rate.streams"));
			break;
	}
}

static void
advance_write(Request *request, TimestampTz now)
{
	WriteResult result;

	if (write_queue_collect(request->write, &result))
	{
		request->write = NULL;
		finish_write(request, &result);
	}
	else if (TimestampDifferenceExceeds(request->received_at, now,
										queue_timeout) &&
			 write_queue_withdraw(request->write))
	{
		request->write = NULL;
		refuse_and_forget(request,
						  unavailable("the stream takes no messages now; see "
									  "counter_rate.streams"));
	}
}

/* An answer that breaks off lacks its last chunk, so the client can tell. */
static ssize_t
give_answer(void *context, uint64_t position, char *into, size_t room)
{
	Request *request = context;
	Slice bytes;
	size_t size;

	switch (request->task ? task_output(request->task, &bytes) : OUTPUT_BROKEN)
	{
		case OUTPUT_PENDING:
			suspend(request);
			return 0;
		case OUTPUT_READY:
			size = Min(room, (size_t) bytes.size);
			memcpy(into, bytes.data, size);
			task_consume(request->task, (int) size);
			return (ssize_t) size;
		case OUTPUT_ENDED:
			return MHD_CONTENT_READER_END_OF_STREAM;
		default:
			return MHD_CONTENT_READER_END_WITH_ERROR;
	}
}

static void
begin_streaming(Request *request, const Verdict *verdict)
{
	if (verdict->status != 0)
	{
		refuse_and_forget(request,
						  (Refusal){verdict->status, verdict->message});
		return;
	}
	request->answer = (Answer){
		MHD_HTTP_OK,
		MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, ANSWER_BLOCK_BYTES,
										  give_answer, request, NULL)};
	answer_add_header(request->answer, MHD_HTTP_HEADER_CONTENT_TYPE,
					  verdict->content_type);
	answer_add_header(request->answer, MHD_HTTP_HEADER_CONTENT_ENCODING,
					  verdict->content_encoding);
	request->stage = STAGE_STREAMING;
}

static void
give_up(Request *request, const char *why)
{
	if (request->stage == STAGE_STREAMING)
		end_work(request);
	else
		refuse(request, unavailable(why));
}

/* Return whether the library has something to do for the request again. */
static bool
advance(Request *request, TimestampTz now)
{
	const Verdict *verdict = request->task ? task_verdict(request->task) : NULL;
	Stage stage = request->stage;
	Slice bytes;

	if (stage == STAGE_WRITING)
		advance_write(request, now);
	else if (stage == STAGE_CHECKING && verdict)
		finish_check(request, verdict);
	else if (stage == STAGE_READING && verdict)
		begin_streaming(request, verdict);
	else if (stage == STAGE_STREAMING)
		return task_output(request->task, &bytes) != OUTPUT_PENDING;
	return request->stage != stage;
}

TimestampTz
requests_advance(void)
{
	static TimestampTz tick_at = 0;
	TimestampTz now = GetCurrentTimestamp();
	bool ticks = now >= tick_at;
	bool resumed = false;
	dlist_mutable_iter iterator;

	if (ticks)
		tick_at = TimestampTzPlusMilliseconds(now, TICK_MS);
	dlist_foreach_modify (iterator, &suspended)
	{
		Request *request = dlist_container(Request, node, iterator.cur);

		if (!advance(request, now))
		{
			if (!stopping && !(ticks && request->stage >= STAGE_READING &&
							   connection_client_has_left(request->handle)))
				continue;
			give_up(request, stopping ? "the server is stopping"
									  : "the client has closed the connection");
		}
		resume(request);
		resumed = true;
	}

	/* The library does not wake us for a connection that we have resumed. */
	if (resumed)
		return now;
	return dlist_is_empty(&suspended) ? DT_NOEND : tick_at;
}

void
requests_stop(void)
{
	stopping = true;
}

void *
request_open(void *arg, const char *uri, struct MHD_Connection *handle)
{
	MemoryContext memory = AllocSetContextCreate(
		TopMemoryContext, "counter_rate request", ALLOCSET_DEFAULT_SIZES);
	Request *request = MemoryContextAllocZero(memory, sizeof(Request));

	request->memory = memory;
	request->handle = handle;
	request->uri = MemoryContextStrdup(memory, uri ? uri : "");
	connection_await(handle, AWAIT_CLIENT);
	return request;
}

static enum MHD_Result
send_answer(Request *request)
{
	Answer answer = request->answer;
	enum MHD_Result result;

	if (answer.response == NULL)
		return MHD_NO;
	if (!request->has_whole_body)
		connection_linger(request->handle);
	request->answer.response = NULL;
	result =
		MHD_queue_response(request->handle, answer.status, answer.response);
	MHD_destroy_response(answer.response);
	return result;
}

/*
 * The library calls this when the headers are in, for each part of the body,
 * and at its end.  After a suspension it repeats the last call.
 */
enum MHD_Result
request_step(void *arg, struct MHD_Connection *handle, const char *path,
			 const char *method, const char *version, const char *data,
			 size_t *size, void **context)
{
	Request *request = *context;

	if (request->stage == STAGE_OPENED)
		begin(request, method);
	else if (request->stage == STAGE_RECEIVING && *size == 0)
		finish_body(request);

	switch (request->stage)
	{
		case STAGE_ADMITTED:
			connection_trust(handle);
			connection_await(handle, AWAIT_CLIENT);
			request->stage = STAGE_RECEIVING;
			return MHD_YES;
		case STAGE_RECEIVING:
			body_append(&request->body, request->head.gzip, data, *size);
			*size = 0;
			return request->body.received < ENDLESS_BODY_BYTES ? MHD_YES
															   : MHD_NO;
		case STAGE_STREAMING:
		case STAGE_ANSWERED:
			return send_answer(request);
		default:
			suspend(request);
			return MHD_YES;
	}
}

void
request_close(void *arg, struct MHD_Connection *handle, void **context,
			  enum MHD_RequestTerminationCode why)
{
	Request *request = *context;

	if (request == NULL)
		return;
	*context = NULL;
	end_work(request);
	if (request->answer.response)
		MHD_destroy_response(request->answer.response);
	MemoryContextDelete(request->memory);
	connection_await(handle, AWAIT_REQUEST);
}
