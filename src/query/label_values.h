/*
 * label_values.h
 *	  The values that a label has among a stream's series.
 */
#ifndef QUERY_LABEL_VALUES_H
#define QUERY_LABEL_VALUES_H

#include "query/series_set.h"

typedef struct LabelValuesQuery
{
	const Stream *stream;
	Snapshot snapshot;
	char *label;
	const char *metric; /* NULL for all */

	/* Unless both are infinite, a series needs a sample in [since, until). */
	CrTime since;
	CrTime until;
} LabelValuesQuery;

typedef void (*ValueReceiver)(void *arg, const char *value);

/* Give each value once, in byte order.  No privilege is checked. */
extern void label_values_run(const LabelValuesQuery *query,
							 ValueReceiver receive, void *arg);

#endif
