/*
 * metrics.h
 *	  The catalog of metrics: the type, unit and help of each.
 *
 * The table holds only what messages have declared, by family.  A stream's
 * lists are applied as it is read, so alter_stream has nothing to rewrite, and
 * a declaration holds for the samples that came before it too.
 */
#ifndef STORE_CATALOG_METRICS_H
#define STORE_CATALOG_METRICS_H

#include "store/catalog/metric_rules.h"

/* A stream keeps the declarations of no more families than this. */
#define METRICS_MAX_FAMILIES 100000

typedef struct MetricInfo
{
	MetricType type;
	const char *unit; /* or NULL */
	const char *help; /* or NULL */
} MetricInfo;

/*
 * The type of one metric, named as in the stream's relation.  Like the stream's
 * definition it is read as it is now, also in a parallel query.
 */
extern MetricType metric_type(const Stream *stream, const char *metric);

/* For many metrics: read the stream's whole catalog once. */
typedef struct MetricCatalog MetricCatalog;

extern MetricCatalog *metrics_open(const Stream *stream);
extern MetricInfo metrics_find(MetricCatalog *catalog, const char *metric);

/* "counter", "gauge" or "unknown". */
extern const char *metric_type_name(MetricType type);

/*
 * A writer holds a stream's declarations from one transaction to the next, in
 * the memory context of its creation.  After an abort it must be thrown away.
 * Change the families that "begin" gives, and "end" writes the changes.
 */
typedef struct MetricWriter MetricWriter;

extern MetricWriter *metric_writer_create(int32 stream_id);
extern Families *metric_writer_begin(MetricWriter *writer);
extern void metric_writer_end(MetricWriter *writer);

extern void metrics_delete(int32 stream_id);

#endif
