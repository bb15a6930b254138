/*
 * format.h
 *	  Reading samples out of messages.
 */
#ifndef INGEST_FORMAT_H
#define INGEST_FORMAT_H

#include "datatype/timestamp.h"

#include "store/catalog/stream.h"
#include "store/series/series_key.h"

#define MESSAGE_MAX_BYTES (16 * 1024 * 1024)
#define MESSAGE_MAX_DEPTH 64

/* Where a parser's findings go.  Arguments last only for the call. */
typedef struct SampleSink
{
	/* Return NULL, or why the sample is refused; its line is then a reject. */
	const char *(*sample)(struct SampleSink *sink, Slice key, CrSample sample);

	/* Once for each bad line or document, with bytes that can be fed again. */
	void (*reject)(struct SampleSink *sink, const char *data, size_t size,
				   const char *reason);
} SampleSink;

typedef struct Parser Parser;

/*
 * A parser for the stream's format, in the current memory context.  A
 * definition that the format cannot serve is an error, with the valid choices.
 */
extern Parser *parser_create(const Stream *stream);

/*
 * Read one message, in a transaction.  No content raises an error; errors of
 * the sink and the server pass through.  "time" is for samples without one.
 */
extern void parser_read(Parser *parser, const char *data, size_t size,
						TimestampTz time, SampleSink *sink);

#endif
