/*
 * entry.c
 *	  An entry of a series' directory, and the samples that it stands for.
 *
 * storage-format.md lists the fields.
 */
#include "core/codec/entry.h"
#include "core/codec/loops.h"
#include "core/codec/sequence.h"
#include "core/codec/time_unit.h"

/* The flags that begin an entry. */
#define TIME_UNIT 0x03 /* an index into cr_time_units */
#define STATS 0x04
#define REGULAR 0x08 /* all steps take the same time */
#define ON_GRID 0x10 /* otherwise, how the times are stored */
#define IDLE 0x20	 /* all values are the same */
#define NEW_SCALE 0x40
#define NEW_CLOCK \
	0x80 /* the count, gap or period is not as in the entry before */

/* What an entry is made from. */
typedef struct Draft
{
	const CrSample *samples;
	size_t count;
	uint8_t flags;
	uint64_t unit;
	CrEntryClock clock;
	CrScale scale;
	uint64_t *codes;
} Draft;

/* The flags that the samples decide, after an entry that ended at "since". */
static uint8_t
classify(const CrSample *samples, size_t count, CrTime since)
{
	uint64_t period = cr_elapsed(samples[0].time, samples[count > 1].time);
	int unit = cr_refine_unit(cr_refine_unit(CR_COARSEST_UNIT, period),
							  cr_elapsed(since, samples[0].time));
	uint8_t flags = REGULAR;
	size_t same = 1;

	for (size_t i = 2; i < count; i++)
	{
		uint64_t duration = cr_elapsed(samples[i - 1].time, samples[i].time);

		if (duration != period)
		{
			flags = 0;
			unit = cr_refine_unit(unit, duration);
		}
	}
	while (same < count && samples[same].value.whole == samples[0].value.whole)
		same++;
	return flags | unit | (same == count ? IDLE : 0);
}

static size_t
plan_cost(const CrSequencePlan *plan)
{
	return plan->adaptive.cost < plan->packed.cost ? plan->adaptive.cost
												   : plan->packed.cost;
}

/*
 * A clock that keeps to a grid is best stored as its distances from the grid,
 * where a late sample shows once.  One that drifts or skips is stored as steps.
 */
static void
write_times(Draft *draft, CrBuffer *body)
{
	const CrSample *samples = draft->samples;
	size_t inner = draft->count - 2;
	bool last = draft->flags & IDLE;
	uint64_t steps[CR_BLOCK_MAX_SAMPLES];
	uint64_t offsets[CR_BLOCK_MAX_SAMPLES];
	uint64_t offset = 0;
	CrSequencePlan by_steps;
	CrSequencePlan by_grid;

	for (size_t i = 0; i < inner; i++)
	{
		steps[i] =
			cr_elapsed(samples[i].time, samples[i + 1].time) / draft->unit -
			draft->clock.period;
		offsets[i] = offset += steps[i];
	}
	cr_sequence_plan(steps, inner, true, &by_steps);
	cr_sequence_plan(offsets, inner, true, &by_grid);
	if (plan_cost(&by_grid) < plan_cost(&by_steps))
	{
		draft->flags |= ON_GRID;
		cr_sequence_write(&by_grid, offsets, inner, last, body);
	}
	else
		cr_sequence_write(&by_steps, steps, inner, last, body);
}

/* This uses up the draft's codes. */
static void
write_values(Draft *draft, CrBuffer *body)
{
	size_t inner = draft->count - 2;
	CrSequencePlan plan;

	for (size_t i = 0; i < inner; i++)
		draft->codes[i] = draft->codes[i + 1] - draft->codes[i];
	cr_sequence_plan(draft->codes, inner, true, &plan);
	cr_sequence_write(&plan, draft->codes, inner, true, body);
}

/* A duration is stored as how far it is from so many periods. */
static void
write_duration(const Draft *draft, CrTime from, CrTime to, uint64_t periods,
			   CrBuffer *out)
{
	cr_write_varint(out, cr_zigzag(cr_elapsed(from, to) / draft->unit -
								   periods * draft->clock.period));
}

static void
write_stats(CrKind kind, const Draft *draft, const CrBlock *block,
			size_t fastest, CrBuffer *out)
{
	const uint64_t *codes = draft->codes;
	size_t last = draft->count - 1;

	if (!(draft->flags & REGULAR))
	{
		write_duration(draft, 0, block->longest, 1, out);
		write_duration(draft, block->before_last.time, block->last.time, 1,
					   out);
		write_duration(draft, 0, block->fastest_duration, 1, out);
	}
	if (!(draft->flags & IDLE))
	{
		cr_write_varint(out, last - block->changes);
		cr_write_varint(out, codes[last] - codes[last - 1]);
		cr_write_varint(out, codes[fastest] - codes[fastest - 1]);
		if (!cr_scale_has_even_steps(kind, draft->scale))
			cr_write_varint(out, codes[fastest - 1] - codes[0]);
	}
}

static void
write_ends(const Draft *draft, CrEntryLink *link, CrBuffer *out)
{
	const CrSample *samples = draft->samples;
	size_t last = draft->count - 1;

	cr_write_byte(out, draft->flags);
	if (draft->flags & NEW_CLOCK)
	{
		cr_write_varint(out, draft->clock.steps);
		cr_write_varint(out, cr_zigzag(draft->clock.gap - link->clock.period));
		cr_write_varint(out,
						cr_zigzag(draft->clock.period - link->clock.period));
	}
	if (!(draft->flags & REGULAR))
		write_duration(draft, samples[0].time, samples[last].time, last, out);
	if (draft->flags & NEW_SCALE)
	{
		cr_write_varint(out, cr_scale_number(draft->scale));
		link->code = 0;
	}
	cr_write_varint(out, cr_zigzag(draft->codes[0] - link->code));
	*link = (CrEntryLink){samples[last].time, draft->clock, draft->scale,
						  draft->codes[0]};
	if (!(draft->flags & IDLE))
	{
		link->code = draft->codes[last];
		cr_write_varint(out, cr_zigzag(link->code - draft->codes[0]));
	}
}

static CrEntryClock
measure_clock(const Draft *draft, CrTime since)
{
	const CrSample *samples = draft->samples;
	uint64_t steps = draft->count - 1;
	uint64_t span =
		cr_elapsed(samples[0].time, samples[steps].time) / draft->unit;

	return (CrEntryClock){steps,
						  cr_elapsed(since, samples[0].time) / draft->unit,
						  steps == 0 ? 0 : (span + steps / 2) / steps};
}

void
cr_entry_write(CrKind kind, const CrSample *samples, size_t count,
			   bool is_block, CrEntryLink *link, CrBuffer *directory,
			   CrBuffer *bodies)
{
	uint64_t codes[CR_BLOCK_MAX_SAMPLES];
	Draft draft = {.samples = samples, .count = count, .codes = codes};
	CrBlock block;
	size_t fastest =
		is_block ? cr_block_describe(kind, samples, count, &block) : 0;
	size_t start = bodies->size;

	draft.flags =
		classify(samples, count, link->time) | (fastest > 0 ? STATS : 0);
	draft.unit = cr_time_units[draft.flags & TIME_UNIT];
	draft.clock = measure_clock(&draft, link->time);
	if (memcmp(&draft.clock, &link->clock, sizeof(draft.clock)) != 0)
		draft.flags |= NEW_CLOCK;
	draft.scale =
		cr_scale_choose(kind, samples, draft.flags & IDLE ? 1 : count, codes);
	if (cr_scale_number(draft.scale) != cr_scale_number(link->scale))
		draft.flags |= NEW_SCALE;

	if (!(draft.flags & REGULAR))
		write_times(&draft, bodies);
	write_ends(&draft, link, directory);
	if (fastest > 0)
		write_stats(kind, &draft, &block, fastest, directory);
	if (!(draft.flags & IDLE) && count > 2)
		write_values(&draft, bodies);
	if ((draft.flags & (REGULAR | IDLE)) != (REGULAR | IDLE))
		cr_write_varint(directory, bodies->size - start);
}

/* As write_duration wrote it; it may be no longer than "most". */
CR_INLINE uint64_t
read_duration(CrReader *in, const CrEntry *entry, uint64_t periods,
			  uint64_t most)
{
	uint64_t units = periods * entry->period;

	if (!(entry->flags & REGULAR))
		units += cr_unzigzag(cr_read_varint(in));
	return cr_duration_of(units, entry->flags & TIME_UNIT, most);
}

CR_INLINE void
read_end_times(CrReader *in, CrEntryLink *link, CrEntry *entry)
{
	CrBlock *block = &entry->block;
	CrEntryClock *clock = &link->clock;
	uint8_t flags = entry->flags;
	uint64_t time = (uint64_t) link->time;

	if (flags & NEW_CLOCK)
	{
		clock->steps = cr_read_varint(in);
		clock->gap = clock->period + cr_unzigzag(cr_read_varint(in));
		clock->period += cr_unzigzag(cr_read_varint(in));
	}
	cr_require(clock->steps < CR_BLOCK_MAX_SAMPLES &&
				   (clock->steps > 1 || flags & REGULAR) &&
				   (clock->steps > 0 || (flags & (IDLE | STATS)) == IDLE),
			   "a block's count is impossible");
	block->count = (uint32_t) clock->steps + 1;
	entry->period = clock->period;
	time += cr_duration_of(clock->gap, flags & TIME_UNIT, CR_TIME_MAX - time);
	block->first.time = (CrTime) time;
	time += read_duration(in, entry, clock->steps, CR_TIME_MAX - time);
	block->last.time = link->time = (CrTime) time;
}

CR_INLINE void
read_end_values(CrKind kind, CrReader *in, CrEntryLink *link, CrEntry *entry)
{
	CrBlock *block = &entry->block;
	uint8_t flags = entry->flags;

	if (flags & NEW_SCALE)
	{
		link->scale = cr_scale_read(kind, in);
		link->code = 0;
	}
	entry->scale = link->scale;
	entry->first_code = link->code += cr_unzigzag(cr_read_varint(in));
	if (!(flags & IDLE))
		link->code += cr_unzigzag(cr_read_varint(in));

	block->first.value = cr_scale_value(link->scale, entry->first_code);
	block->last.value = cr_scale_value(link->scale, link->code);
	cr_require(cr_value_is_valid(kind, block->first.value) &&
				   cr_value_is_valid(kind, block->last.value),
			   "a value is out of range");
}

CR_INLINE void
read_time_stats(CrReader *in, CrEntry *entry)
{
	CrBlock *block = &entry->block;
	uint64_t span = cr_elapsed(block->first.time, block->last.time);
	uint64_t longest = read_duration(in, entry, 1, span);
	uint64_t last = longest;
	uint64_t fastest = longest;

	cr_require(block->last.time <= cr_block_limit(block->first.time),
			   "a block spans two hours");
	if (!(entry->flags & REGULAR))
	{
		last = read_duration(in, entry, 1, longest);
		fastest = read_duration(in, entry, 1, longest);
	}
	cr_require(last > 0 && fastest > 0 &&
				   longest + (block->count - 2) <= span &&
				   longest * (block->count - 1) >= span,
			   "a block's steps do not fill it");
	block->longest = (CrTime) longest;
	block->before_last.time = block->last.time - (CrTime) last;
	block->fastest_duration = (CrTime) fastest;
}

CR_INLINE void
read_value_stats(CrKind kind, CrReader *in, const CrEntryLink *link,
				 CrEntry *entry)
{
	CrBlock *block = &entry->block;

	if (entry->flags & IDLE)
	{
		block->changes = 0;
		block->before_last.value = block->last.value;
		block->fastest_amount.whole = 0;
		return;
	}

	uint64_t unchanged = cr_read_varint(in);
	CrValue before_last =
		cr_scale_value(link->scale, link->code - cr_read_varint(in));
	uint64_t rise = cr_read_varint(in);
	uint64_t start =
		entry->first_code +
		(cr_scale_has_even_steps(kind, link->scale) ? 0 : cr_read_varint(in));

	cr_block_set_rises(kind, block, unchanged, before_last,
					   cr_scale_value(link->scale, start),
					   cr_scale_value(link->scale, start + rise));
}

void
cr_entries_read(CrKind kind, CrReader in, CrTime time, size_t count,
				CrEntry *entries)
{
	CrEntryLink link = {.time = time};

	for (CrEntry *entry = entries; entry < entries + count; entry++)
	{
		entry->flags = cr_read_byte(&in);
		entry->block.monotonic = entry->flags & STATS;
		read_end_times(&in, &link, entry);
		read_end_values(kind, &in, &link, entry);
		if (entry->block.monotonic)
		{
			read_time_stats(&in, entry);
			read_value_stats(kind, &in, &link, entry);
		}
		entry->body_size = (entry->flags & (REGULAR | IDLE)) == (REGULAR | IDLE)
							   ? 0
							   : cr_read_varint(&in);
	}
	cr_require(cr_reader_left(&in) == 0, "its directory is too long");
}

static CrColumn
read_times(const CrEntry *entry, CrReader *in, size_t inner, uint64_t *numbers)
{
	uint64_t unit = cr_time_units[entry->flags & TIME_UNIT];
	CrColumn times = {(uint64_t) entry->block.first.time, entry->period * unit,
					  NULL};
	uint64_t base;

	if (entry->flags & REGULAR)
		return times;
	times.numbers = numbers;
	base = cr_sequence_read(in, inner, entry->flags & IDLE, unit, numbers);
	if (!(entry->flags & ON_GRID))
	{
		times.step += base;
		return times;
	}
	times.start += base;
	for (size_t i = inner - 1; i > 0; i--)
		numbers[i] -= numbers[i - 1];
	return times;
}

/*
 * Fill in the samples between the ends; return whether they are monotonic so
 * far.
 */
static bool
read_body(const CrEntry *entry, CrReader *in, size_t inner, CrSample *samples)
{
	uint64_t time_numbers[CR_BLOCK_MAX_SAMPLES];
	uint64_t code_numbers[CR_BLOCK_MAX_SAMPLES];
	CrColumn times = read_times(entry, in, inner, time_numbers);
	CrColumn codes = {.start = entry->first_code};

	if (!(entry->flags & IDLE))
	{
		codes.step = cr_sequence_read(in, inner, true, 1, code_numbers);
		codes.numbers = code_numbers;
	}
	return cr_loops()->assemble(times, codes, entry->scale, inner, samples + 1);
}

void
cr_entry_decode(CrKind kind, const CrEntry *entry, const uint8_t *body,
				CrSample *samples)
{
	CrReader in = cr_reader(body, entry->body_size);
	size_t last = entry->block.count - 1;
	bool monotonic;

	samples[0] = entry->block.first;
	monotonic = last < 2 || read_body(entry, &in, last - 1, samples);
	samples[last] = entry->block.last;
	cr_require(cr_reader_left(&in) == 0, "a block is too long");

	/* Monotonic samples lie between their ends, which are valid. */
	if (last == 0 ||
		(monotonic && samples[last - 1].time < samples[last].time &&
		 samples[last - 1].value.whole <= samples[last].value.whole))
		return;
	cr_require(!entry->block.monotonic, "a block contradicts its statistics");
	for (size_t i = 1; i <= last; i++)
	{
		cr_require(cr_sample_before(samples[i - 1], samples[i]),
				   "samples are out of order");
		cr_require(cr_value_is_valid(kind, samples[i].value),
				   "a value is out of range");
	}
}
