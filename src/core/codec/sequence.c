/*
 * sequence.c
 *	  Up to a block's worth of integers, in the encoding that suits them.
 *
 * Numbers count up from the least integer or, where outliers lie on both
 * sides, out from a typical one.  A histogram of their lengths in bits prices
 * each choice, so that only one is carried out.
 */
#include "core/codec/adaptive.h"
#include "core/codec/block.h"
#include "core/codec/loops.h"
#include "core/codec/sequence.h"

/* A sequence begins with a varint: its width, plus WIDTHS times its flags. */
#define WIDTHS 65
#define ADAPTIVE 0x01
#define HAS_BASE 0x02
#define HAS_FACTOR 0x04
#define CENTRED 0x08
#define PATCHED 0x10
#define ALL_FLAGS 0x1f

/*
 * Adaptive codes are many times slower to read, so they must earn their place.
 */
#define ADAPTIVE_MIN_COUNT 24
#define ADAPTIVE_MIN_SAVING 10 /* one part in this many */

#define MEDIAN_PROBES 15

static inline uint64_t
number_of(uint64_t planned, uint64_t centre)
{
	return centre == 0 ? planned : cr_zigzag(planned - centre);
}

/* The greatest common divisor; 0 if all are 0. */
static uint64_t
common_factor(const uint64_t *integers, size_t count)
{
	uint64_t factor = 0;

	for (size_t i = 0; i < count && factor != 1; i++)
	{
		uint64_t other = factor;

		if (integers[i] == 0)
			continue;
		for (factor = integers[i]; other != 0;)
		{
			uint64_t rest = factor % other;

			factor = other;
			other = rest;
		}
	}
	return factor;
}

/* The median of a few that are spread over the sequence. */
static uint64_t
typical(const uint64_t *integers, size_t count)
{
	uint64_t sorted[MEDIAN_PROBES];
	size_t probes = count >= 8 * MEDIAN_PROBES ? MEDIAN_PROBES : count / 8 | 3;

	for (size_t i = 0; i < probes; i++)
	{
		uint64_t probe = integers[(2 * i + 1) * count / (2 * probes)];

		for (size_t j = 0; j < i; j++)
		{
			uint64_t other = sorted[j];

			sorted[j] = other < probe ? other : probe;
			probe = other < probe ? probe : other;
		}
		sorted[i] = probe;
	}
	return sorted[probes / 2];
}

/* The base-2 logarithm of a count, roughly, in 256ths. */
static size_t
logarithm(size_t count)
{
	size_t whole = cr_bit_length(count >> 1);
	size_t part = (count << 8 >> whole) - 256;

	return 256 * whole + part + part * (256 - part) / 739;
}

/* Take the layouts about this centre into the plan, if they are cheaper. */
static void
consider(const uint64_t *planned, size_t count, uint64_t centre, bool adaptive,
		 CrSequencePlan *plan)
{
	uint16_t lengths[65] = {0};
	uint64_t all = 0;
	size_t patches = 0;
	size_t patch_bits = 0;
	size_t entropy = 0;

	for (size_t i = 0; i < count; i++)
	{
		uint64_t number = number_of(planned[i], centre);

		lengths[cr_bit_length(number)]++;
		all |= number;
	}

	/* A patch takes a byte for its place, and a varint of the high bits. */
	for (int width = cr_bit_length(all); width >= 0; width--)
	{
		size_t cost =
			count * width + patches * 15 + patch_bits + (patches ? 8 : 0);
		size_t here = lengths[width];

		if (cost < plan->packed.cost)
			plan->packed = (CrSequenceLayout){centre, width, patches, cost};
		patches += here;
		patch_bits += patches;
		if (here > 0 && adaptive)
			entropy += here * (logarithm(count) - logarithm(here) +
							   (width > 0 ? 256 * (width - 1) : 0));
	}
	if (adaptive && entropy / 256 < plan->adaptive.cost)
		plan->adaptive =
			(CrSequenceLayout){centre, cr_bit_length(all), 0, entropy / 256};
}

void
cr_sequence_plan(uint64_t *integers, size_t count, bool adaptive,
				 CrSequencePlan *plan)
{
	int64_t least = INT64_MAX;
	uint64_t centre;

	for (size_t i = 0; i < count; i++)
		least = (int64_t) integers[i] < least ? (int64_t) integers[i] : least;
	for (size_t i = 0; i < count; i++)
		integers[i] -= (uint64_t) least;

	*plan = (CrSequencePlan){.least = (uint64_t) least,
							 .factor = common_factor(integers, count),
							 .adaptive.cost = SIZE_MAX};
	if (plan->factor == 0)
		return;
	if (plan->factor > 1)
		for (size_t i = 0; i < count; i++)
			integers[i] /= plan->factor;

	plan->packed.cost = SIZE_MAX;
	adaptive &= count >= ADAPTIVE_MIN_COUNT;
	consider(integers, count, 0, adaptive, plan);
	centre = typical(integers, count);
	if (centre != 0)
		consider(integers, count, centre, adaptive, plan);
}

static void
write_head(const CrSequencePlan *plan, const CrSequenceLayout *layout,
		   uint8_t flags, CrBuffer *out)
{
	uint64_t base = plan->least + plan->factor * layout->centre;

	flags |= (base != 0 ? HAS_BASE : 0) | (plan->factor > 1 ? HAS_FACTOR : 0) |
			 (layout->centre != 0 ? CENTRED : 0);
	cr_write_varint(out, layout->width + WIDTHS * flags);
	if (flags & HAS_BASE)
		cr_write_varint(out, cr_zigzag(base));
	if (flags & HAS_FACTOR)
		cr_write_varint(out, plan->factor);
}

static void
write_packed(const CrSequencePlan *plan, const uint64_t *planned, size_t count,
			 CrBuffer *out)
{
	int width = plan->packed.width;
	uint64_t mask = width == 0 ? 0 : UINT64_MAX >> (64 - width);
	uint64_t centre = plan->packed.centre;
	size_t size = (count * width + 7) / 8;
	size_t patches = plan->packed.patches;
	uint64_t word = 0;
	int filled = 0;
	uint8_t *at;

	write_head(plan, &plan->packed, patches > 0 ? PATCHED : 0, out);
	at = cr_buffer_room(out, size + 8);
	for (size_t i = 0; i < count; i++)
	{
		uint64_t number = number_of(planned[i], centre) & mask;

		word |= number << filled;
		filled += width;
		if (filled >= 64)
		{
			cr_store_word(at, word);
			at += 8;
			filled -= 64;
			word = number >> 1 >> (width - filled - 1);
		}
	}
	cr_store_word(at, word);
	out->size += size;
	if (patches == 0)
		return;

	cr_write_varint(out, patches);
	for (size_t i = 0, next = 0; i < count; i++)
		if (number_of(planned[i], centre) > mask)
		{
			cr_write_varint(out, i - next);
			cr_write_varint(out, number_of(planned[i], centre) >> width);
			next = i + 1;
		}
}

static bool
saves_enough(const CrSequencePlan *plan, size_t cost)
{
	return cost < plan->packed.cost - plan->packed.cost / ADAPTIVE_MIN_SAVING;
}

/* Write nothing, and return false, if the estimate proves too hopeful. */
static bool
write_adaptive(const CrSequencePlan *plan, const uint64_t *planned,
			   size_t count, bool last, CrBuffer *out)
{
	uint64_t numbers[CR_BLOCK_MAX_SAMPLES];
	CrBuffer code = {0};
	bool worthwhile;

	for (size_t i = 0; i < count; i++)
		numbers[i] = number_of(planned[i], plan->adaptive.centre);
	cr_buffer_room(&code, plan->packed.cost / 8);
	cr_adaptive_encode(numbers, count, plan->adaptive.width, &code);
	worthwhile = saves_enough(plan, 8 * (code.size + 1));
	if (worthwhile)
	{
		write_head(plan, &plan->adaptive, ADAPTIVE, out);
		if (!last)
			cr_write_varint(out, code.size);
		cr_write_bytes(out, code.data, code.size);
	}
	cr_free(code.data);
	return worthwhile;
}

void
cr_sequence_write(const CrSequencePlan *plan, const uint64_t *planned,
				  size_t count, bool last, CrBuffer *out)
{
	if (!saves_enough(plan, plan->adaptive.cost) ||
		!write_adaptive(plan, planned, count, last, out))
		write_packed(plan, planned, count, out);
}

/* Add each patch's number, times "weight". */
CR_INLINE void
read_patches(CrReader *in, size_t count, bool centred, uint64_t weight,
			 uint64_t *numbers)
{
	size_t next = 0;

	for (uint64_t left = cr_read_varint(in); left > 0; left--)
	{
		uint64_t skip = cr_read_varint(in);
		uint64_t patch = cr_read_varint(in);

		cr_require(skip < count - next, "a patch lies outside its block");
		next += skip;
		numbers[next++] += weight * (centred ? cr_unzigzag(patch) : patch);
	}
}

uint64_t
cr_sequence_read(CrReader *in, size_t count, bool last, uint64_t unit,
				 uint64_t *integers)
{
	uint64_t head = cr_read_varint(in);
	uint64_t flags = head / WIDTHS;
	int width = (int) (head % WIDTHS);
	uint64_t base = flags & HAS_BASE ? cr_unzigzag(cr_read_varint(in)) : 0;
	uint64_t factor = unit * (flags & HAS_FACTOR ? cr_read_varint(in) : 1);

	cr_require(flags <= ALL_FLAGS && (width > 0 || !(flags & ADAPTIVE)),
			   "an encoding is unknown");

	/* Most clocks and quiet counters are so, and need no pass over the rest. */
	if (width == 0)
	{
		memset(integers, 0, count * sizeof(uint64_t));
		if (flags & PATCHED)
			read_patches(in, count, flags & CENTRED, factor, integers);
		return unit * base;
	}

	if (flags & ADAPTIVE)
	{
		uint64_t size = last ? cr_reader_left(in) : cr_read_varint(in);

		cr_adaptive_decode(cr_reader(cr_read_bytes(in, size), size), count,
						   width, integers);
	}
	else
		cr_loops()->unpack(cr_read_bytes(in, (count * width + 7) / 8), width,
						   count, integers);

	if (flags & PATCHED)
	{
		cr_require(width < 64, "a patch has no room");
		read_patches(in, count, false, UINT64_C(1) << width, integers);
	}
	if (flags & CENTRED)
		for (size_t i = 0; i < count; i++)
			integers[i] = factor * cr_unzigzag(integers[i]);
	else if (factor != 1)
		for (size_t i = 0; i < count; i++)
			integers[i] *= factor;
	return unit * base;
}
