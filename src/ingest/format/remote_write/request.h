/*
 * request.h
 *	  What the two versions of a remote write request have in common.
 */
#ifndef INGEST_FORMAT_REMOTE_WRITE_REQUEST_H
#define INGEST_FORMAT_REMOTE_WRITE_REQUEST_H

#include "ingest/format/label_cache.h"
#include "ingest/format/protobuf.h"
#include "ingest/format/rebuilt.h"

/* The format's state.  Its buffers are kept from one message to the next. */
typedef struct WriteRequest
{
	Parser *parser;
	RebuiltRejects rejects;
	LabelCache *label_cache;
	StringInfoData body;	/* the message, decompressed */
	StringInfoData symbols; /* an array, for 2.0 */
	StringInfoData reject;
	StringInfoData packed_reject;
} WriteRequest;

/* One TimeSeries, whose labels have been given to the parser. */
typedef struct WrittenSeries
{
	Slice metric;
	MetricType type;
	Slice samples; /* some of its fields, among which are all its samples */
	int64 created; /* the start time of samples without one, or 0 */
	bool has_histograms;
} WrittenSeries;

/* Unless the reader met only valid fields, that is a fault of "what". */
static inline bool
request_check_whole(Parser *parser, const ProtobufReader *reader,
					const char *what)
{
	return likely(!reader->broken) ||
		   parser_fault(parser, "%s is not valid protobuf", what);
}

/* Give a label to the parser, or to the series if it is the metric. */
extern bool request_add_label(Parser *parser, WrittenSeries *series,
							  Label label);

/* Pass on a series' samples, if the stream keeps its metric. */
extern void request_emit(Parser *parser, const WrittenSeries *series);

/* The type for the number that both versions give it. */
extern FamilyType request_family_type(uint64 number);

/* End the record, with the request that has been built in "reject". */
extern void request_reject(WriteRequest *request);

#endif
