/*
 * names.h
 *	  The Prometheus names of OpenTelemetry's metrics, units and attributes.
 *
 * They are those that Prometheus' OTLP receiver gives by default.
 */
#ifndef INGEST_FORMAT_OTLP_NAMES_H
#define INGEST_FORMAT_OTLP_NAMES_H

#include "ingest/format/slice.h"

/* Replace the contents of "out" by a unit in words, as bytes_per_second. */
extern void otlp_unit_name(StringInfo out, Slice unit);

/*
 * The same for a metric's name, with its unit and suffix.  It is empty if the
 * name has no letter or digit.
 */
extern void otlp_metric_name(StringInfo out, Slice name, Slice unit,
							 bool counter, bool gauge);

/*
 * The label for a key in valid UTF-8, in the given memory.  It is empty if the
 * key has no letter or digit.
 */
extern Slice otlp_label_name(MemoryContext memory, Slice key);

#endif
