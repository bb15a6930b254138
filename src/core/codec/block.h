/*
 * block.h
 *	  Statistics about a stretch of samples that hold under any options.
 *
 * A series keeps these for each of its blocks, so that most arithmetic never
 * has to decode the samples.
 */
#ifndef CORE_CODEC_BLOCK_H
#define CORE_CODEC_BLOCK_H

#include "core/sample.h"

/*
 * A block holds samples in order, without exact repeats, from one UTC hour.
 * Two samples of one time are in the same block unless they overfill it.
 */
#define CR_BLOCK_SPAN ((CrTime) 3600 * 1000000)
#define CR_BLOCK_MAX_SAMPLES 4096

typedef struct CrBlock
{
	CrSample first;
	CrSample last;
	uint32_t count;

	/* No sample is below the one before it, and no two share a time. */
	bool monotonic;

	/* The rest is known only for a monotonic block of two or more samples. */
	uint32_t changes;	  /* steps whose amount is not 0 */
	CrTime longest;		  /* duration of the longest step */
	CrSample before_last; /* the last step starts here */

	/*
	 * The fastest step: the first with the greatest (double) amount /
	 * (double) duration.  The amount of a float step is a float subtraction.
	 */
	CrValue fastest_amount;
	CrTime fastest_duration;
} CrBlock;

/* The last microsecond of the UTC hour that holds a finite time. */
static inline CrTime
cr_block_limit(CrTime time)
{
	CrTime into = time % CR_BLOCK_SPAN;

	return time - into + (into < 0 ? 0 : CR_BLOCK_SPAN) - 1;
}

/*
 * How many of these samples, at least one and in order, go into the block that
 * the first of them starts.
 */
extern size_t cr_block_extent(const CrSample *samples, size_t count);

/*
 * Find the statistics of a block's samples.  Return which sample ends the
 * fastest step, or 0 if that is not known.
 */
extern size_t cr_block_describe(CrKind kind, const CrSample *samples,
								size_t count, CrBlock *block);

#endif
