/*
 * stream_source.h
 *	  The series of a stream, read straight from its storage.
 */
#ifndef QUERY_STREAM_SOURCE_H
#define QUERY_STREAM_SOURCE_H

#include "query/source.h"

/* It needs SELECT on the stream, and reads in the active snapshot. */
extern SeriesSource *stream_source_open(const Stream *stream);

#endif
