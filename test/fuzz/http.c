/*
 * http.c
 *	  Fuzzing what the listener reads itself: URIs, headers and packed bodies.
 *
 * Nothing here opens a socket.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "fuzz.h"
#include "http/body.h"
#include "http/head.h"
#include "http/parameters.h"
#include "ingest/format/message_labels.h"
#include "ingest/format/sink.h"

/* The next line, in an allocation of its own; NULL if it is empty. */
static char *
take_line(Slice *rest)
{
	const char *end = memchr(rest->data, '\n', rest->size);
	int size = end ? (int) (end - rest->data) : rest->size;
	int taken = Min(size + 1, rest->size);
	char *line = size > 0 ? strndup(rest->data, size) : NULL;

	*rest = (Slice){rest->data + taken, rest->size - taken};
	return line;
}

static void
require_padded(const char *text, size_t size)
{
	REQUIRE(strnlen(text, size) < size);
	for (size_t i = strlen(text); i < size; i++)
		REQUIRE(text[i] == '\0');
}

static void
require_sound(Refusal refusal)
{
	REQUIRE(refusal.status == 0 ||
			(refusal.status / 100 == 4 &&
			 pg_verify_mbstr(PG_UTF8, refusal.message,
							 (int) strlen(refusal.message), true)));
}

/* The lines of the input are the URI, and then the members of Headers. */
void
fuzz_http_head(const char *variant, Slice input)
{
	char *lines[5];
	const char *uri;
	ListenAddress address;
	Head head;
	Slice labels;
	Label label;

	for (size_t i = 0; i < lengthof(lines); i++)
		lines[i] = take_line(&input);
	uri = lines[0] ? lines[0] : "";
	head_parse(&head, uri, &(Headers){lines[1], lines[2], lines[3], lines[4]});

	require_padded(head.credentials.database,
				   sizeof(head.credentials.database));
	require_padded(head.credentials.stream, sizeof(head.credentials.stream));
	require_padded(head.credentials.secret, sizeof(head.credentials.secret));
	REQUIRE(!head.has_credentials ||
			strlen(head.credentials.secret) == TOKEN_LENGTH);
	require_sound(head_check(&head, "influx"));
	require_sound(head_check(&head, "remote_write"));
	labels = (Slice){head.labels.data, head.labels.len};
	while (message_labels_next(&labels, &label))
		REQUIRE(label.name.size > 0);

	if (listen_address_parse(uri, &address))
		REQUIRE(address.host[0] != '\0' && address.port[0] != '\0');
	for (size_t i = 0; i < lengthof(lines); i++)
		free(lines[i]);
}

static Body
receive(Slice input, bool gzip, bool snappy, int part)
{
	Body body = {0};

	for (int done = 0; done < input.size; done += part)
		body_append(&body, gzip, input.data + done,
					Min(part, input.size - done));
	body_finish(&body, snappy);
	return body;
}

/* How a body is cut into parts changes nothing. */
void
fuzz_http_body(const char *variant, Slice input)
{
	for (int way = 0; way < 4; way++)
	{
		Body whole = receive(input, way & 1, way & 2, input.size);
		Body parts = receive(input, way & 1, way & 2, 1 + input.size % 7);

		require_sound(whole.refusal);
		REQUIRE(whole.refusal.status == parts.refusal.status);
		REQUIRE(whole.size == parts.size && whole.size <= MESSAGE_MAX_BYTES);
		REQUIRE(whole.size == 0 ||
				memcmp(whole.data, parts.data, whole.size) == 0);
		body_free(&whole);
		body_free(&parts);
	}
}
