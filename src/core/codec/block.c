/*
 * block.c
 *	  Where a block ends, and its statistics.
 */
#include "core/codec/block.h"
#include "core/codec/loops.h"

/* A block may have one cut, and one more for this many samples. */
#define SAMPLES_PER_CUT 128

size_t
cr_block_extent(const CrSample *samples, size_t count)
{
	size_t most = CR_BLOCK_MAX_SAMPLES;
	size_t extent = cr_samples_earlier(samples, count > most ? most + 1 : count,
									   cr_block_limit(samples[0].time) + 1);

	if (extent <= most)
		return extent;
	extent = cr_samples_earlier(samples, most, samples[most].time);
	return extent > 0 ? extent : most;
}

size_t
cr_block_describe(CrKind kind, const CrSample *samples, size_t count,
				  CrBlock *block)
{
	CrSurvey survey = {.top_rate = -1};

	*block = (CrBlock){.first = samples[0],
					   .last = samples[count - 1],
					   .count = (uint32_t) count};
	block->monotonic =
		cr_value_is_valid(kind, block->last.value) &&
		(count == 1 || cr_loops()->survey(kind, samples, 1, count, &survey));
	if (!block->monotonic || count == 1)
		return 0;

	CrSample from = samples[survey.fastest - 1];
	CrSample to = samples[survey.fastest];

	block->changes = survey.changes;
	block->longest = survey.longest;
	block->before_last = samples[count - 2];
	block->fastest_duration = to.time - from.time;
	block->fastest_amount = cr_value_rise(kind, from.value, to.value);
	return survey.fastest;
}

bool
cr_block_has_few_falls(const CrSample *samples, size_t count)
{
	size_t falls = 0;

	for (size_t i = 1; i < count; i++)
		falls += samples[i].value.whole < samples[i - 1].value.whole;
	return falls > 0 && falls <= 1 + count / SAMPLES_PER_CUT;
}
