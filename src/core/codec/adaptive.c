/*
 * adaptive.c
 *	  Entropy coding of numbers that are bursty, or mostly zero.
 *
 * A number is a few yes-or-no answers: is it zero, how many bits has it, and
 * what are the leading ones.  Each answer is coded by the mean of two
 * predictions, one that follows recent answers and one that remembers what
 * came after numbers like the last.  No table is stored, as the decoder learns
 * the same odds as it goes.
 *
 * Every constant and rule here is part of the stored format.
 */
#include "core/codec/adaptive.h"
#include "core/codec/range_coder.h"

/* How many answers odds are learnt from, at most. */
#define SHORT_MEMORY 5
#define MEDIUM_MEMORY 32
#define LONG_MEMORY 127

/* Bits below a number's top one that are always predicted. */
#define LEADING_BITS 3

/* After this many zeros, one answer covers the next 2^LEAP_BITS numbers. */
#define QUIET_ZEROS 16
#define LEAP_BITS 4
#define LEAP (1 << LEAP_BITS)

/* The chance of a 1, in 65536ths above a half, and from how many answers. */
typedef struct Odds
{
	int16_t lean;
	uint16_t seen;
} Odds;

typedef struct Model
{
	int width;
	int depth;		 /* how many answers give a length */
	uint64_t last;	 /* the last number that was not zero */
	uint32_t busy;	 /* a bit for each past number, set unless it was zero */
	unsigned length; /* of the number before, in bits */

	Odds leap_recent;
	Odds leap_after[2];
	Odds zero_recent[8];
	Odds zero_after[65][2];
	Odds bit_recent[64][1 << LEADING_BITS];
	Odds bit_after[2 + 2 * 8];
	Odds length_recent[64];
	Odds length_after[65 * 64]; /* only 2^depth + 1 rows of 2^depth are used */
} Model;

/* The weight of an answer after n others is 1 / (n + 1.5). */
#define WEIGHT(n) (2 * 65536 / (2 * (n) + 3))
#define WEIGHTS4(n) WEIGHT(n), WEIGHT((n) + 1), WEIGHT((n) + 2), WEIGHT((n) + 3)
#define WEIGHTS16(n) \
	WEIGHTS4(n), WEIGHTS4((n) + 4), WEIGHTS4((n) + 8), WEIGHTS4((n) + 12)
#define WEIGHTS64(n) \
	WEIGHTS16(n), WEIGHTS16((n) + 16), WEIGHTS16((n) + 32), WEIGHTS16((n) + 48)

static const uint16_t weights[LONG_MEMORY + 1] = {WEIGHTS64(0), WEIGHTS64(64)};

static void
start_model(Model *model, int width)
{
	int depth = cr_bit_length(width - 1);
	size_t row = (size_t) 1 << depth;

	memset(model, 0,
		   offsetof(Model, length_after) + (row + 1) * row * sizeof(Odds));
	model->width = width;
	model->depth = depth;
}

CR_INLINE void
learn(Odds *odds, int lean, unsigned bit, unsigned memory)
{
	int64_t goal = (int64_t) bit * 2 * INT16_MAX - INT16_MAX;

	if (odds->seen > 0)
		lean = odds->lean;
	else
		odds->seen = 1;
	odds->lean = (int16_t) (lean + ((goal - lean) * weights[odds->seen] >> 16));
	odds->seen += odds->seen < memory;
}

/* Odds that are new start from the mean that they took part in. */
CR_INLINE unsigned
code_answer(CrRangeCoder *coder, Odds *recent, unsigned memory, Odds *after,
			unsigned bit)
{
	int lean = (recent->lean + after->lean) >> 1;

	bit = cr_range_code_bit(coder, 32768 + lean, bit);
	learn(recent, lean, bit, memory);
	learn(after, lean, bit, LONG_MEMORY);
	return bit;
}

/* How many bits follow the top one. */
CR_INLINE int
code_length(CrRangeCoder *coder, Model *model, int rest)
{
	Odds *after = model->length_after + (model->length << model->depth);
	unsigned node = 1;

	for (int i = model->depth - 1; i >= 0; i--)
	{
		/* No answer is needed where a 1 would lead past the width. */
		bool open =
			(int) (2 * node + 1) << i < (1 << model->depth) + model->width;

		node = 2 * node +
			   (open && code_answer(coder, &model->length_recent[node],
									SHORT_MEMORY, &after[node], rest >> i & 1));
	}
	return (int) node - (1 << model->depth);
}

/*
 * A number that is not zero.  Past its leading bits it is predicted only while
 * it agrees with the last such number, which makes repeats cheap.
 */
CR_INLINE uint64_t
code_magnitude(CrRangeCoder *coder, Model *model, uint64_t number)
{
	int rest = code_length(coder, model, cr_bit_length(number >> 1));
	Odds *recent = model->bit_recent[rest];
	uint64_t coded = 1;

	for (int place = 0; rest > 0; place++)
	{
		uint64_t last = model->last >> rest;
		unsigned context = last > coded;

		if (last == coded)
			context = 2 + 2 * (place < 7 ? place : 7) +
					  (model->last >> (rest - 1) & 1);
		else if (place >= LEADING_BITS)
			break;
		rest--;
		coded = 2 * coded +
				code_answer(coder, &recent[place < LEADING_BITS ? coded : 0],
							LONG_MEMORY, &model->bit_after[context],
							number >> rest & 1);
	}
	return model->last =
			   coded << rest | cr_range_code_bits(coder, rest, number);
}

CR_INLINE bool
code_is_busy(CrRangeCoder *coder, Model *model, uint64_t number)
{
	return code_answer(
		coder, &model->zero_recent[model->busy & 7], MEDIUM_MEMORY,
		&model->zero_after[model->length][model->busy >> 1 & 1], number != 0);
}

/* How many of the next LEAP numbers are zero before any that is not. */
CR_INLINE unsigned
code_leap(CrRangeCoder *coder, Model *model, const uint64_t *numbers)
{
	unsigned zeros = 0;

	while (!coder->decoding && zeros < LEAP && numbers[zeros] == 0)
		zeros++;
	if (!code_answer(coder, &model->leap_recent, MEDIUM_MEMORY,
					 &model->leap_after[model->busy != 0], zeros < LEAP))
		return LEAP;
	return (unsigned) cr_range_code_bits(coder, LEAP_BITS, zeros);
}

/* A decoder is given zeros as "numbers", and puts the others into "decoded". */
CR_INLINE void
code_numbers(CrRangeCoder *coder, const uint64_t *numbers, size_t count,
			 int width, uint64_t *decoded)
{
	Model model;

	start_model(&model, width);
	for (size_t i = 0; i < count;)
	{
		uint64_t number = 0;
		bool busy;

		if (model.busy % (1U << QUIET_ZEROS) == 0 && count - i >= LEAP)
		{
			unsigned zeros = code_leap(coder, &model, numbers + i);

			i += zeros;
			model.busy <<= zeros;
			if (zeros == LEAP)
				continue;
			busy = true;
		}
		else
			busy = code_is_busy(coder, &model, numbers[i]);

		if (busy)
			number = code_magnitude(coder, &model, numbers[i]);
		if (coder->decoding)
			decoded[i] = number;
		model.busy = model.busy << 1 | busy;
		model.length = cr_bit_length(number);
		i++;
	}
}

void
cr_adaptive_encode(const uint64_t *numbers, size_t count, int width,
				   CrBuffer *out)
{
	CrRangeCoder coder = cr_range_encoder(out);

	code_numbers(&coder, numbers, count, width, NULL);
	cr_range_finish(&coder);
}

void
cr_adaptive_decode(CrReader in, size_t count, int width, uint64_t *numbers)
{
	CrRangeCoder coder = cr_range_decoder(in);

	memset(numbers, 0, count * sizeof(uint64_t));
	code_numbers(&coder, numbers, count, width, numbers);
}
