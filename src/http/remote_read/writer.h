/*
 * writer.h
 *	  Where a remote read answer goes.
 */
#ifndef HTTP_REMOTE_READ_WRITER_H
#define HTTP_REMOTE_READ_WRITER_H

/* Takes the next bytes of the answer.  It may block, or raise an error. */
typedef void (*RemoteReadWriter)(void *arg, const char *data, size_t size);

#endif
