/*
 * parser.h
 *	  What a format is, and the state that all formats share.
 *
 * A format cuts a message into records (lines or documents), and hands each
 * record's samples to parser_emit_text and its kin.  Whatever is wrong with a
 * record is noted with parser_fault; parser_end_record then rejects it, once.
 *
 * Messages are UTF-8, and so is every Slice here.  Text changes to the
 * database's encoding only as it enters a key.
 */
#ifndef INGEST_FORMAT_PARSER_H
#define INGEST_FORMAT_PARSER_H

#include "datatype/timestamp.h"

#include "ingest/format/sink.h"
#include "ingest/format/slice.h"
#include "ingest/format/warnings.h"
#include "store/catalog/metrics.h"

typedef struct Parser Parser;

typedef struct Format
{
	const char *name;

	/* Check the definition and return Parser.state.  May be NULL. */
	void *(*prepare)(const Stream *stream);

	void (*read)(Parser *parser, Slice message);
} Format;

/* A Mapping in UTF-8.  Both slices are followed by a NUL. */
typedef struct Utf8Mapping
{
	Slice name;
	Slice path;
} Utf8Mapping;

struct Parser
{
	const Format *format;
	void *state;
	CrKind kind;
	CrValueType value_type;
	bool has_gauges;
	bool zero_at_start;
	TimeUnit time_unit;
	int time_multiple;
	bool convert;		  /* must text change encoding? */
	Utf8Mapping *renames; /* the labels with columns, if any is renamed */
	int rename_count;
	MetricRules rules;
	FamilyScope scope; /* of the declarations that decide what is kept */
	MetricWriter *metric_writer;
	struct StartTimes *start_times;

	MemoryContext try_memory; /* for parser_try */

	Warnings warnings;

	/* The labels that came beside the message */
	MemoryContext given_memory;
	Slice given_text;
	Label *given; /* renamed, and in the database's encoding */
	int given_count;
	uint64 given_changes; /* a key's labels may be cached while this stays */

	/* The message */
	SampleSink *sink;
	TimestampTz message_time;
	Families *families; /* NULL until parser_families is called */

	/* The metric that parser_wants was last asked about */
	MetricType type;
	const MetricRule *names; /* the entries that name it */
	int name_count;
	TimestampTz start; /* or DT_NOBEGIN */

	/* The record */
	MemoryContext scratch;
	char fault[512]; /* the first thing found wrong, or "" */
	int label_count;
	Label labels[2 * SERIES_MAX_LABELS]; /* with room for the given ones */
	StringInfoData key;					 /* of its first sample */
	StringInfoData next_key;			 /* of a later one */
	Slice key_labels;		 /* what follows the metric in each, once known */
	const char *key_problem; /* why the labels make no key, once known */
	StringInfoData metric;
};

#endif
