/*
 * metric_specs.h
 *	  The grid's spec for each metric, as a stream may have options for each.
 */
#ifndef QUERY_METRIC_SPECS_H
#define QUERY_METRIC_SPECS_H

#include "core/counter/grid.h"
#include "query/bucket_query.h"

typedef struct MetricSpecs
{
	int count;
	CrGridSpec *specs; /* the first is for the metrics that have no other */
	Slice *metrics;
} MetricSpecs;

/* Copies of "spec", with the stream's options and then "options", if any. */
extern MetricSpecs metric_specs_make(const BucketQuery *query,
									 const CrGridSpec *spec,
									 const char *options);

extern const CrGridSpec *metric_specs_find(const MetricSpecs *specs,
										   const Series *series);

/* The samples that any of them needs. */
extern SampleRequest metric_specs_request(const MetricSpecs *specs);

#endif
