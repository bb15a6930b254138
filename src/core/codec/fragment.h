/*
 * fragment.h
 *	  The samples of one series in one sample page.
 *
 * A fragment is a row of blocks in time order.  Each has its values, and the
 * number of the page's clock that has its times.  Floats may be any doubles.
 * Decoding trusts nothing: bytes that break the format end in cr_corrupt.
 */
#ifndef CORE_CODEC_FRAGMENT_H
#define CORE_CODEC_FRAGMENT_H

#include "core/codec/block.h"
#include "core/codec/clock.h"
#include "core/codec/levels.h"

typedef struct CrFragment
{
	const CrClocks *clocks;
	CrReader bytes;
} CrFragment;

/* Whether it is one block without statistics, so best decoded at once. */
extern bool cr_fragment_is_short(const CrFragment *fragment);

/* The times of the first and the last sample. */
extern void cr_fragment_ends(const CrFragment *fragment, CrTime *first,
							 CrTime *last);

/* The first sample is at hand.  The last takes a pass over the blocks. */
extern CrSample cr_fragment_first(const CrFragment *fragment, CrKind kind);
extern CrSample cr_fragment_last(const CrFragment *fragment, CrKind kind);

/* A copy, at the start of memory from cr_alloc that holds all it points to. */
extern CrFragment *cr_fragment_copy(const CrFragment *fragment);

/* Append all samples to an array of CrSample. */
extern void cr_fragment_decode(const CrFragment *fragment, CrKind kind,
							   CrBuffer *samples);

/* A block, with what it takes to decode it. */
typedef struct CrFragmentBlock
{
	/*
	 * If it is monotonic or has levels, it lies within an hour, and shares no
	 * time with the next.  Otherwise it may span many hours.
	 */
	CrBlock block;
	bool has_levels;

	/* The rest is private. */
	uint8_t flags;
	CrScale scale;
	CrClock clock;
	uint64_t first_code;
	const uint8_t *signs; /* NULL unless they differ */
	CrReader levels;
	CrReader body;
} CrFragmentBlock;

/*
 * Return the blocks, in memory from cr_alloc, and set their number.  They point
 * into the fragment.  Statistics are checked to be possible.
 */
extern CrFragmentBlock *cr_fragment_blocks(const CrFragment *fragment,
										   CrKind kind, size_t *count);

/* The samples are checked to be in order, and monotonic if the block is. */
extern void cr_fragment_samples(const CrFragmentBlock *block,
								CrSample *samples);

/* Return false if the levels take decoding to find. */
extern bool cr_fragment_levels(const CrFragmentBlock *block, CrKind kind,
							   CrLevels *levels);

#endif
