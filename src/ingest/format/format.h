/*
 * format.h
 *	  Reading samples out of messages.
 */
#ifndef INGEST_FORMAT_H
#define INGEST_FORMAT_H

#include "datatype/timestamp.h"

#include "ingest/format/sink.h"
#include "ingest/start_times.h"
#include "store/catalog/stream.h"

typedef struct Parser Parser;

/*
 * A parser for the stream's format, in the current memory context.  A
 * definition that the format cannot serve is an error, with the valid choices.
 * It writes the catalog of metrics, so after an abort it must be thrown away.
 */
extern Parser *parser_create(const Stream *stream);

/*
 * What the parser's sinks remember of start times; NULL without zero.at.start.
 */
extern StartTimes *parser_start_times(const Parser *parser);

/* Set the labels of the messages that follow; see message_labels.h. */
extern void parser_set_labels(Parser *parser, Slice labels);

/* Likewise the unit of their times, in place of the setting time.unit. */
extern void parser_set_time_unit(Parser *parser, TimeUnit unit, int multiple);

/*
 * Read one message, in a transaction.  No content raises an error; errors of
 * the sink and the server pass through.  "time" is for samples without one.
 */
extern void parser_read(Parser *parser, const char *data, size_t size,
						TimestampTz time, SampleSink *sink);

#endif
