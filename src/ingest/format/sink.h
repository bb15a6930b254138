/*
 * sink.h
 *	  The limits on a message, and where its samples and rejects go.
 */
#ifndef INGEST_FORMAT_SINK_H
#define INGEST_FORMAT_SINK_H

#include "datatype/timestamp.h"

#include "core/sample.h"
#include "store/series/series_key.h"

#define MESSAGE_MAX_BYTES (16 * 1024 * 1024)
#define MESSAGE_MAX_DEPTH 64

/* An older start time is passed over: the counter was not watched since. */
#define START_MAX_AGE (15 * USECS_PER_MINUTE)

/* Where a parser's findings go.  Arguments last only for the call. */
typedef struct SampleSink
{
	/* Return NULL, or why the sample is refused; its line is then a reject. */
	const char *(*sample)(struct SampleSink *sink, Slice key, CrSample sample);

	/* Once for each bad line or document, with bytes that can be fed again. */
	void (*reject)(struct SampleSink *sink, const char *data, size_t size,
				   const char *reason);

	/* After a counter's sample at "time", if the counter began at "start". */
	void (*start)(struct SampleSink *sink, Slice key, CrTime start,
				  CrTime time);
} SampleSink;

#endif
