/*
 * label_values.h
 *	  The values that a label has among a source's series.
 */
#ifndef QUERY_LABEL_VALUES_H
#define QUERY_LABEL_VALUES_H

#include "query/source.h"

typedef struct LabelValuesQuery
{
	SeriesSource *source;
	char *label;
	List *matchers; /* of Matcher */

	/* Unless both are infinite, a series needs a sample in [since, until). */
	CrTime since;
	CrTime until;
} LabelValuesQuery;

typedef void (*ValueReceiver)(void *arg, Slice value);

/* Give each value once, in the order of their bytes. */
extern void label_values_run(const LabelValuesQuery *query,
							 ValueReceiver receive, void *arg);

#endif
