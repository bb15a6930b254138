/*
 * fill.h
 *	  Keeping omissions true when one scraper's gaps are filled by another's.
 */
#ifndef CORE_DOWNSAMPLE_FILL_H
#define CORE_DOWNSAMPLE_FILL_H

#include "core/downsample/omission.h"

typedef struct CrThinned
{
	CrSample *samples;
	size_t count;
	CrOmissions omissions;
} CrThinned;

/*
 * "both" has the result of cr_gap_fill, which takes the steps within omissions
 * for gaps.  Take out again what it put there, and give "both" the omissions of
 * "kept" and those of the other scraper that lie in gaps, in "buffer".  Return
 * false if the other had dropped samples of a gap that is left, from "since" to
 * "until".
 */
extern bool cr_fill_thinned(const CrThinned *kept, CrOmissions other,
							CrThinned *both, CrBuffer *buffer, CrTime since,
							CrTime until);

#endif
