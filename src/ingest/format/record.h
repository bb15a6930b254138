/*
 * record.h
 *	  From the parts of a line or document to samples, or to a reject.
 */
#ifndef INGEST_FORMAT_RECORD_H
#define INGEST_FORMAT_RECORD_H

#include "miscadmin.h"
#include "utils/memutils.h"

#include "ingest/format/fault.h"

/* A copy in UTF-8, followed by a NUL. */
extern Slice slice_from_server(const char *text);

/*
 * Add a label to the record, before its first sample.  Both slices must last as
 * long as the record.
 */
extern bool parser_add_label(Parser *parser, Slice name, Slice value);

/* The same for a label that the message names, which the stream may rename. */
extern bool parser_add_tag(Parser *parser, Slice name, Slice value);

/* "<prefix>_<suffix>", until the next call. */
extern Slice parser_join_metric(Parser *parser, Slice prefix, Slice suffix);

/* Pass on a sample with the record's labels, unless the value is NaN. */
extern void parser_emit(Parser *parser, Slice metric, TimestampTz time,
						Slice value);

/* The same for a metric that the message names: "counters" picks, renames. */
extern void parser_emit_wanted(Parser *parser, Slice metric, TimestampTz time,
							   Slice value);

/*
 * Is a value of this metric to be read?  What "counters" names always is, so it
 * ends as a sample or a reject.  Without names, the message's own word decides.
 */
extern bool parser_wants(const Parser *parser, Slice metric, bool like_counter);

static inline void
parser_forget_labels(Parser *parser)
{
	parser->label_count = 0;
	parser->key_labels.data = NULL;
	parser->key_problem = NULL;
}

/* Reject these bytes if the record has a fault, and forget the record. */
static inline void
parser_end_record(Parser *parser, Slice record)
{
	if (unlikely(parser_has_fault(parser)))
	{
		parser->sink->reject(parser->sink, record.data, record.size,
							 parser->fault);
		parser_forget_fault(parser);
	}
	parser_forget_labels(parser);
	if (unlikely(!parser->scratch->isReset))
		MemoryContextReset(parser->scratch);
	CHECK_FOR_INTERRUPTS();
}

#endif
