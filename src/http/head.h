/*
 * head.h
 *	  What a request's URI and headers ask for.
 *
 * This is all that we read of a request before its token is checked.
 */
#ifndef HTTP_HEAD_H
#define HTTP_HEAD_H

#include "lib/stringinfo.h"

#include "store/catalog/settings.h"
#include "store/catalog/tokens.h"

typedef enum Endpoint
{
	ENDPOINT_UNKNOWN,
	ENDPOINT_READY,
	ENDPOINT_PLAIN,
	ENDPOINT_REMOTE_WRITE,
	ENDPOINT_OTLP,
	ENDPOINT_INFLUX_1,
	ENDPOINT_INFLUX_2,
	ENDPOINT_REMOTE_READ
} Endpoint;

/* As they came; NULL for one that did not. */
typedef struct Headers
{
	const char *authorization;
	const char *content_type;
	const char *content_encoding;
	const char *content_length;
} Headers;

/* Why a request is not served.  Without a status, it is. */
typedef struct Refusal
{
	int status;
	const char *message;
} Refusal;

typedef struct Head
{
	Endpoint endpoint;
	bool has_credentials; /* that could be valid */
	Credentials credentials;
	bool json; /* by its Content-Type */
	bool gzip;
	bool snappy;
	StringInfoData labels; /* as in a Write */
	TimeUnit time_unit;
	int time_multiple;
	Refusal refusal; /* to be told only to a client with a valid token */
} Head;

/* No input raises an error. */
extern void head_parse(Head *head, const char *uri, const Headers *headers);

/* What is wrong with the request, for a stream of this format. */
extern Refusal head_check(const Head *head, const char *format);

/* Whether the body for a stream of this format is a block of snappy. */
extern bool head_needs_snappy(const Head *head, const char *format);

extern const Refusal refusal_too_large;

#endif
