/*
 * estimate.h
 *	  Rough counts of a stream's series and samples, for the planner.
 */
#ifndef STORE_SAMPLES_ESTIMATE_H
#define STORE_SAMPLES_ESTIMATE_H

#include "store/catalog/stream.h"

/* The cost does not grow with the counts. */
extern void samples_estimate(const Stream *stream, double *series,
							 double *samples);

#endif
