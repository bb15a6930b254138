/*
 * request.h
 *	  The way of a request, from its headers to its answer.
 */
#ifndef HTTP_REQUEST_H
#define HTTP_REQUEST_H

#include <microhttpd.h>

#include "datatype/timestamp.h"

/* The library's callbacks: for the URI, for each step after it, for the end. */
extern void *request_open(void *arg, const char *uri,
						  struct MHD_Connection *handle);
extern enum MHD_Result request_step(void *arg, struct MHD_Connection *handle,
									const char *path, const char *method,
									const char *version, const char *data,
									size_t *size, void **context);
extern void request_close(void *arg, struct MHD_Connection *handle,
						  void **context, enum MHD_RequestTerminationCode why);

/* Go on with those that wait for a worker.  Return when to call again. */
extern TimestampTz requests_advance(void);

/* Refuse those that wait, and all to come, as the listener is stopping. */
extern void requests_stop(void);

#endif
