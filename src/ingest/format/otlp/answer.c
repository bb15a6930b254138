/*
 * answer.c
 *	  The bodies with which an OTLP/HTTP request is answered.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/json.h"

#include "ingest/format/otlp/answer.h"
#include "ingest/format/otlp/schema.h"
#include "ingest/format/protobuf.h"

/* Clients refuse a whole answer for a string that is not UTF-8. */
static void
append_reason(StringInfo out, bool json, int id, const char *reason)
{
	char *text = pstrdup(reason);
	int size = (int) strlen(text);
	int valid = 0;

	while ((valid += pg_encoding_verifymbstr(PG_UTF8, text + valid,
											 size - valid)) < size)
		text[valid] = '?';
	if (json)
		escape_json(out, text);
	else
		protobuf_put_bytes(out, id, (Slice){text, size});
	pfree(text);
}

void
otlp_append_answer(StringInfo out, bool json, int64 rejected_points,
				   const char *reason)
{
	if (rejected_points == 0)
		appendStringInfoString(out, json ? "{}" : "");
	else if (json)
	{
		appendStringInfo(out,
						 "{\"partialSuccess\":{\"rejectedDataPoints\":\"%lld\","
						 "\"errorMessage\":",
						 (long long) rejected_points);
		append_reason(out, json, PARTIAL_MESSAGE, reason);
		appendStringInfoString(out, "}}");
	}
	else
	{
		int start = protobuf_begin(out, RESPONSE_PARTIAL_SUCCESS);

		protobuf_put_varint(out, PARTIAL_REJECTED_POINTS, rejected_points);
		append_reason(out, json, PARTIAL_MESSAGE, reason);
		protobuf_end(out, start);
	}
}

void
otlp_append_status(StringInfo out, bool json, const char *reason)
{
	if (json)
		appendStringInfoString(out, "{\"message\":");
	append_reason(out, json, STATUS_MESSAGE, reason);
	if (json)
		appendStringInfoChar(out, '}');
}
