/*
 * clock.c
 *	  The times of a block, which the series of one scrape have in common.
 */
#include "core/codec/block.h"
#include "core/codec/clock.h"
#include "core/codec/sequence.h"
#include "core/codec/time_unit.h"

/* A clock begins with a varint: its steps, shifted past these flags. */
#define TIME_UNIT 0x03 /* an index into cr_time_units */
#define IRREGULAR 0x04
#define ON_GRID 0x08
#define FLAG_BITS 4

/* The flags that the times decide. */
static uint8_t
classify(const CrSample *samples, size_t count, uint64_t offset)
{
	uint64_t period = cr_elapsed(samples[0].time, samples[count > 1].time);
	int unit = cr_refine_unit(cr_refine_unit(CR_COARSEST_UNIT, period),
							  (int64_t) offset < 0 ? -offset : offset);
	uint8_t flags = 0;

	for (size_t i = 2; i < count; i++)
	{
		uint64_t duration = cr_elapsed(samples[i - 1].time, samples[i].time);

		if (duration != period)
		{
			flags = IRREGULAR;
			unit = cr_refine_unit(unit, duration);
		}
	}
	return flags | unit;
}

/*
 * Times that keep to a grid are best stored as their distances from it, where a
 * late scrape shows once.  Those that drift or skip are stored as steps.  Write
 * the cheaper, and return its flag.
 */
static uint8_t
write_sequence(uint64_t *steps, size_t count, uint64_t period, CrBuffer *out)
{
	uint64_t offsets[CR_BLOCK_MAX_SAMPLES];
	uint64_t offset = 0;
	uint64_t longest = 0;
	CrSequencePlan by_steps;
	CrSequencePlan by_grid;
	bool on_grid;

	for (size_t i = 0; i < count; i++)
	{
		longest = steps[i] + period > longest ? steps[i] + period : longest;
		offsets[i] = offset += steps[i];
	}
	cr_write_signed(out, steps[0]);
	cr_write_signed(out, steps[count - 1]);
	cr_write_signed(out, longest - period);

	cr_sequence_plan(steps, count, false, &by_steps);
	cr_sequence_plan(offsets, count, false, &by_grid);
	on_grid = by_grid.packed.cost < by_steps.packed.cost;
	cr_sequence_write(on_grid ? &by_grid : &by_steps, on_grid ? offsets : steps,
					  count, true, out);
	return on_grid ? ON_GRID : 0;
}

void
cr_clock_write(const CrSample *samples, size_t count, CrTime base,
			   CrBuffer *out)
{
	uint64_t offset = cr_elapsed(base, samples[0].time);
	uint8_t flags = classify(samples, count, offset);
	uint64_t unit = cr_time_units[flags & TIME_UNIT];
	uint64_t steps[CR_BLOCK_MAX_SAMPLES];
	size_t last = count - 1;
	size_t start = out->size;
	uint64_t period;
	uint64_t span;

	cr_write_varint(out, last << FLAG_BITS | flags);
	cr_write_signed(out, (uint64_t) ((int64_t) offset / (int64_t) unit));
	if (count < 2)
		return;
	span = cr_elapsed(samples[0].time, samples[last].time) / unit;
	period = (span + last / 2) / last;
	cr_write_varint(out, period);
	if (!(flags & IRREGULAR))
		return;

	cr_write_signed(out, span - last * period);
	for (size_t i = 0; i < last; i++)
		steps[i] =
			cr_elapsed(samples[i].time, samples[i + 1].time) / unit - period;
	if (count <= CR_SHORT_BLOCK)
		for (size_t i = 0; i < last; i++)
			cr_write_signed(out, steps[i]);
	else
	{
		uint8_t form = write_sequence(steps, last, period, out);

		out->data[start] |= form;
	}
}

void
cr_clock_read(const CrClocks *clocks, uint64_t index, CrClock *clock)
{
	cr_require(index < clocks->count, "a block has no clock");

	CrReader in = cr_slice(&clocks->slices, index);
	uint64_t head = cr_read_varint(&in);
	uint64_t steps = head >> FLAG_BITS;
	uint64_t unit = cr_time_units[head & TIME_UNIT];
	uint64_t first = (uint64_t) clocks->base + cr_read_signed(&in) * unit;
	uint64_t period = steps > 0 ? cr_read_varint(&in) : 0;
	uint64_t span =
		steps * period + (head & IRREGULAR ? cr_read_signed(&in) : 0);

	cr_require(steps < CR_BLOCK_MAX_SAMPLES, "a block's count is impossible");
	cr_require((CrTime) first >= CR_TIME_MIN && (CrTime) first <= CR_TIME_MAX,
			   "a time is out of range");
	span = cr_duration_of(span, head & TIME_UNIT, CR_TIME_MAX - first);
	*clock = (CrClock){.first = (CrTime) first,
					   .last = (CrTime) (first + span),
					   .count = (uint32_t) steps + 1,
					   .flags = head & ((1 << FLAG_BITS) - 1),
					   .unit = unit,
					   .period = period,
					   .rest = in};
}

static inline uint64_t
read_step(const CrClock *clock, CrReader *in)
{
	return (clock->period + cr_read_signed(in)) * clock->unit;
}

CrClockSteps
cr_clock_steps(const CrClock *clock)
{
	CrReader in = clock->rest;
	CrClockSteps steps;

	steps.first = steps.last = steps.longest =
		clock->flags & IRREGULAR ? read_step(clock, &in)
								 : clock->period * clock->unit;
	if (!(clock->flags & IRREGULAR))
		return steps;
	if (clock->count > CR_SHORT_BLOCK)
	{
		steps.last = read_step(clock, &in);
		steps.longest = read_step(clock, &in);
		return steps;
	}
	for (uint32_t i = 2; i < clock->count; i++)
	{
		steps.last = read_step(clock, &in);
		steps.longest = steps.last > steps.longest ? steps.last : steps.longest;
	}
	return steps;
}

/* In fours, which compilers make vector code of, as they do not of the rest. */
static inline void
take_differences(uint64_t *numbers, size_t count)
{
	for (; count > 4; count -= 4)
	{
		uint64_t *last = numbers + count - 4;
		uint64_t before[4];

		memcpy(before, last - 1, sizeof(before));
		for (int i = 0; i < 4; i++)
			last[i] -= before[i];
	}
	while (--count > 0)
		numbers[count] -= numbers[count - 1];
}

CrColumn
cr_clock_times(const CrClock *clock, uint64_t *numbers)
{
	CrColumn times = {(uint64_t) clock->first, clock->period * clock->unit,
					  NULL};
	CrReader in = clock->rest;
	size_t count = clock->count - 1;
	uint64_t base;

	if (!(clock->flags & IRREGULAR))
		return times;
	times.numbers = numbers;
	if (clock->count <= CR_SHORT_BLOCK)
	{
		for (size_t i = 0; i < count; i++)
			numbers[i] = cr_read_signed(&in) * clock->unit;
		return times;
	}

	for (int i = 0; i < 3; i++)
		cr_read_varint(&in);
	base = cr_sequence_read(&in, count, true, clock->unit, numbers);
	if (!(clock->flags & ON_GRID))
	{
		times.step += base;
		return times;
	}
	times.start += base;
	take_differences(numbers, count);
	return times;
}
