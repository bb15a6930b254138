/*
 * prometheus_types.h
 *	  Which lines of a Prometheus page are counters, by its TYPE comments.
 */
#ifndef INGEST_FORMAT_PROMETHEUS_TYPES_H
#define INGEST_FORMAT_PROMETHEUS_TYPES_H

#include "ingest/format/slice.h"

typedef struct Families Families;

typedef enum MetricType
{
	METRIC_UNDECLARED,
	METRIC_COUNTER,
	METRIC_OTHER
} MetricType;

extern Families *families_create(void);

/* Forget all declarations, as each message must. */
extern void families_reset(Families *families);

/* A copy of a name that lasts until the next reset. */
extern Slice families_keep(Families *families, Slice name);

/* The name must last until the next reset.  False for an unknown type. */
extern bool families_declare(Families *families, Slice name, Slice type);

extern MetricType families_classify(Families *families, Slice metric);

/* A summary's quantile is known by its label, even with no declaration. */
static inline bool
is_quantile_label(Slice name)
{
	return slice_is(name, LITERAL("quantile"));
}

#endif
