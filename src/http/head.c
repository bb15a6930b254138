/*
 * head.c
 *	  What a request's URI and headers ask for.
 */
#include "postgres.h"

#include <microhttpd.h>

#include "common/base64.h"
#include "mb/pg_wchar.h"

#include "glue/text.h"
#include "http/head.h"
#include "ingest/format/sink.h"

#define BAD_REQUEST MHD_HTTP_BAD_REQUEST
#define UNSUPPORTED MHD_HTTP_UNSUPPORTED_MEDIA_TYPE

/* What follows /DATABASE/STREAM, and the format that a stream must have. */
static const struct
{
	const char *ending;
	const char *format;
} endpoints[] = {
	[ENDPOINT_PLAIN] = {"", NULL},
	[ENDPOINT_REMOTE_WRITE] = {"api/v1/write", "remote_write"},
	[ENDPOINT_OTLP] = {"v1/metrics", "otlp"},
	[ENDPOINT_INFLUX_1] = {"write", "influx"},
	[ENDPOINT_INFLUX_2] = {"api/v2/write", "influx"},
	[ENDPOINT_REMOTE_READ] = {"api/v1/read", NULL},
};

static const struct
{
	const char *name;
	TimeUnit unit;
	int multiple;
} precisions[] = {
	{"ns", TIME_UNIT_NS, 1}, {"n", TIME_UNIT_NS, 1},   {"us", TIME_UNIT_US, 1},
	{"u", TIME_UNIT_US, 1},	 {"ms", TIME_UNIT_MS, 1},  {"s", TIME_UNIT_S, 1},
	{"m", TIME_UNIT_S, 60},	 {"h", TIME_UNIT_S, 3600},
};

const Refusal refusal_too_large = {
	413, "the message exceeds the limit of 16 MiB, before or after "
		 "decompression; send fewer samples in each request"};

static void
refuse(Head *head, int status, const char *message)
{
	if (head->refusal.status == 0)
		head->refusal = (Refusal){status, message};
}

/* Return the text up to a separator or the end, and move past that. */
static char *
cut(char **next, char separator)
{
	char *start = *next;
	char *end = strchr(start, separator);

	*next = end ? end + 1 : start + strlen(start);
	if (end)
		*end = '\0';
	return start;
}

static char *
cut_trimmed(char **next, char separator)
{
	const char *text = cut(next, separator);

	return text_trimmed(text, strlen(text));
}

/* Decode %XX in place.  Return false if that gives a NUL. */
static bool
unescape(char *text)
{
	size_t size = MHD_http_unescape(text);

	return size == strlen(text);
}

static bool
copy_if_fits(char *into, size_t size, const char *text)
{
	if (strlen(text) >= size)
		return false;
	strlcpy(into, text, size);
	return true;
}

/* Clients that append an ending to a URL that ends in a slash make two. */
static char *
cut_segment(char **path)
{
	*path += strspn(*path, "/");
	return cut(path, '/');
}

static Endpoint
find_endpoint(char *ending)
{
	size_t size;

	ending += strspn(ending, "/");
	size = strlen(ending);
	if (size > 0 && ending[size - 1] == '/')
		ending[size - 1] = '\0';
	for (size_t i = ENDPOINT_PLAIN; i < lengthof(endpoints); i++)
		if (strcmp(ending, endpoints[i].ending) == 0)
			return (Endpoint) i;
	return ENDPOINT_UNKNOWN;
}

/* Return whether the names could be those of a stream. */
static bool
parse_path(Head *head, char *path)
{
	Credentials *credentials = &head->credentials;
	char *database = cut_segment(&path);
	char *stream = cut_segment(&path);

	if (stream[0] == '\0')
		return false;
	head->endpoint = find_endpoint(path);
	if (head->endpoint == ENDPOINT_PLAIN && strcmp(database, "-") == 0 &&
		strcmp(stream, "ready") == 0)
		head->endpoint = ENDPOINT_READY;
	credentials->writes = head->endpoint != ENDPOINT_REMOTE_READ;
	return unescape(database) && unescape(stream) &&
		   copy_if_fits(credentials->database, sizeof(credentials->database),
						database) &&
		   copy_if_fits(credentials->stream, sizeof(credentials->stream),
						stream);
}

static const char *
decode_base64(const char *text)
{
	int length = (int) strlen(text);
	int size = pg_b64_dec_len(length);
	void *decoded = palloc0(size + 1);

	return pg_b64_decode(text, length, decoded, size) < 0 ? "" : decoded;
}

static bool
parse_authorization(Head *head, const char *header)
{
	char *next = pstrdup(header);
	const char *scheme = cut(&next, ' ');
	const char *secret = text_trimmed(next, strlen(next));

	if (pg_strcasecmp(scheme, "Basic") == 0)
		secret = decode_base64(secret);
	else if (pg_strcasecmp(scheme, "Bearer") != 0 &&
			 pg_strcasecmp(scheme, "Token") != 0)
		return false;

	/* Influx's Token may be "user:password", as Basic is. */
	if (strchr(secret, ':') != NULL)
		secret = strrchr(secret, ':') + 1;
	return strlen(secret) == TOKEN_LENGTH &&
		   copy_if_fits(head->credentials.secret,
						sizeof(head->credentials.secret), secret);
}

static void
parse_label(Head *head, char *value)
{
	bool has_value = strchr(value, '=') != NULL;
	const char *name = cut(&value, '=');

	if (!has_value || name[0] == '\0')
	{
		refuse(head, BAD_REQUEST, "write a label as label=name=value");
		return;
	}
	appendBinaryStringInfo(&head->labels, name, (int) strlen(name) + 1);
	appendBinaryStringInfo(&head->labels, value, (int) strlen(value) + 1);
}

static void
parse_precision(Head *head, const char *value)
{
	for (size_t i = 0; i < lengthof(precisions); i++)
		if (pg_strcasecmp(value, precisions[i].name) == 0)
		{
			head->time_unit = precisions[i].unit;
			head->time_multiple = precisions[i].multiple;
			return;
		}
	if (value[0] != '\0')
		refuse(head, BAD_REQUEST,
			   "invalid precision; valid ones are: ns, us, ms, s, m, h");
}

static bool
unescape_parameter(char *text)
{
	for (char *plus = text; (plus = strchr(plus, '+')) != NULL;)
		*plus = ' ';
	return unescape(text) &&
		   pg_verify_mbstr(PG_UTF8, text, (int) strlen(text), true);
}

/*
 * Influx's clients send a database, a bucket and more, which the path has
 * settled.  But a misspelt "label" would mix the series of many hosts.
 */
static void
parse_query(Head *head, char *query)
{
	bool influx = head->endpoint == ENDPOINT_INFLUX_1 ||
				  head->endpoint == ENDPOINT_INFLUX_2;

	while (query[0] != '\0')
	{
		char *value = cut(&query, '&');
		char *name = cut(&value, '=');

		if (!unescape_parameter(name) || !unescape_parameter(value))
			refuse(head, BAD_REQUEST, "a parameter is not UTF-8 text");
		else if (head->credentials.writes && pg_strcasecmp(name, "label") == 0)
			parse_label(head, value);
		else if (influx && pg_strcasecmp(name, "precision") == 0)
			parse_precision(head, value);
		else if (influx && strcasestr(name, "label"))
			refuse(
				head, BAD_REQUEST,
				psprintf(
					"unknown parameter \"%s\"; write a label as label=name=value",
					name));
		else if (!influx && name[0] != '\0')
			refuse(head, BAD_REQUEST,
				   psprintf("unknown parameter \"%s\"; %s", name,
							head->credentials.writes ? "the only one is label"
													 : "remote read has none"));
	}
}

/* A message of either version tells itself, so any other is all we look for. */
static bool
names_unknown_message(char *parameters)
{
	while (parameters[0] != '\0')
	{
		char *value = cut(&parameters, ';');
		const char *name = cut_trimmed(&value, '=');

		value += strspn(value, " \"");
		value = cut_trimmed(&value, '"');
		if (pg_strcasecmp(name, "proto") == 0 &&
			strcmp(value, "prometheus.WriteRequest") != 0 &&
			strcmp(value, "io.prometheus.write.v2.Request") != 0)
			return true;
	}
	return false;
}

static void
parse_content_type(Head *head, const char *header)
{
	char *parameters = pstrdup(header);
	const char *type = cut_trimmed(&parameters, ';');
	bool protobuf =
		type[0] == '\0' || pg_strcasecmp(type, "application/x-protobuf") == 0;

	head->json = pg_strcasecmp(type, "application/json") == 0;
	if (head->endpoint == ENDPOINT_OTLP && !protobuf && !head->json)
		refuse(head, UNSUPPORTED,
			   "the Content-Type must be application/x-protobuf or "
			   "application/json");
	if (head->endpoint == ENDPOINT_REMOTE_WRITE &&
		(!protobuf || names_unknown_message(parameters)))
		refuse(
			head, UNSUPPORTED,
			"the Content-Type must be application/x-protobuf, with the proto "
			"prometheus.WriteRequest or io.prometheus.write.v2.Request");
}

static void
parse_content_encoding(Head *head, const char *header)
{
	const char *encoding = text_trimmed(header, strlen(header));

	head->gzip = pg_strcasecmp(encoding, "gzip") == 0 ||
				 pg_strcasecmp(encoding, "x-gzip") == 0;
	head->snappy = pg_strcasecmp(encoding, "snappy") == 0;
	if (!head->gzip && !head->snappy && encoding[0] != '\0' &&
		pg_strcasecmp(encoding, "identity") != 0)
		refuse(head, UNSUPPORTED,
			   "the Content-Encoding must be gzip or, for remote write and "
			   "read, snappy");
}

void
head_parse(Head *head, const char *uri, const Headers *headers)
{
	char *query = pstrdup(uri);

	memset(head, 0, sizeof(Head));
	initStringInfo(&head->labels);
	head->has_credentials = parse_path(head, cut(&query, '?')) &&
							headers->authorization != NULL &&
							parse_authorization(head, headers->authorization);
	parse_query(head, query);
	if (headers->content_type)
		parse_content_type(head, headers->content_type);
	if (headers->content_encoding)
		parse_content_encoding(head, headers->content_encoding);
	if (headers->content_length &&
		strtou64(headers->content_length, NULL, 10) > MESSAGE_MAX_BYTES)
		refuse(head, refusal_too_large.status, refusal_too_large.message);
}

bool
head_needs_snappy(const Head *head, const char *format)
{
	return head->endpoint == ENDPOINT_REMOTE_READ ||
		   strcmp(format, endpoints[ENDPOINT_REMOTE_WRITE].format) == 0;
}

static const char *
where_to_write(const char *format)
{
	for (size_t i = ENDPOINT_PLAIN; i < lengthof(endpoints); i++)
		if (endpoints[i].format && strcmp(endpoints[i].format, format) == 0)
			return psprintf("/DATABASE/STREAM/%s", endpoints[i].ending);
	return "/DATABASE/STREAM";
}

Refusal
head_check(const Head *head, const char *format)
{
	const char *needed = endpoints[head->endpoint].format;

	if (needed && strcmp(needed, format) != 0)
		return (Refusal){
			UNSUPPORTED,
			psprintf("the stream's format is %s, not %s; send that to %s",
					 format, needed, where_to_write(format))};
	if (head->snappy && !head_needs_snappy(head, format))
		return (Refusal){UNSUPPORTED,
						 psprintf("the stream's format is %s, for which the "
								  "Content-Encoding must be gzip or none",
								  format)};
	return head->refusal;
}
