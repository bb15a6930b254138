/*
 * summary.c
 *	  Merging summaries, and checking those that come from outside.
 */
#include "core/counter/summary.h"

/* More than any table holds, and few enough that sums cannot overflow. */
#define MAX_SAMPLES ((uint64_t) 1 << 53)

static void
add_counted(CrSummary *summary, CrSum amount, uint64_t duration, CrPace latest,
			CrPace fastest)
{
	cr_sum_add(summary->kind, &summary->increase, amount);
	summary->covered += duration;
	summary->latest = latest;
	if (cr_speed(fastest) > cr_speed(summary->fastest))
		summary->fastest = fastest;
}

void
cr_summary_add_step(CrSummary *summary, const CrStep *step)
{
	summary->changes += step->change;
	summary->resets += step->reset;
	if (step->discarded)
		summary->discarded++;
	else
		add_counted(summary, step->amount, step->pace.duration, step->pace,
					step->pace);
}

void
cr_summary_to_float(CrSummary *summary)
{
	CrWide whole = summary->increase.whole;

	if (summary->kind == CR_FLOAT)
		return;
	summary->kind = CR_FLOAT;
	cr_sample_to_float(&summary->first);
	cr_sample_to_float(&summary->last);
	summary->increase.real = (double) whole;
	summary->increase.error =
		(double) (whole - (CrWide) summary->increase.real);
}

/* Both have samples, and of one kind. */
static void
append(CrSummary *summary, const CrSummary *later, CrVerdict *verdict)
{
	CrSample from = summary->last;
	CrSample to = later->first;

	if (cr_sample_equal(from, to))
		summary->samples--;
	else if (to.time <= from.time)
	{
		cr_verdict_note(verdict, CR_FOUND_OVERLAP, summary->kind, from, to, to);
		return;
	}
	else
	{
		CrStep step = cr_step(summary->kind, &summary->options, from, to);

		if (step.reset &&
			cr_options_policy(&summary->options, to.value) == CR_RESET_ERROR)
			cr_verdict_note(verdict, CR_FOUND_RESET, summary->kind, from, to,
							to);
		cr_summary_add_step(summary, &step);
	}

	summary->last = later->last;
	summary->samples += later->samples;
	summary->resets += later->resets;
	summary->changes += later->changes;
	summary->discarded += later->discarded;
	if (later->covered > 0)
		add_counted(summary, later->increase, later->covered, later->latest,
					later->fastest);
	cr_sum_normalize(summary->kind, &summary->increase);
}

void
cr_summary_merge(CrSummary *summary, const CrSummary *later, CrVerdict *verdict)
{
	if (later->samples == 0)
		return;
	if (summary->samples == 0)
		*summary = *later;
	else if (summary->kind == later->kind)
		append(summary, later, verdict);
	else
	{
		CrSummary converted = *later;

		cr_summary_to_float(summary);
		cr_summary_to_float(&converted);
		append(summary, &converted, verdict);
	}
}

static bool
is_amount(double number)
{
	return isfinite(number) && !signbit(number);
}

static bool
options_are_valid(const CrOptions *options)
{
	uint64_t max_value = options->reset == CR_RESET_WRAP32	 ? UINT32_MAX
						 : options->reset == CR_RESET_WRAP64 ? UINT64_MAX
															 : 0;

	if (options->reset == CR_RESET_WRAP ? options->max_value == 0
										: options->max_value != max_value)
		return false;
	if (options->tolerance_is_percent &&
		(options->tolerance == 0 || options->tolerance > 100))
		return false;
	if (options->skip_zeros && options->zeros_restart)
		return false;
	return options->reset <= CR_RESET_ERROR &&
		   options->mixed <= CR_MIXED_IGNORE && is_amount(options->tolerance) &&
		   is_amount(options->max_rate) && options->max_gap <= INT64_MAX;
}

static bool
value_is_valid(const CrSummary *summary, CrValue value)
{
	uint64_t max_value =
		cr_limits(summary->kind, &summary->options).max_value.whole;

	if (summary->options.skip_zeros && value.whole == 0)
		return false;
	if (summary->kind == CR_WHOLE)
		return value.whole <= max_value;
	/* cr_summary_to_float can round a value up to the modulus. */
	return is_amount(value.real) &&
		   (value.whole == 0 || value.whole - 1 <= max_value);
}

static bool
pace_is_valid(const CrSummary *summary, CrPace pace)
{
	if (summary->covered == 0)
		return pace.duration == 0 && pace.amount == 0;
	return pace.duration > 0 && pace.duration <= summary->covered &&
		   isfinite(pace.amount);
}

static bool
increase_is_valid(const CrSummary *summary, uint64_t counted)
{
	CrWide most = (CrWide) counted << 64;

	if (summary->kind == CR_WHOLE || counted == 0)
		return summary->increase.whole >= -most &&
			   summary->increase.whole <= most;
	return isfinite(cr_summary_increase(summary));
}

const char *
cr_summary_problem(const CrSummary *summary)
{
	uint64_t steps = summary->samples - 1;
	uint64_t span = cr_elapsed(summary->first.time, summary->last.time);

	if (summary->kind != CR_WHOLE && summary->kind != CR_FLOAT)
		return "the kind of value is unknown";
	if (!options_are_valid(&summary->options))
		return "the options are impossible";
	if (!value_is_valid(summary, summary->first.value) ||
		!value_is_valid(summary, summary->last.value))
		return "a value is out of range";
	if (summary->last.time < summary->first.time)
		return "the last sample comes before the first";
	if (steps >= MAX_SAMPLES || steps > span ||
		(steps == 0 && !cr_sample_equal(summary->first, summary->last)))
		return "the number of samples does not fit the end samples";
	if (summary->changes > steps || summary->resets > summary->changes ||
		summary->discarded > steps)
		return "the counts contradict each other";
	if (summary->covered > span - summary->discarded ||
		summary->covered < steps - summary->discarded ||
		(summary->discarded == 0 && summary->covered != span) ||
		(summary->discarded == steps && summary->covered != 0))
		return "the covered time does not fit the steps";
	if (!increase_is_valid(summary, steps - summary->discarded))
		return "the increase is out of range";
	if (!pace_is_valid(summary, summary->latest) ||
		!pace_is_valid(summary, summary->fastest))
		return "the latest or the fastest step is impossible";
	return NULL;
}
