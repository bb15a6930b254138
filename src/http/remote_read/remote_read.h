/*
 * remote_read.h
 *	  Answering a request of Prometheus' remote read protocol.
 */
#ifndef HTTP_REMOTE_READ_H
#define HTTP_REMOTE_READ_H

#include "utils/snapshot.h"

#include "http/remote_read/writer.h"
#include "store/catalog/stream.h"

typedef struct RemoteRead RemoteRead;

/*
 * Read a request's body, and select its series, in the current memory context.
 * No privilege is checked.  What is wrong with the request is an error of class
 * 22 or 54, and is raised here.
 */
extern RemoteRead *remote_read_begin(const Stream *stream, Snapshot snapshot,
									 const char *data, size_t size);

/* The headers of the answer.  The encoding may be NULL. */
extern const char *remote_read_content_type(const RemoteRead *request);
extern const char *remote_read_content_encoding(const RemoteRead *request);

/* Write the answer's body, once.  Its memory does not grow with the samples. */
extern void remote_read_run(RemoteRead *request, RemoteReadWriter writer,
							void *arg);

#endif
