/*
 * gauge_check.h
 *	  The error for asking how much a gauge has counted.
 */
#ifndef QUERY_GAUGE_CHECK_H
#define QUERY_GAUGE_CHECK_H

#include "query/source.h"

/* Raise it if the metric of any of a list of Series is known to be a gauge. */
extern void refuse_gauges(const SeriesSource *source, List *series);

#endif
