/*
 * chunked_answer.h
 *	  A remote read answer of the type STREAMED_XOR_CHUNKS.
 */
#ifndef HTTP_REMOTE_READ_CHUNKED_ANSWER_H
#define HTTP_REMOTE_READ_CHUNKED_ANSWER_H

#include "nodes/pg_list.h"

#include "http/remote_read/writer.h"

/* Take a list of ReadSelection. */
extern void chunked_answer_write(List *selections, RemoteReadWriter writer,
								 void *arg);

#endif
