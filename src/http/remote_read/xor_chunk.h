/*
 * xor_chunk.h
 *	  Writing samples in Prometheus' XOR chunk encoding.
 */
#ifndef HTTP_REMOTE_READ_XOR_CHUNK_H
#define HTTP_REMOTE_READ_XOR_CHUNK_H

#include "http/remote_read/selection.h"

/* Append a chunk of 1 to 65,535 samples. */
extern void xor_chunk_append(StringInfo out, const ReadSample *samples,
							 int count);

#endif
