/*
 * fragment.c
 *	  The samples of one series in one sample page.
 */
#include "core/codec/fragment.h"
#include "core/codec/fragment_format.h"
#include "core/codec/sequence.h"

/* Where reading a fragment has got to. */
typedef struct Walk
{
	CrKind kind;
	const CrClocks *clocks;
	CrReader in;
	uint8_t flags;		 /* of the next block, which have been read */
	uint64_t left;		 /* blocks */
	uint64_t last_clock; /* if there are several */
	CrBlockLink link;
} Walk;

CR_INLINE Walk
walk_begin(const CrFragment *fragment, CrKind kind)
{
	Walk walk = {.kind = kind,
				 .clocks = fragment->clocks,
				 .in = fragment->bytes,
				 .left = 1,
				 .link = cr_first_link(kind)};

	walk.flags = cr_read_byte(&walk.in);
	if (walk.flags & BLOCK_SEVERAL)
	{
		walk.left = cr_read_varint(&walk.in);
		walk.last_clock = cr_read_varint(&walk.in);
		cr_require(walk.left > 1 && walk.left - 1 <= cr_reader_left(&walk.in),
				   "a fragment's count is impossible");
	}
	return walk;
}

CR_INLINE void
walk_on(Walk *walk)
{
	if (--walk->left > 0)
		walk->flags = cr_read_byte(&walk->in);
	else
		cr_require(cr_reader_left(&walk->in) == 0, "a fragment is too long");
}

bool
cr_fragment_is_short(const CrFragment *fragment)
{
	CrReader in = fragment->bytes;

	return !(cr_read_byte(&in) & (BLOCK_SEVERAL | BLOCK_STATISTICS));
}

void
cr_fragment_ends(const CrFragment *fragment, CrTime *first, CrTime *last)
{
	Walk walk = walk_begin(fragment, CR_WHOLE);
	CrClock clock;

	cr_clock_read(walk.clocks,
				  walk.flags & BLOCK_NEW_CLOCK ? cr_read_varint(&walk.in) : 0,
				  &clock);
	*first = clock.first;
	if (walk.left > 1)
		cr_clock_read(walk.clocks, walk.last_clock, &clock);
	*last = clock.last;
}

static inline uint64_t
sign_of(const CrFragmentBlock *block, size_t index)
{
	if (!(block->flags & BLOCK_SIGNS))
		return 0;
	return block->signs == NULL || block->signs[index / 8] >> index % 8 & 1
			   ? CR_SIGN_BIT
			   : 0;
}

/* Read the fields that every block may have. */
CR_INLINE void
read_start(Walk *walk, CrFragmentBlock *block)
{
	CrBlockLink *link = &walk->link;
	uint8_t flags = walk->flags;

	if (flags & BLOCK_NEW_CLOCK)
		link->clock = cr_read_varint(&walk->in);
	cr_clock_read(walk->clocks, link->clock++, &block->clock);
	if (flags & BLOCK_NEW_SCALE)
	{
		link->scale = cr_scale_read(walk->kind, &walk->in);
		link->code = 0;
	}
	if (flags & BLOCK_NEW_CODE)
		link->code += cr_read_signed(&walk->in);

	block->flags = flags;
	block->scale = link->scale;
	block->first_code = link->code;
	block->signs = NULL;
	if (flags & BLOCK_SIGNS)
	{
		uint8_t form = cr_read_byte(&walk->in);

		cr_require(walk->kind == CR_FLOAT && form <= SIGNS_BITMAP,
				   "a block's signs are impossible");
		if (form == SIGNS_BITMAP)
			block->signs =
				cr_read_bytes(&walk->in, (block->clock.count + 7) / 8);
	}
	block->block.count = block->clock.count;
	block->block.monotonic = flags & BLOCK_MONOTONIC;
	block->has_levels = flags & BLOCK_LEVELS;
	block->block.first =
		(CrSample){block->clock.first, cr_scale_value(link->scale, link->code)};
	block->block.first.value.whole |= sign_of(block, 0);
}

/* The statistics of a monotonic block, as they are stored. */
typedef struct Steps
{
	uint64_t unchanged;
	uint64_t last_rise;
	uint64_t fastest_rise;
	uint64_t fastest_duration;
	uint64_t fastest_start;
} Steps;

CR_INLINE void
read_steps(Walk *walk, const CrFragmentBlock *block, Steps *steps)
{
	CrReader *in = &walk->in;

	steps->unchanged = cr_read_varint(in);
	steps->last_rise = cr_read_varint(in);
	steps->fastest_rise = cr_read_varint(in);
	steps->fastest_duration =
		(block->clock.period + cr_read_signed(in)) * block->clock.unit;
	steps->fastest_start =
		block->first_code + (cr_scale_has_even_steps(walk->kind, block->scale)
								 ? 0
								 : cr_read_varint(in));
}

static CrValue
read_extreme(const CrFragmentBlock *block, CrReader *in)
{
	return block->flags & BLOCK_SIGNS
			   ? (CrValue){.whole = cr_read_word(in)}
			   : cr_scale_value(block->scale,
								block->first_code + cr_read_signed(in));
}

static void
read_levels(const CrFragmentBlock *block, CrKind kind, CrReader *in,
			CrLevels *levels)
{
	*levels = (CrLevels){.count = block->block.count};
	levels->least = read_extreme(block, in);
	levels->greatest = read_extreme(block, in);
	if (kind == CR_FLOAT)
		levels->sum.real = (CrValue){.whole = cr_read_word(in)}.real;
	else
	{
		levels->sum.whole = cr_read_varint(in);
		levels->sum.whole |= (unsigned __int128) cr_read_varint(in) << 64;
	}
}

/* Read the rest of a block whose codes differ, and pass over its body. */
CR_INLINE void
read_changes(Walk *walk, CrFragmentBlock *block, Steps *steps)
{
	uint32_t count = block->block.count;
	CrReader *in = &walk->in;
	CrLevels levels;

	if (count > CR_SHORT_BLOCK)
		walk->link.code += cr_read_signed(in);
	if (block->flags & BLOCK_MONOTONIC)
		read_steps(walk, block, steps);
	if (block->flags & BLOCK_LEVELS)
	{
		CrReader copy = block->levels = *in;

		read_levels(block, walk->kind, &copy, &levels);
		*in = copy;
	}
	if (count > CR_SHORT_BLOCK)
	{
		size_t size = cr_load_short(cr_read_bytes(in, 2));

		block->body = cr_reader(cr_read_bytes(in, size), size);
		return;
	}
	block->body = *in;
	for (uint32_t i = 1; i < count; i++)
		walk->link.code += cr_read_signed(in);
}

static void
set_time_statistics(CrFragmentBlock *stored, const Steps *steps)
{
	CrBlock *block = &stored->block;
	CrClockSteps durations = cr_clock_steps(&stored->clock);
	uint64_t span = cr_elapsed(block->first.time, block->last.time);
	uint64_t fastest =
		stored->flags & BLOCK_IDLE ? durations.first : steps->fastest_duration;

	cr_require(durations.last > 0 && durations.last <= durations.longest &&
				   fastest > 0 && fastest <= durations.longest &&
				   durations.longest <= span &&
				   durations.longest + (block->count - 2) <= span &&
				   durations.longest * (block->count - 1) >= span,
			   "a block's steps do not fill it");
	block->longest = (CrTime) durations.longest;
	block->before_last.time = block->last.time - (CrTime) durations.last;
	block->fastest_duration = (CrTime) fastest;
}

static void
set_value_statistics(CrKind kind, CrFragmentBlock *stored, uint64_t last_code,
					 const Steps *steps)
{
	CrBlock *block = &stored->block;
	CrScale scale = stored->scale;

	cr_require(!(stored->flags & BLOCK_SIGNS) &&
				   cr_value_is_valid(kind, block->last.value),
			   "a value is out of range");
	block->changes = 0;
	block->before_last.value = block->last.value;
	block->fastest_amount.whole = 0;
	if (!(stored->flags & BLOCK_IDLE))
		cr_block_set_rises(
			kind, block, steps->unchanged,
			cr_scale_value(scale, last_code - steps->last_rise),
			cr_scale_value(scale, steps->fastest_start),
			cr_scale_value(scale, steps->fastest_start + steps->fastest_rise));
}

CR_INLINE void
read_block(Walk *walk, CrFragmentBlock *stored)
{
	CrBlock *block = &stored->block;
	Steps steps = {0};

	read_start(walk, stored);
	block->last = (CrSample){stored->clock.last, block->first.value};
	if (!(stored->flags & BLOCK_IDLE))
	{
		cr_require(block->count > 1, "a block's count is impossible");
		read_changes(walk, stored, &steps);
		block->last.value = cr_scale_value(stored->scale, walk->link.code);
		block->last.value.whole |= sign_of(stored, block->count - 1);
	}
	if (stored->flags & BLOCK_STATISTICS)
		cr_require(block->count > 1 &&
					   block->last.time <= cr_block_limit(block->first.time),
				   "a block is not of one hour");
	if (block->monotonic)
	{
		set_time_statistics(stored, &steps);
		set_value_statistics(walk->kind, stored, walk->link.code, &steps);
	}
	walk_on(walk);
}

CrSample
cr_fragment_first(const CrFragment *fragment, CrKind kind)
{
	Walk walk = walk_begin(fragment, kind);
	CrFragmentBlock block;

	read_start(&walk, &block);
	return block.block.first;
}

CrSample
cr_fragment_last(const CrFragment *fragment, CrKind kind)
{
	Walk walk = walk_begin(fragment, kind);
	CrFragmentBlock block;

	do
		read_block(&walk, &block);
	while (walk.left > 0);
	return block.block.last;
}

CrFragment *
cr_fragment_copy(const CrFragment *fragment)
{
	const CrClocks *clocks = fragment->clocks;
	size_t ends = 2 * clocks->count;
	size_t size = cr_reader_left(&fragment->bytes);
	struct
	{
		CrFragment fragment;
		CrClocks clocks;
		uint8_t bytes[];
	} *copy = cr_alloc(sizeof(*copy) + ends + clocks->slices.size + size);
	uint8_t *times = copy->bytes + ends;
	uint8_t *blocks = times + clocks->slices.size;

	memcpy(copy->bytes, clocks->slices.ends, ends);
	memcpy(times, clocks->slices.data, clocks->slices.size);
	memcpy(blocks, fragment->bytes.at, size);
	copy->clocks = (CrClocks){
		clocks->base, clocks->count, {copy->bytes, times, clocks->slices.size}};
	copy->fragment = (CrFragment){&copy->clocks, cr_reader(blocks, size)};
	return &copy->fragment;
}

CrFragmentBlock *
cr_fragment_blocks(const CrFragment *fragment, CrKind kind, size_t *count)
{
	Walk walk = walk_begin(fragment, kind);
	CrFragmentBlock *blocks = cr_alloc(walk.left * sizeof(CrFragmentBlock));

	*count = walk.left;
	for (size_t i = 0; i < *count; i++)
	{
		read_block(&walk, &blocks[i]);
		if (i > 0)
			cr_require(blocks[i - 1].flags & BLOCK_STATISTICS
						   ? blocks[i - 1].block.last.time <
								 blocks[i].block.first.time
						   : cr_sample_before(blocks[i - 1].block.last,
											  blocks[i].block.first),
					   "blocks are out of order");
	}
	cr_require(*count == 1 || walk.link.clock - 1 == walk.last_clock,
			   "a fragment does not end where it says");
	return blocks;
}

/* Make the samples after the first; return whether they are monotonic. */
static bool
assemble(const CrFragmentBlock *block, CrSample *samples)
{
	uint64_t time_numbers[CR_BLOCK_MAX_SAMPLES];
	uint64_t code_numbers[CR_BLOCK_MAX_SAMPLES];
	size_t steps = block->block.count - 1;
	CrColumn times = cr_clock_times(&block->clock, time_numbers);
	CrColumn codes = {.start = block->first_code};

	if (!(block->flags & BLOCK_IDLE))
	{
		CrReader in = block->body;

		codes.numbers = code_numbers;
		if (steps >= CR_SHORT_BLOCK)
			codes.step = cr_sequence_read(&in, steps, true, 1, code_numbers);
		else
			for (size_t i = 0; i < steps; i++)
				code_numbers[i] = cr_read_signed(&in);
	}
	return cr_loops()->assemble(times, codes, block->scale, steps, samples + 1);
}

void
cr_fragment_samples(const CrFragmentBlock *block, CrSample *samples)
{
	size_t count = block->block.count;
	bool monotonic;

	samples[0] = block->block.first;
	if (count == 1)
	{
		cr_require(block->block.last.time == samples->time,
				   "a block does not end where it says");
		return;
	}
	monotonic = assemble(block, samples);
	if (block->flags & BLOCK_SIGNS)
		for (size_t i = 1; i < count; i++)
			samples[i].value.whole |= sign_of(block, i);
	cr_require(cr_sample_equal(samples[count - 1], block->block.last),
			   "a block does not end where it says");
	if (monotonic)
		return;
	cr_require(!block->block.monotonic, "a block contradicts its statistics");
	for (size_t i = 1; i < count; i++)
		cr_require(cr_sample_before(samples[i - 1], samples[i]),
				   "samples are out of order");
}

void
cr_fragment_decode(const CrFragment *fragment, CrKind kind, CrBuffer *samples)
{
	Walk walk = walk_begin(fragment, kind);
	CrFragmentBlock block;

	for (bool first = true; walk.left > 0; first = false)
	{
		size_t size;
		CrSample *into;

		read_block(&walk, &block);
		size = block.block.count * sizeof(CrSample);
		into = (CrSample *) cr_buffer_room(samples, size);
		cr_require(first || cr_sample_before(into[-1], block.block.first),
				   "blocks are out of order");
		cr_fragment_samples(&block, into);
		samples->size += size;
	}
}

bool
cr_fragment_levels(const CrFragmentBlock *block, CrKind kind, CrLevels *levels)
{
	if (!(block->flags & BLOCK_STATISTICS))
		return false;
	if (block->flags & BLOCK_IDLE)
		cr_levels_of_constant(kind, block->block.first.value,
							  block->block.count, levels);
	else if (block->has_levels)
		read_levels(block, kind,
					&(CrReader){block->levels.at, block->levels.end}, levels);
	else
		return false;
	return true;
}
