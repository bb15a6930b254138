/*
 * prometheus_created.h
 *	  The start times that a Prometheus page gives in its _created lines.
 */
#ifndef INGEST_FORMAT_PROMETHEUS_CREATED_H
#define INGEST_FORMAT_PROMETHEUS_CREATED_H

#include "ingest/format/parser.h"

typedef struct CreatedTimes
{
	MemoryContext memory;
	struct CreatedTime *times;
	int count;
	TimestampTz latest; /* DT_NOBEGIN if there is none */
} CreatedTimes;

extern CreatedTimes created_times_make(void);

/* Gather a page's.  They follow their counters, so this comes first. */
extern void created_times_read(CreatedTimes *created, Parser *parser,
							   Slice page);

/* When the series of a valid line began, or DT_NOBEGIN. */
extern TimestampTz created_times_find(const CreatedTimes *created,
									  Parser *parser, Slice line);

#endif
