/*
 * answer.c
 *	  Answers, in the form that each protocol's clients expect.
 */
#include "postgres.h"

#include <microhttpd.h>

#include "utils/json.h"

#include "http/answer.h"
#include "ingest/format/otlp/answer.h"

#define TEXT "text/plain; charset=utf-8"
#define JSON "application/json"
#define PROTOBUF "application/x-protobuf"

#define RETRY_AFTER_SECONDS "1"

void
answer_add_header(Answer answer, const char *name, const char *value)
{
	if (answer.response && value[0] != '\0')
		MHD_add_response_header(answer.response, name, value);
}

static Answer
make_answer(int status, const char *type, const char *data, size_t size)
{
	Answer answer = {status, MHD_create_response_from_buffer(
								 size, (void *) data, MHD_RESPMEM_MUST_COPY)};

	answer_add_header(answer, MHD_HTTP_HEADER_CONTENT_TYPE, type);
	return answer;
}

Answer
answer_ready(void)
{
	return make_answer(MHD_HTTP_OK, TEXT, "ready\n", strlen("ready\n"));
}

static const char *
influx_code(int status)
{
	switch (status)
	{
		case MHD_HTTP_UNAUTHORIZED:
			return "unauthorized";
		case MHD_HTTP_SERVICE_UNAVAILABLE:
			return "unavailable";
		default:
			return "invalid";
	}
}

/* Return the content type. */
static const char *
append_refusal(StringInfo body, const Head *head, Refusal refusal)
{
	switch (head->endpoint)
	{
		case ENDPOINT_OTLP:
			otlp_append_status(body, head->json, refusal.message);
			return head->json ? JSON : PROTOBUF;
		case ENDPOINT_INFLUX_1:
			appendStringInfoString(body, "{\"error\":");
			break;
		case ENDPOINT_INFLUX_2:
			appendStringInfo(body, "{\"code\":\"%s\",\"message\":",
							 influx_code(refusal.status));
			break;
		default:
			appendStringInfo(body, "%s\n", refusal.message);
			return TEXT;
	}
	escape_json(body, refusal.message);
	appendStringInfoString(body, "}\n");
	return JSON;
}

Answer
answer_refusal(const Head *head, Refusal refusal)
{
	StringInfoData body;
	const char *type;
	Answer answer;

	initStringInfo(&body);
	type = append_refusal(&body, head, refusal);
	answer = make_answer(refusal.status, type, body.data, body.len);
	if (refusal.status == MHD_HTTP_UNAUTHORIZED)
		answer_add_header(answer, MHD_HTTP_HEADER_WWW_AUTHENTICATE,
						  "Basic realm=\"counter_rate\"");
	if (refusal.status == MHD_HTTP_METHOD_NOT_ALLOWED)
		answer_add_header(answer, MHD_HTTP_HEADER_ALLOW, "POST, PUT");
	if (refusal.status == MHD_HTTP_SERVICE_UNAVAILABLE)
		answer_add_header(answer, MHD_HTTP_HEADER_RETRY_AFTER,
						  RETRY_AFTER_SECONDS);
	return answer;
}

static Answer
answer_otlp(const Head *head, const WriteResult *result)
{
	StringInfoData body;

	initStringInfo(&body);
	otlp_append_answer(&body, head->json, result->rejected, result->reason);
	return make_answer(MHD_HTTP_OK, head->json ? JSON : PROTOBUF, body.data,
					   body.len);
}

/* "partial write" is how Influx says that the rest of a request is stored. */
static Answer
answer_rejects(const Head *head, const WriteResult *result)
{
	return answer_refusal(
		head,
		(Refusal){
			MHD_HTTP_BAD_REQUEST,
			psprintf("partial write (rejects: %lld, samples kept: %lld): %s",
					 (long long) result->rejected, (long long) result->samples,
					 result->reason)});
}

Answer
answer_write(const Head *head, const WriteResult *result)
{
	Answer answer;

	if (head->endpoint == ENDPOINT_OTLP)
		return result->unreadable
				   ? answer_refusal(
						 head, (Refusal){MHD_HTTP_BAD_REQUEST, result->reason})
				   : answer_otlp(head, result);

	answer = result->rejected > 0 ? answer_rejects(head, result)
								  : make_answer(MHD_HTTP_NO_CONTENT, "", "", 0);
	if (head->endpoint == ENDPOINT_REMOTE_WRITE || head->snappy)
	{
		answer_add_header(answer, "X-Prometheus-Remote-Write-Samples-Written",
						  psprintf(INT64_FORMAT, result->samples));
		answer_add_header(answer,
						  "X-Prometheus-Remote-Write-Histograms-Written", "0");
		answer_add_header(answer, "X-Prometheus-Remote-Write-Exemplars-Written",
						  "0");
	}
	return answer;
}
