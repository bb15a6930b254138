/*
 * sequence.h
 *	  Up to a block's worth of integers, in the encoding that suits them.
 *
 * Each integer is base + factor * number, modulo 2^64, and only the numbers
 * are stored: bit-packed, which is fast, or by core/codec/adaptive.h, where
 * that saves much.
 */
#ifndef CORE_CODEC_SEQUENCE_H
#define CORE_CODEC_SEQUENCE_H

#include "core/bytes.h"

/* A way to store the numbers, and what it would cost, in bits. */
typedef struct CrSequenceLayout
{
	uint64_t centre; /* if not 0, numbers are zigzag distances from this */
	int width;
	size_t patches; /* how many numbers are wider than that */
	size_t cost;
} CrSequenceLayout;

typedef struct CrSequencePlan
{
	uint64_t least;
	uint64_t factor;
	CrSequenceLayout packed;
	CrSequenceLayout adaptive; /* its cost is an estimate */
} CrSequencePlan;

/*
 * Plan for one or more integers, which are best small as signed numbers.  They
 * are changed in place, to what cr_sequence_write needs.  Without "adaptive",
 * they will be bit-packed.
 */
extern void cr_sequence_plan(uint64_t *integers, size_t count, bool adaptive,
							 CrSequencePlan *plan);

/*
 * A sequence that is "last" ends with its bytes, so it need not say its size.
 */
extern void cr_sequence_write(const CrSequencePlan *plan,
							  const uint64_t *planned, size_t count, bool last,
							  CrBuffer *out);

/*
 * Read the integers, each times "unit", but for an amount that is common to
 * them all.  That is returned, for the caller to add in its own loop.
 */
extern uint64_t cr_sequence_read(CrReader *in, size_t count, bool last,
								 uint64_t unit, uint64_t *integers);

#endif
