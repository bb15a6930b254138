/*
 * expiry.h
 *	  What a stream's retention means at this moment.
 */
#ifndef STORE_MAINTENANCE_EXPIRY_H
#define STORE_MAINTENANCE_EXPIRY_H

#include "core/sample.h"
#include "store/catalog/stream.h"

/* Without a retention, both are CR_TIME_MIN. */
typedef struct Expiry
{
	CrTime cutoff; /* earlier samples are dropped */

	/*
	 * Rewriting a run to drop a few samples costs as much as to drop many.  So
	 * that waits until one of its samples is before this.
	 */
	CrTime due;
} Expiry;

/* If "exact", no sample is given any grace. */
extern Expiry expiry_now(const Stream *stream, bool exact);

#endif
