/*
 * reducer.c
 *	  From samples in time order to a summary and a verdict.
 *
 * The newest sample is held back until a later time shows that no tie can
 * replace it; then it is "settled", and makes a step.  The amount and time of
 * a run of ordinary steps are added when the run ends, from its two ends.  So
 * the sums take the same terms, whether a run came as samples or as statistics.
 */
#include "core/counter/reducer.h"
#include "core/downsample/omission.h"

void
cr_reducer_init(CrReducer *reducer, CrKind kind, const CrOptions *options)
{
	reducer->summary = (CrSummary){.options = *options, .kind = kind};
	reducer->run_start = reducer->held = (CrSample){0};
	reducer->holding = false;
	reducer->bridged = INT64_MIN;
	reducer->omitted = reducer->newly_omitted = 0;
	cr_validator_init(&reducer->validator, kind, options);
}

static inline void
end_run(CrSummary *summary, CrSample start)
{
	cr_sum_add(summary->kind, &summary->increase,
			   cr_sum_between(summary->kind, start.value, summary->last.value));
	summary->covered += cr_elapsed(start.time, summary->last.time);
}

static inline void
note_pace(CrSummary *summary, CrPace pace)
{
	if (cr_speed(pace) > cr_speed(summary->fastest))
		summary->fastest = pace;
}

static inline void
extend_run(CrSummary *summary, CrSample to)
{
	summary->latest = cr_pace(summary->kind, summary->last, to);
	note_pace(summary, summary->latest);
	summary->changes += to.value.whole != summary->last.value.whole;
	summary->samples++;
	summary->last = to;
}

/* Make the held sample the summary's last. */
static void
settle(CrReducer *reducer, const CrLimits *limits)
{
	CrSummary *summary = &reducer->summary;
	CrSample from = summary->last;
	CrSample to = reducer->held;
	uint64_t position = summary->samples + reducer->omitted;

	reducer->omitted += reducer->newly_omitted;
	reducer->newly_omitted = 0;
	if (summary->samples == 0)
		summary->first = to;
	else if (cr_step_is_ordinary(summary->kind, limits, from, to))
	{
		if (cr_validator_is_watching(&reducer->validator))
			cr_validator_step(&reducer->validator, position, from, to, false);
		extend_run(summary, to);
		return;
	}
	else
	{
		CrStep step =
			to.time == reducer->bridged
				? cr_step_bridged(summary->kind, &summary->options, from, to)
				: cr_step(summary->kind, &summary->options, from, to);

		cr_validator_step(&reducer->validator, position, from, to, step.reset);
		end_run(summary, reducer->run_start);
		cr_summary_add_step(summary, &step);
	}
	cr_validator_value(&reducer->validator, limits, to);
	summary->samples++;
	summary->last = reducer->run_start = to;
}

static inline void
add_sample(CrReducer *reducer, const CrLimits *limits, CrSample sample)
{
	if (sample.value.whole == 0 && reducer->summary.options.skip_zeros)
		return;
	if (reducer->holding && sample.time == reducer->held.time)
		sample = cr_validator_tie(&reducer->validator, reducer->held, sample);
	else if (reducer->holding)
		settle(reducer, limits);
	reducer->held = sample;
	reducer->holding = true;
}

/*
 * Do what add_sample would for as long as the steps are ordinary, and return
 * how many samples that took.  Inlined so that "kind" is a constant.
 */
static inline __attribute__((always_inline)) size_t
add_run(CrReducer *reducer, CrKind kind, const CrLimits *limits,
		const CrSample *samples, size_t count)
{
	CrSummary *summary = &reducer->summary;
	CrSample from = summary->last;
	CrSample to = reducer->held;
	CrPace latest = summary->latest;
	double top_speed = cr_speed(summary->fastest);
	uint64_t changes = 0;
	size_t i;

	if (to.value.whole < from.value.whole)
		return 0;
	for (i = 0; i < count; i++)
	{
		CrPace pace = cr_pace(kind, from, to);
		double speed = pace.amount / (double) pace.duration;

		/* A sample no lower than the held one is no zero to be skipped. */
		if (samples[i].time == to.time ||
			samples[i].value.whole < to.value.whole ||
			to.value.whole > limits->max_value.whole ||
			pace.duration > limits->max_duration)
			break;
		if (speed > top_speed)
		{
			if (speed > limits->max_speed)
				break;
			top_speed = speed;
			summary->fastest = pace;
		}
		latest = pace;
		changes += to.value.whole != from.value.whole;
		from = to;
		to = samples[i];
	}
	summary->samples += i;
	summary->changes += changes;
	summary->latest = latest;
	summary->last = from;
	reducer->held = to;
	return i;
}

void
cr_reducer_add(CrReducer *reducer, const CrSample *samples, size_t count)
{
	CrKind kind = reducer->summary.kind;
	CrLimits limits = cr_limits(kind, &reducer->summary.options);
	size_t i = 0;

	while (i < count)
	{
		add_sample(reducer, &limits, samples[i++]);
		if (i == count || reducer->summary.samples == 0 ||
			cr_validator_is_watching(&reducer->validator))
			continue;
		if (kind == CR_WHOLE)
			i += add_run(reducer, CR_WHOLE, &limits, samples + i, count - i);
		else
			i += add_run(reducer, CR_FLOAT, &limits, samples + i, count - i);
	}
}

void
cr_reducer_add_thinned(CrReducer *reducer, const CrSample *samples,
					   size_t count, CrOmissions omissions)
{
	const CrSummary *summary = &reducer->summary;
	CrLimits limits = cr_limits(summary->kind, &summary->options);

	for (size_t i = 0; i < count; i++)
	{
		add_sample(reducer, &limits, samples[i]);
		if (summary->samples == 0)
			continue;
		reducer->newly_omitted = cr_omitted_between(
			omissions, summary->last.time, reducer->held.time);
		if (cr_elapsed(summary->last.time, reducer->held.time) >
				limits.max_duration &&
			cr_omissions_bridge(omissions, summary->last.time,
								reducer->held.time, limits.max_duration))
			reducer->bridged = reducer->held.time;
	}
}

/* Whether a block of three or more samples can be taken by its statistics. */
static bool
stats_suffice(const CrReducer *reducer, const CrLimits *limits,
			  const CrBlock *block)
{
	const CrOptions *options = &reducer->summary.options;

	if (!cr_block_is_ordinary(reducer->summary.kind, limits, block) ||
		(options->skip_zeros && block->first.value.whole == 0))
		return false;

	/* A tie in the next block could have the fastest step discarded. */
	if (block->count == CR_BLOCK_MAX_SAMPLES && options->max_rate > 0)
		return false;

	/* After a fall to the first sample, the validator may need the second. */
	return !reducer->holding ||
		   (block->first.time != reducer->held.time &&
			(block->first.value.whole >= reducer->held.value.whole ||
			 block->before_last.value.whole < reducer->held.value.whole ||
			 !cr_validator_would_watch(&reducer->validator)));
}

bool
cr_reducer_add_block(CrReducer *reducer, const CrBlock *block)
{
	CrSummary *summary = &reducer->summary;
	CrLimits limits = cr_limits(summary->kind, &summary->options);

	if (block->count <= 2)
	{
		CrSample ends[2] = {block->first, block->last};

		cr_reducer_add(reducer, ends, block->count);
		return true;
	}
	if (!stats_suffice(reducer, &limits, block))
		return false;

	add_sample(reducer, &limits, block->first);
	settle(reducer, &limits);
	cr_validator_next_at_most(&reducer->validator, block->before_last.value);

	/* The last step is counted when its sample is settled. */
	summary->samples += block->count - 2;
	summary->changes += block->changes - (block->last.value.whole !=
										  block->before_last.value.whole);
	note_pace(summary, cr_block_fastest(summary->kind, block));
	summary->last = block->before_last;
	reducer->held = block->last;
	return true;
}

void
cr_reducer_add_current(CrReducer *reducer, CrCursor *cursor,
					   const CrBlock *block)
{
	if (!cr_reducer_add_block(reducer, block))
		cr_reducer_add(reducer, cr_cursor_samples(cursor), block->count);
}

void
cr_reducer_to_float(CrReducer *reducer)
{
	if (reducer->summary.kind == CR_FLOAT)
		return;
	cr_summary_to_float(&reducer->summary);
	cr_sample_to_float(&reducer->run_start);
	cr_sample_to_float(&reducer->held);
	cr_validator_to_float(&reducer->validator);
}

void
cr_reducer_finish(const CrReducer *reducer, CrSummary *summary,
				  CrVerdict *verdict)
{
	CrKind kind = reducer->summary.kind;
	CrLimits limits = cr_limits(kind, &reducer->summary.options);
	uint64_t omitted = reducer->omitted + reducer->newly_omitted;

	/* Only an unusual last step changes more than the summary. */
	if (reducer->summary.samples > 0 &&
		!cr_validator_is_watching(&reducer->validator) &&
		cr_step_is_ordinary(kind, &limits, reducer->summary.last,
							reducer->held))
	{
		*summary = reducer->summary;
		extend_run(summary, reducer->held);
		end_run(summary, reducer->run_start);
		cr_validator_finish(&reducer->validator, summary->samples + omitted,
							summary->last, verdict);
	}
	else
	{
		CrReducer ended = *reducer;

		if (ended.holding)
			settle(&ended, &limits);
		*summary = ended.summary;
		end_run(summary, ended.run_start);
		cr_validator_finish(&ended.validator, summary->samples + omitted,
							summary->last, verdict);
	}
	cr_sum_normalize(kind, &summary->increase);
}
