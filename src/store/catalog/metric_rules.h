/*
 * metric_rules.h
 *	  Which metrics a stream keeps, and as what: its lists "counters" and
 *	  "gauges", ready for use.  All text here is UTF-8.
 *
 * A name in either list has that list's type, whatever is declared.  Next comes
 * the declared type, and then the pattern with the most text outside its stars.
 * A bare star in "gauges" keeps everything, and says nothing of types.
 */
#ifndef STORE_CATALOG_METRIC_RULES_H
#define STORE_CATALOG_METRIC_RULES_H

#include "store/catalog/families.h"
#include "store/catalog/stream.h"

/* An entry of either list.  Both slices are followed by a NUL. */
typedef struct MetricRule
{
	Slice name;
	Slice path;
	MetricType type;
} MetricRule;

typedef struct MetricRules
{
	MetricRule *names; /* sorted by path */
	int name_count;
	MetricRule *patterns; /* in order of precedence */
	int pattern_count;
	bool all_counters; /* "counters" is empty */
} MetricRules;

extern MetricRules metric_rules_make(const Stream *stream);

/* The entries that name this path, and how many they are. */
extern const MetricRule *metric_rules_named(const MetricRules *rules,
											Slice path, int *count);

/*
 * Is a metric kept that no entry names?  *type is the declared one, and becomes
 * the stream's.
 */
extern bool metric_rules_keep(const MetricRules *rules, Slice metric,
							  MetricType *type);

/* A copy of the server's text in UTF-8, followed by a NUL. */
extern Slice slice_from_server(const char *text);

#endif
