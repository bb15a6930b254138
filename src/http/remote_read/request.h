/*
 * request.h
 *	  Reading a request of Prometheus' remote read protocol.
 */
#ifndef HTTP_REMOTE_READ_REQUEST_H
#define HTTP_REMOTE_READ_REQUEST_H

#include "nodes/pg_list.h"

typedef struct ReadQuery
{
	List *matchers; /* of Matcher */

	/* Milliseconds since 1970, both included. */
	int64 start;
	int64 end;
} ReadQuery;

typedef struct ReadRequest
{
	List *queries; /* of ReadQuery */
	bool wants_chunks;
} ReadRequest;

/* What is wrong with the body is an error of class 22 or 54. */
extern ReadRequest read_request_parse(const char *data, size_t size);

#endif
