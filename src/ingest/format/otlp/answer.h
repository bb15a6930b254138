/*
 * answer.h
 *	  The bodies with which an OTLP/HTTP request is answered.
 *
 * An answer is JSON if the request was, and protobuf otherwise.  Reasons are in
 * UTF-8; a byte that is not becomes a question mark.
 */
#ifndef INGEST_FORMAT_OTLP_ANSWER_H
#define INGEST_FORMAT_OTLP_ANSWER_H

#include "lib/stringinfo.h"

/* For status 200.  With rejected points it is a partial success. */
extern void otlp_append_answer(StringInfo out, bool json, int64 rejected_points,
							   const char *reason);

/* For a status of 400 or more. */
extern void otlp_append_status(StringInfo out, bool json, const char *reason);

#endif
