/*
 * body.c
 *	  A request's body as it arrives, within the limits on memory.
 *
 * Memory is taken for bytes that have come, not for those that a client has
 * announced.  It is from malloc, as running out is a refusal and no error.
 */
#include "postgres.h"

#include <microhttpd.h>
#include <snappy-c.h>
#include <zlib.h>

#include "http/body.h"
#include "ingest/format/sink.h"

/* A few large bodies that stall must leave room for the usual small ones. */
#define ALL_BODIES_BYTES (96 * 1024 * 1024)
#define LARGE_BODIES_BYTES (64 * 1024 * 1024)
#define SMALL_BODY_BYTES (1024 * 1024)

#define FIRST_CAPACITY (16 * 1024)
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

static const Refusal no_memory = {
	MHD_HTTP_SERVICE_UNAVAILABLE,
	"too many bytes are on their way to the server"};
static const Refusal bad_gzip = {MHD_HTTP_BAD_REQUEST,
								 "the body is not valid gzip"};

static size_t all_capacity;

void
body_free(Body *body)
{
	if (body->inflater)
		inflateEnd(body->inflater);
	free(body->inflater);
	free(body->data);
	all_capacity -= body->capacity;
	body->inflater = NULL;
	body->data = NULL;
	body->size = body->capacity = 0;
	body->is_cut_short = false;
}

static bool
refuse(Body *body, Refusal refusal)
{
	body->refusal = refusal;
	body_free(body);
	return false;
}

static bool
set_capacity(Body *body, size_t capacity)
{
	size_t limit =
		capacity > SMALL_BODY_BYTES ? LARGE_BODIES_BYTES : ALL_BODIES_BYTES;
	char *data = all_capacity + capacity - body->capacity <= limit
					 ? realloc(body->data, capacity)
					 : NULL;

	if (data == NULL)
		return refuse(body, no_memory);
	all_capacity += capacity - body->capacity;
	body->data = data;
	body->capacity = capacity;
	return true;
}

/* There is room for one byte past the limit, to tell that it is passed. */
static bool
make_room(Body *body, size_t size)
{
	size_t capacity = Max(2 * body->capacity, FIRST_CAPACITY);

	return body->size + size <= body->capacity ||
		   set_capacity(body, Max(body->size + size,
								  Min(capacity, MESSAGE_MAX_BYTES + 1)));
}

static bool
start_inflating(Body *body)
{
	body->inflater = calloc(1, sizeof(z_stream));
	return (body->inflater &&
			inflateInit2(body->inflater, GZIP_WINDOW_BITS) == Z_OK) ||
		   refuse(body, no_memory);
}

/* Inflate what fits.  One member of gzip may follow another. */
static bool
inflate_some(Body *body)
{
	z_stream *inflater = body->inflater;
	int result;

	inflater->next_out = (Bytef *) body->data + body->size;
	inflater->avail_out = body->capacity - body->size;
	result = inflate(inflater, Z_NO_FLUSH);
	body->size = body->capacity - inflater->avail_out;
	body->is_cut_short = result != Z_STREAM_END;
	if (result == Z_STREAM_END)
		result = inflateReset(inflater);

	if (result != Z_OK)
		return refuse(body, result == Z_MEM_ERROR ? no_memory : bad_gzip);
	return body->size <= MESSAGE_MAX_BYTES || refuse(body, refusal_too_large);
}

/* A member's last bytes are read only when all its output has been given. */
static void
append_gzip(Body *body, const char *data, size_t size)
{
	if (body->inflater == NULL && !start_inflating(body))
		return;
	body->inflater->next_in = (Bytef *) data;
	body->inflater->avail_in = size;
	while (make_room(body, 1) && inflate_some(body))
		if (body->inflater->avail_in == 0)
			return;
}

void
body_append(Body *body, bool gzip, const char *data, size_t size)
{
	body->received += size;
	if (body->received > MESSAGE_MAX_BYTES)
		refuse(body, refusal_too_large);
	if (body->refusal.status != 0 || size == 0)
		return;
	if (gzip)
		append_gzip(body, data, size);
	else if (make_room(body, size))
	{
		memcpy(body->data + body->size, data, size);
		body->size += size;
	}
}

static void
compress_with_snappy(Body *body)
{
	size_t size = snappy_max_compressed_length(body->size);
	Body block = {0};

	if (!set_capacity(&block, size))
	{
		refuse(body, block.refusal);
		return;
	}
	snappy_compress(body->data, body->size, block.data, &size);
	body_free(body);
	body->data = block.data;
	body->size = size;
	body->capacity = block.capacity;
}

/* The reader of a block says what is wrong with it, if it is not its size. */
static bool
unpacks_past_limit(const Body *body)
{
	size_t size;

	return body->size > MESSAGE_MAX_BYTES ||
		   (snappy_uncompressed_length(body->data, body->size, &size) ==
				SNAPPY_OK &&
			size > MESSAGE_MAX_BYTES);
}

void
body_finish(Body *body, bool snappy)
{
	if (body->is_cut_short)
		refuse(body, bad_gzip);
	if (!snappy || body->size == 0)
		return;
	if (body->inflater)
		compress_with_snappy(body);
	if (unpacks_past_limit(body))
		refuse(body, refusal_too_large);
}
