/*
 * fragment_writer.c
 *	  Encoding the values of one block of a fragment.
 *
 * A negative float is stored as its magnitude and a sign, so that it has a
 * scale like any other.
 */
#include "core/codec/block.h"
#include "core/codec/fragment_writer.h"
#include "core/codec/levels.h"
#include "core/codec/sequence.h"

/* The values of a draft, as they will be stored. */
typedef struct Values
{
	uint8_t flags;
	uint8_t signs;
	CrScale scale;
	uint64_t *codes; /* only the first, if they are all the same */
} Values;

static void
choose_signed_codes(const CrBlockDraft *draft, Values *values)
{
	CrSample *magnitudes = cr_alloc(draft->count * sizeof(CrSample));

	for (size_t i = 0; i < draft->count; i++)
		magnitudes[i].value.whole =
			draft->samples[i].value.whole & ~CR_SIGN_BIT;
	values->scale =
		cr_scale_choose(CR_FLOAT, magnitudes, draft->count, values->codes);
	cr_free(magnitudes);
}

static void
choose_codes(const CrBlockDraft *draft, Values *values)
{
	uint64_t any = 0;
	uint64_t all = UINT64_MAX;

	for (size_t i = 0; i < draft->count; i++)
	{
		any |= draft->samples[i].value.whole;
		all &= draft->samples[i].value.whole;
	}
	values->flags = any == all ? BLOCK_IDLE : 0;
	if (draft->kind == CR_FLOAT && any & CR_SIGN_BIT)
	{
		values->flags |= BLOCK_SIGNS;
		values->signs = all & CR_SIGN_BIT ? SIGNS_ALL : SIGNS_BITMAP;
		choose_signed_codes(draft, values);
	}
	else
		values->scale =
			cr_scale_choose(draft->kind, draft->samples,
							any == all ? 1 : draft->count, values->codes);
}

static void
write_signs(const CrBlockDraft *draft, const Values *values, CrBuffer *out)
{
	size_t size = (draft->count + 7) / 8;
	uint8_t *bits;

	cr_write_byte(out, values->signs);
	if (values->signs == SIGNS_ALL)
		return;
	bits = memset(cr_buffer_room(out, size), 0, size);
	for (size_t i = 0; i < draft->count; i++)
		bits[i / 8] |= (draft->samples[i].value.whole >> 63) << i % 8;
	out->size += size;
}

static void
write_start(const CrBlockDraft *draft, Values *values, CrBlockLink *link,
			CrBuffer *out)
{
	uint64_t scale = cr_scale_number(values->scale);

	if (scale != cr_scale_number(link->scale))
	{
		values->flags |= BLOCK_NEW_SCALE;
		link->code = 0;
	}
	values->flags |= (draft->clock != link->clock ? BLOCK_NEW_CLOCK : 0) |
					 (values->codes[0] != link->code ? BLOCK_NEW_CODE : 0);

	cr_write_byte(out, values->flags);
	if (values->flags & BLOCK_NEW_CLOCK)
		cr_write_varint(out, draft->clock);
	if (values->flags & BLOCK_NEW_SCALE)
		cr_write_varint(out, scale);
	if (values->flags & BLOCK_NEW_CODE)
		cr_write_signed(out, values->codes[0] - link->code);
	if (values->flags & BLOCK_SIGNS)
		write_signs(draft, values, out);
	*link = (CrBlockLink){
		draft->clock + 1, values->scale,
		values->codes[values->flags & BLOCK_IDLE ? 0 : draft->count - 1]};
}

static void
write_steps(const CrBlockDraft *draft, const Values *values,
			const CrBlock *block, size_t fastest, CrBuffer *out)
{
	const uint64_t *codes = values->codes;
	size_t last = draft->count - 1;
	CrClock clock;

	cr_clock_read(draft->clocks, draft->clock, &clock);
	cr_write_varint(out, last - block->changes);
	cr_write_varint(out, codes[last] - codes[last - 1]);
	cr_write_varint(out, codes[fastest] - codes[fastest - 1]);
	cr_write_signed(out, (uint64_t) block->fastest_duration / clock.unit -
							 clock.period);
	if (!cr_scale_has_even_steps(draft->kind, values->scale))
		cr_write_varint(out, codes[fastest - 1] - codes[0]);
}

static void
write_extreme(const CrBlockDraft *draft, const Values *values, CrValue extreme,
			  CrBuffer *out)
{
	size_t at = 0;

	if (values->flags & BLOCK_SIGNS)
	{
		cr_write_word(out, extreme.whole);
		return;
	}
	while (draft->samples[at].value.whole != extreme.whole)
		at++;
	cr_write_signed(out, values->codes[at] - values->codes[0]);
}

static void
write_levels(const CrBlockDraft *draft, const Values *values,
			 const CrLevels *levels, CrBuffer *out)
{
	write_extreme(draft, values, levels->least, out);
	write_extreme(draft, values, levels->greatest, out);
	if (draft->kind == CR_FLOAT)
		cr_write_word(out, (CrValue){.real = levels->sum.real}.whole);
	else
	{
		cr_write_varint(out, (uint64_t) levels->sum.whole);
		cr_write_varint(out, (uint64_t) (levels->sum.whole >> 64));
	}
}

/* The steps between the codes, after their size.  This uses up the codes. */
static void
write_body(uint64_t *codes, size_t count, CrBuffer *out)
{
	size_t start = out->size;
	size_t steps = count - 1;
	CrSequencePlan plan;

	for (size_t i = 0; i < steps; i++)
		codes[i] = codes[i + 1] - codes[i];
	if (count <= CR_SHORT_BLOCK)
	{
		for (size_t i = 0; i < steps; i++)
			cr_write_signed(out, codes[i]);
		return;
	}
	cr_write_short(out, 0);
	cr_sequence_plan(codes, steps, false, &plan);
	cr_sequence_write(&plan, codes, steps, true, out);
	cr_store_short(out->data + start, out->size - start - 2);
}

/* Levels are kept of readings that are all numbers, each at its own time. */
static bool
find_levels(const CrBlockDraft *draft, CrLevels *levels)
{
	for (size_t i = 1; i < draft->count; i++)
		if (draft->samples[i].time == draft->samples[i - 1].time)
			return false;
	cr_levels_describe(draft->kind, draft->samples, draft->count, levels);
	return levels->count == draft->count;
}

void
cr_block_write(const CrBlockDraft *draft, CrBlockLink *link, CrBuffer *out)
{
	uint64_t codes[CR_BLOCK_MAX_SAMPLES];
	Values values = {.codes = codes};
	size_t fastest = 0;
	bool has_levels = false;
	CrLevels levels;
	CrBlock block;

	choose_codes(draft, &values);
	if (draft->statistics && draft->count > 1)
	{
		fastest = cr_block_describe(draft->kind, draft->samples, draft->count,
									&block);
		if (fastest > 0)
			values.flags |= BLOCK_MONOTONIC;
		else
			has_levels = find_levels(draft, &levels);
	}
	if (has_levels)
		values.flags |= BLOCK_LEVELS;
	write_start(draft, &values, link, out);
	if (values.flags & BLOCK_IDLE)
		return;

	if (draft->count > CR_SHORT_BLOCK)
		cr_write_signed(out, link->code - codes[0]);
	if (fastest > 0)
		write_steps(draft, &values, &block, fastest, out);
	if (has_levels)
		write_levels(draft, &values, &levels, out);
	write_body(codes, draft->count, out);
}
