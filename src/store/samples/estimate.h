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

/* How many pages of staging a reader looks at, whatever it is to read. */
extern double samples_staged_pages(const Stream *stream);

#endif
