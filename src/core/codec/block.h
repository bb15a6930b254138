/*
 * block.h
 *	  Statistics of a stretch of samples that hold under any options.
 *
 * A series keeps these for each of its blocks, so that most arithmetic never
 * has to decode the samples.
 */
#ifndef CORE_CODEC_BLOCK_H
#define CORE_CODEC_BLOCK_H

#include "core/bytes.h"
#include "core/sample.h"

/*
 * A block holds samples in order, without exact repeats, from one UTC hour.
 * Two samples of one time are in the same block unless they overfill it.
 */
#define CR_BLOCK_SPAN ((CrTime) 3600 * 1000000)
#define CR_BLOCK_MAX_SAMPLES 4096

/* The statistics of a smaller block would cost more than they save. */
#define CR_STATISTICS_MIN_SAMPLES 32

/* Writers store such blocks together, until they have this many samples. */
#define CR_SPARSE_SAMPLES 256

typedef struct CrBlock
{
	CrSample first;
	CrSample last;
	uint32_t count;

	/*
	 * All values are valid for a counter, none is below the one before it, and
	 * no two samples share a time.
	 */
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

/* Whether a block has falls, and few enough for a writer to cut it at each. */
extern bool cr_block_has_few_falls(const CrSample *samples, size_t count);

/*
 * Check the stored statistics of a monotonic block whose ends differ, and set
 * them.  "from" and "to" are the ends of its fastest step.
 */
CR_INLINE void
cr_block_set_rises(CrKind kind, CrBlock *block, uint64_t unchanged,
				   CrValue before_last, CrValue from, CrValue to)
{
	uint64_t low = block->first.value.whole;
	uint64_t high = block->last.value.whole;

	cr_require(unchanged < block->count - 1 && low < high &&
				   low <= before_last.whole && before_last.whole <= high &&
				   low <= from.whole && from.whole <= to.whole &&
				   to.whole <= high,
			   "a block's statistics are impossible");
	block->changes = block->count - 1 - (uint32_t) unchanged;
	block->before_last.value = before_last;
	block->fastest_amount = cr_value_rise(kind, from, to);
}

#endif
