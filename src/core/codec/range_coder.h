/*
 * range_coder.h
 *	  A binary range coder, whose functions serve both directions.
 *
 * Each coding function returns what was coded: in encoding what it is passed,
 * in decoding what it reads.  So a model is written once, and its two
 * directions cannot disagree.  All is inlined, which leaves no test of the
 * direction at run time.
 *
 * The code is a fraction, highest byte first, with final zeros left out.
 */
#ifndef CORE_CODEC_RANGE_CODER_H
#define CORE_CODEC_RANGE_CODER_H

#include "core/bytes.h"

typedef struct CrRangeCoder
{
	bool decoding;
	uint64_t range; /* at least 2^32 */
	uint64_t low; /* in decoding, how far the code is above the range's start */
	CrBuffer *out;
	CrReader in;
} CrRangeCoder;

/* Move the top half of "low" out, or the next four bytes in. */
CR_INLINE void
cr_range_shift(CrRangeCoder *coder)
{
	uint64_t next = 0;

	for (int i = 0; i < 4; i++)
		if (!coder->decoding)
			cr_write_byte(coder->out, (uint8_t) (coder->low >> (56 - 8 * i)));
		else if (cr_reader_left(&coder->in) > 0)
			next |= (uint64_t) cr_read_byte(&coder->in) << (24 - 8 * i);
	coder->low = coder->low << 32 | next;
}

/* Keep the "size" of the range that lies "offset" from its start. */
CR_INLINE void
cr_range_narrow(CrRangeCoder *coder, uint64_t offset, uint64_t size)
{
	if (coder->decoding)
		coder->low -= offset;
	else if (__builtin_add_overflow(coder->low, offset, &coder->low))
	{
		/* The fraction is below 1, so the carry stops within its bytes. */
		uint8_t *byte = coder->out->data + coder->out->size - 1;

		while (++*byte == 0)
			byte--;
	}
	coder->range = size;
	if (size <= UINT32_MAX)
	{
		cr_range_shift(coder);
		coder->range <<= 32;
	}
}

/* "out" is empty, and is to hold the code alone. */
CR_INLINE CrRangeCoder
cr_range_encoder(CrBuffer *out)
{
	cr_buffer_room(out, 0);
	return (CrRangeCoder){.range = UINT64_MAX, .out = out};
}

/* End the code on a round number within the range. */
CR_INLINE void
cr_range_finish(CrRangeCoder *coder)
{
	uint64_t spare = UINT64_MAX >> 1 >> __builtin_clzll(coder->range);
	CrBuffer *out = coder->out;

	cr_range_narrow(coder, -coder->low & spare, 1);
	while (out->size > 0 && out->data[out->size - 1] == 0)
		out->size--;
}

CR_INLINE CrRangeCoder
cr_range_decoder(CrReader in)
{
	CrRangeCoder coder = {.decoding = true, .range = UINT64_MAX, .in = in};

	cr_range_shift(&coder);
	cr_range_shift(&coder);
	return coder;
}

/* A bit that is 1 with a "chance" of 1 to 65535 in 65536. */
CR_INLINE unsigned
cr_range_code_bit(CrRangeCoder *coder, unsigned chance, unsigned bit)
{
	uint64_t ones = (coder->range >> 16) * chance;
	uint64_t if_zero;

	if (coder->decoding)
		bit = coder->low < ones;

	/* A 1 takes the front of the range; a branch here would mispredict. */
	if_zero = (uint64_t) bit - 1;
	cr_range_narrow(coder, ones & if_zero,
					ones + ((coder->range - 2 * ones) & if_zero));
	return bit;
}

/* The low "count" bits of a number, at even odds. */
CR_INLINE uint64_t
cr_range_code_bits(CrRangeCoder *coder, int count, uint64_t number)
{
	uint64_t coded = 0;

	while (count > 0)
	{
		int take = count < 16 ? count : 16;
		uint64_t size = coder->range >> take;
		uint64_t part;

		count -= take;
		part = (coder->decoding ? coder->low / size : number >> count) &
			   ((1U << take) - 1);
		cr_range_narrow(coder, part * size, size);
		coded = coded << take | part;
	}
	return coded;
}

#endif
