/*
 * oracle.c
 *	  Random cases for the arithmetic, and their steps worked out naively.
 */
#include "check.h"
#include "oracle.h"

#include "core/codec/series_writer.h"

static bool
one_in(uint64_t n)
{
	return random_below(n) == 0;
}

long double
naive_value(CrKind kind, CrValue value)
{
	return kind == CR_WHOLE ? (long double) value.whole : value.real;
}

bool
is_close(long double a, long double b, long double scale)
{
	return fabsl(a - b) <= 1e-12L * fabsl(scale);
}

static CrOptions
random_options(CrTime period)
{
	CrOptions options = {.mixed = random_below(CR_MIXED_IGNORE + 1)};

	if (one_in(3))
		return options;
	options.reset = random_below(CR_RESET_ERROR);
	options.max_value = options.reset == CR_RESET_WRAP32   ? UINT32_MAX
						: options.reset == CR_RESET_WRAP64 ? UINT64_MAX
						: options.reset == CR_RESET_WRAP   ? 99999
														   : 0;
	options.skip_zeros = one_in(3);
	options.zeros_restart = !options.skip_zeros && one_in(3);
	options.tolerance_is_percent = one_in(6);
	if (options.tolerance_is_percent || one_in(3))
		options.tolerance = 0.5 + (double) random_below(4);
	if (one_in(3))
		options.max_gap = period * (1 + random_below(30));
	if (one_in(3))
		options.max_rate =
			(0.7 + random_unit()) * 1000 * CR_SECOND / (double) period;
	return options;
}

/* Mostly a rise; one time in "calm", something else. */
static uint64_t
next_value(uint64_t value, uint64_t calm, uint64_t *highest)
{
	if (value > *highest)
		*highest = value;
	if (!one_in(calm))
		return value + (one_in(5) ? 0 : random_below(1000));
	switch (random_below(5))
	{
		case 0:
			return 0;
		case 1:
			return value < 5 ? value : value - random_below(5);
		case 2:
			return *highest + random_below(100);
		default:
			return random_below(1000);
	}
}

static void
make_samples(Case *c, CrTime period)
{
	uint64_t calm = (uint64_t[]){3, 30, 300, 3000}[random_below(4)];
	uint64_t limit = c->options.max_value ? c->options.max_value : UINT64_MAX;
	uint64_t value =
		one_in(3) ? limit - random_below(90000) : random_below(90000);
	uint64_t highest = 0;
	CrTime time = ((CrTime) random_below(2000) - 1000) * period;
	bool ties = one_in(4);
	bool jitter = one_in(2);

	c->count = 1 + random_below(one_in(3) ? 12 : CASE_MAX_SAMPLES);
	for (size_t i = 0; i < c->count; i++)
	{
		value = next_value(value, calm, &highest);
		if (limit < UINT64_MAX)
			value %= limit + 1;
		if (!ties || !one_in(calm))
			time +=
				period * (one_in(calm) ? 1 + (CrTime) random_below(400) : 1) +
				(jitter ? (CrTime) random_below(999) : 0);
		c->samples[i].time = time;
		if (c->kind == CR_WHOLE)
			c->samples[i].value.whole = value;
		else
			c->samples[i].value.real = (double) value * 0.999;
	}
	c->count = cr_samples_sort(c->samples, c->count);
}

static NaiveStep
naive_step(const Case *c, CrSample from, CrSample to)
{
	const CrOptions *options = &c->options;
	long double p = naive_value(c->kind, from.value);
	long double v = naive_value(c->kind, to.value);
	long double tolerance = options->tolerance_is_percent
								? p * options->tolerance / 100
								: options->tolerance;
	NaiveStep step = {from, to, v - p, p - v > tolerance, false};
	bool restart = options->zeros_restart && v == 0 && p > 0;

	step.reset |= restart;
	if (restart || (step.reset && options->reset == CR_RESET_ZERO))
		step.amount = 0;
	else if (step.reset && (options->max_value == 0 ||
							(options->reset == CR_RESET_WRAP64 && p < 0x1p63L)))
		step.amount = v;
	else if (step.reset)
		step.amount = (long double) options->max_value - p + 1 + v;

	step.discarded =
		(step.reset && !restart && options->reset == CR_RESET_SKIP) ||
		(options->max_gap > 0 &&
		 to.time - from.time > (CrTime) options->max_gap) ||
		(options->max_rate > 0 &&
		 step.amount / (to.time - from.time) * CR_SECOND > options->max_rate);
	return step;
}

const Case *
random_case(void)
{
	static Case c;
	CrTime period = (CrTime[]){1, 15, 60, 900}[random_below(4)] * CR_SECOND;

	c.kind = one_in(3) ? CR_FLOAT : CR_WHOLE;
	c.options = random_options(period);
	make_samples(&c, period);

	c.clean_count = 0;
	c.has_tie = false;
	for (size_t i = 0; i < c.count; i++)
	{
		if (c.options.skip_zeros && c.samples[i].value.whole == 0)
			continue;
		if (i + 1 < c.count && c.samples[i + 1].time == c.samples[i].time)
			c.has_tie = true;
		else
			c.clean[c.clean_count++] = c.samples[i];
	}
	for (size_t i = 0; i + 1 < c.clean_count; i++)
		c.steps[i] = naive_step(&c, c.clean[i], c.clean[i + 1]);
	return &c;
}

bool
summaries_equal(const CrSummary *a, const CrSummary *b)
{
	return a->kind == b->kind && cr_sample_equal(a->first, b->first) &&
		   cr_sample_equal(a->last, b->last) && a->samples == b->samples &&
		   a->resets == b->resets && a->changes == b->changes &&
		   a->discarded == b->discarded && a->covered == b->covered &&
		   a->increase.whole == b->increase.whole &&
		   a->latest.amount == b->latest.amount &&
		   a->latest.duration == b->latest.duration &&
		   a->fastest.amount == b->fastest.amount &&
		   a->fastest.duration == b->fastest.duration;
}

bool
verdicts_equal(const CrVerdict *a, const CrVerdict *b)
{
	return a->finding == b->finding &&
		   (a->finding == CR_FOUND_NOTHING ||
			(cr_sample_equal(a->samples[0], b->samples[0]) &&
			 cr_sample_equal(a->samples[1], b->samples[1]) &&
			 cr_sample_equal(a->samples[2], b->samples[2])));
}

CrBytes
encode_samples(CrKind kind, const CrSample *samples, size_t count)
{
	CrSeriesWriter *writer = cr_series_writer_create(kind);

	cr_series_writer_add(writer, samples, count);
	return cr_series_writer_finish(writer, 0);
}
