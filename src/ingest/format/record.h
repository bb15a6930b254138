/*
 * record.h
 *	  From the parts of a line or document to samples, or to a reject.
 */
#ifndef INGEST_FORMAT_RECORD_H
#define INGEST_FORMAT_RECORD_H

#include "miscadmin.h"
#include "utils/memutils.h"

#include "ingest/format/fault.h"

/*
 * Add a label to the record, before its first sample.  Both slices must last as
 * long as the record.
 */
extern bool parser_add_label(Parser *parser, Slice name, Slice value);

/* The same for a label that the message names, which the stream may rename. */
extern bool parser_add_tag(Parser *parser, Slice name, Slice value);

/* "<prefix>_<suffix>", until the next call. */
extern Slice parser_join_metric(Parser *parser, Slice prefix, Slice suffix);

/* The stream's declarations, which the message may add to. */
static inline Families *
parser_families(Parser *parser)
{
	if (unlikely(parser->families == NULL))
		parser->families = metric_writer_begin(parser->metric_writer);
	return parser->families;
}

/*
 * Declare a family for the catalog of metrics, before or after its samples.
 * The texts are valid UTF-8.  Empty ones, and FAMILY_UNKNOWN, change nothing.
 */
extern void parser_declare(Parser *parser, Slice family, FamilyType type,
						   Slice unit, Slice help);

/* The type that has been declared for a metric. */
static inline MetricType
parser_declared_type(Parser *parser, Slice metric)
{
	return families_classify(parser_families(parser), metric, parser->scope);
}

/*
 * Does the stream keep this metric?  What its lists name is always read, so it
 * ends as a sample or a reject.  If so, the calls below give its samples.
 */
static inline bool
parser_wants(Parser *parser, Slice metric, MetricType declared)
{
	parser->start = DT_NOBEGIN;
	parser->type = declared;
	if (parser->rules.name_count > 0)
	{
		parser->names =
			metric_rules_named(&parser->rules, metric, &parser->name_count);
		if (parser->name_count > 0)
			return true;
	}
	if (parser->rules.pattern_count == 0)
		return parser->rules.all_counters && declared != METRIC_GAUGE;
	return metric_rules_keep(&parser->rules, metric, &parser->type);
}

/* The same for a field that is no number, which is read only if it is named. */
static inline bool
parser_names(Parser *parser, Slice metric)
{
	return parser_wants(parser, metric, METRIC_UNKNOWN) &&
		   parser->name_count > 0;
}

/* Say, after parser_wants, when a counter began from 0: for zero.at.start. */
static inline void
parser_set_start(Parser *parser, TimestampTz start)
{
	if (parser->zero_at_start)
		parser->start = start;
}

/*
 * Pass on a sample of the metric that parser_wants has just accepted, with the
 * record's labels.  A value that the metric cannot have is a fault, except that
 * a counter's NaN is passed over.  A double with CR_STALE_BITS is a stale mark.
 */
extern void parser_emit_text(Parser *parser, Slice metric, TimestampTz time,
							 Slice value);
extern void parser_emit_double(Parser *parser, Slice metric, TimestampTz time,
							   double value);
extern void parser_emit_signed(Parser *parser, Slice metric, TimestampTz time,
							   int64 value);
extern void parser_emit_unsigned(Parser *parser, Slice metric, TimestampTz time,
								 uint64 value);
extern void parser_emit_stale(Parser *parser, Slice metric, TimestampTz time);

/* Pass on a sample under this very name, for a format that reads the lists. */
extern void parser_emit_as(Parser *parser, Slice name, MetricType type,
						   TimestampTz time, Slice value);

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
