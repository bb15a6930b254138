/*
 * adaptive.h
 *	  Entropy coding of numbers that are bursty, or mostly zero.
 */
#ifndef CORE_CODEC_ADAPTIVE_H
#define CORE_CODEC_ADAPTIVE_H

#include "core/bytes.h"

/*
 * Fill an empty buffer with the code of numbers of up to "width" bits, 1 to
 * 64.
 */
extern void cr_adaptive_encode(const uint64_t *numbers, size_t count, int width,
							   CrBuffer *out);

/* "in" holds that code and no more.  Any bytes decode to some numbers. */
extern void cr_adaptive_decode(CrReader in, size_t count, int width,
							   uint64_t *numbers);

#endif
