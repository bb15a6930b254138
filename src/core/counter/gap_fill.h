/*
 * gap_fill.h
 *	  Filling the gaps in one scraper's samples with another's of the same
 * thing.
 */
#ifndef CORE_COUNTER_GAP_FILL_H
#define CORE_COUNTER_GAP_FILL_H

#include "core/sample.h"

typedef struct CrGapFill
{
	CrKind kind;
	bool is_counter;

	/* Of the samples after this time, only each scraper's first is given. */
	CrTime until;
} CrGapFill;

/*
 * Write the samples "kept", and those of "other" that fill their gaps, to
 * "into", and return their number.  All are in order.
 */
extern size_t cr_gap_fill(const CrGapFill *fill, const CrSample *kept,
						  size_t kept_count, const CrSample *other,
						  size_t other_count, CrSample *into);

#endif
