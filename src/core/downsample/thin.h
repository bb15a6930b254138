/*
 * thin.h
 *	  Keeping of a series only what buckets of one width need.
 *
 * A counter keeps the first and the last sample of each bucket, both ends of
 * each long gap, and both ends of each fall with one more sample on either
 * side.  The steps between those only rise, so they add up to the same under
 * any reset policy.  A gauge keeps its first, least, greatest and last two
 * samples.  An omission stands for the rest.
 */
#ifndef CORE_DOWNSAMPLE_THIN_H
#define CORE_DOWNSAMPLE_THIN_H

#include "core/counter/options.h"
#include "core/downsample/omission.h"

typedef enum CrThinAs
{
	CR_THIN_COUNTER,
	CR_THIN_GAUGE,
	CR_THIN_EITHER
} CrThinAs;

typedef struct CrThinning
{
	CrValueType type;
	CrThinAs as;
	CrTime width;	   /* buckets begin at its multiples */
	CrOptions options; /* a step that these do not simply add up is kept */
} CrThinning;

/*
 * Thin all the samples, in order, that a series has in some whole buckets.  The
 * omissions of any earlier thinning each lie within one bucket.  Move the kept
 * samples to the front and return their number, and append the omissions that
 * replace the earlier ones to a buffer of CrOmission.
 */
extern size_t cr_thin(const CrThinning *thinning, CrSample *samples,
					  size_t count, CrOmissions earlier, CrBuffer *omissions);

#endif
