/*
 * body.h
 *	  A request's body as it arrives, within the limits on memory.
 */
#ifndef HTTP_BODY_H
#define HTTP_BODY_H

#include "http/head.h"

/* All zeros is an empty one. */
typedef struct Body
{
	char *data; /* without gzip */
	size_t size;
	size_t received;
	Refusal refusal; /* once there is one, what arrives is thrown away */

	/* The rest is private. */
	size_t capacity;
	struct z_stream_s *inflater;
	bool is_cut_short; /* if the gzip were to end here */
} Body;

/* None of these raises an error. */
extern void body_append(Body *body, bool gzip, const char *data, size_t size);

/* With "snappy", a body that came in gzip is made a block of snappy instead. */
extern void body_finish(Body *body, bool snappy);
extern void body_free(Body *body);

#endif
