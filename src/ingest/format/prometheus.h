/*
 * prometheus.h
 *	  The format "prometheus".
 */
#ifndef INGEST_FORMAT_PROMETHEUS_H
#define INGEST_FORMAT_PROMETHEUS_H

#include "ingest/format/parser.h"

extern const Format prometheus_format;

/* A summary's quantile is known by its label, even with no declaration. */
static inline bool
is_quantile_label(Slice name)
{
	return slice_is(name, LITERAL("quantile"));
}

#endif
