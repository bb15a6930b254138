/*
 * point.h
 *	  From an OTLP data point to samples.
 */
#ifndef INGEST_FORMAT_OTLP_POINT_H
#define INGEST_FORMAT_OTLP_POINT_H

#include "ingest/format/parser.h"

/* What the points of one metric have in common. */
typedef struct PointSource
{
	int kind; /* the field of Metric that holds them, such as OTLP_SUM */
	FamilyType type;
	Slice metric; /* as translated */

	/* From the resource.  Either may be empty. */
	Slice job;
	Slice instance;
} PointSource;

/* Does the stream keep any of the metrics that such points become? */
extern bool point_is_wanted(Parser *parser, const PointSource *source);

/*
 * Pass on a point's samples, as a record that the caller ends.  Return its
 * time, which means nothing after a fault.
 */
extern TimestampTz point_emit(Parser *parser, const PointSource *source,
							  Slice message);

/* Likewise pass on target_info for a Resource, if it has anything to tell. */
extern void point_emit_target_info(Parser *parser, const PointSource *source,
								   Slice resource, TimestampTz time);

#endif
