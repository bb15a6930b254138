/*
 * test_reducer.c
 *	  Summaries: against the oracle, by statistics, and merged from parts.
 */
#include "check.h"
#include "core/counter/chain.h"
#include "core/counter/reducer.h"
#include "oracle.h"

#define CASES 1500

typedef struct Result
{
	CrSummary summary;
	CrVerdict verdict;
} Result;

static Result
finish(const CrReducer *reducer)
{
	Result result;

	cr_reducer_finish(reducer, &result.summary, &result.verdict);
	return result;
}

static Result
reduce(CrKind kind, const CrOptions *options, const CrSample *samples,
	   size_t count)
{
	CrReducer reducer;

	cr_reducer_init(&reducer, kind, options);
	cr_reducer_add(&reducer, samples, count);
	return finish(&reducer);
}

static Result
reduce_case(const Case *c)
{
	return reduce(c->kind, &c->options, c->samples, c->count);
}

static bool
results_equal(Result a, Result b)
{
	return summaries_equal(&a.summary, &b.summary) &&
		   verdicts_equal(&a.verdict, &b.verdict);
}

static void
check_against_oracle(const Case *c, const CrSummary *summary)
{
	CrSummary counts = {0};
	long double increase = 0;
	long double fastest = -INFINITY;
	const NaiveStep *latest = NULL;

	for (size_t i = 0; i + 1 < c->clean_count; i++)
	{
		const NaiveStep *step = &c->steps[i];

		counts.resets += step->reset;
		counts.changes += step->from.value.whole != step->to.value.whole;
		counts.discarded += step->discarded;
		if (step->discarded)
			continue;
		increase += step->amount;
		if (c->kind == CR_WHOLE)
			counts.increase.whole += (CrWide) step->amount;
		counts.covered += step->to.time - step->from.time;
		fastest =
			fmaxl(fastest, step->amount / (step->to.time - step->from.time));
		latest = step;
	}
	CHECK(summary->samples == c->clean_count);
	CHECK(summary->resets == counts.resets &&
		  summary->changes == counts.changes);
	CHECK(summary->discarded == counts.discarded &&
		  summary->covered == counts.covered);
	if (c->clean_count == 0)
		return;
	CHECK(cr_summary_problem(summary) == NULL);
	CHECK(cr_sample_equal(summary->first, c->clean[0]));
	CHECK(cr_sample_equal(summary->last, c->clean[c->clean_count - 1]));
	CHECK(c->kind == CR_FLOAT ||
		  summary->increase.whole == counts.increase.whole);
	CHECK(is_close(cr_summary_increase(summary), increase, increase));
	if (!latest)
		return;
	CHECK(is_close(cr_speed(summary->fastest), fastest, fastest));
	CHECK(is_close(summary->latest.amount, latest->amount, latest->amount));
	CHECK((CrTime) summary->latest.duration ==
		  latest->to.time - latest->from.time);
}

static void
agrees_with_the_oracle(void)
{
	for (int i = 0; i < CASES; i++)
	{
		const Case *c = random_case();
		Result result = reduce_case(c);

		check_against_oracle(c, &result.summary);
		CHECK((result.verdict.finding == CR_FOUND_TIE) == c->has_tie);
		CHECK(result.verdict.finding <= CR_FOUND_TIE);
	}
}

static void
repeats_and_the_order_of_ties_do_not_matter(void)
{
	for (int i = 0; i < CASES; i++)
	{
		const Case *c = random_case();
		Result whole = reduce_case(c);
		Result result;
		CrReducer reducer;

		cr_reducer_init(&reducer, c->kind, &c->options);
		for (size_t j = 0; j < c->count; j++)
		{
			if (j + 1 < c->count &&
				c->samples[j + 1].time == c->samples[j].time)
				cr_reducer_add(&reducer, &c->samples[j + 1], 1);
			for (uint64_t k = random_below(3); k < 3; k++)
				cr_reducer_add(&reducer, &c->samples[j], 1);
		}
		result = finish(&reducer);
		CHECK(summaries_equal(&result.summary, &whole.summary));
		CHECK(result.verdict.finding == whole.verdict.finding);
	}
}

/* Blocks end anywhere but inside a tie, and often at a fall. */
static size_t
random_extent(const CrSample *samples, size_t count)
{
	size_t most = 1 + random_below(60);
	bool at_falls = random_below(2);
	size_t extent = 1;

	while (
		extent < count &&
		(samples[extent].time == samples[extent - 1].time ||
		 (extent < most && !(at_falls && samples[extent].value.whole <
											 samples[extent - 1].value.whole))))
		extent++;
	return extent;
}

static void
stats_equal_samples(void)
{
	int taken = 0;
	int inferred = 0;

	for (int i = 0; i < 3 * CASES; i++)
	{
		const Case *c = random_case();
		Result whole = reduce_case(c);
		CrReducer reducer;
		CrBlock block;

		cr_reducer_init(&reducer, c->kind, &c->options);
		for (size_t at = 0; at < c->count; at += block.count)
		{
			cr_block_describe(c->kind, c->samples + at,
							  random_extent(c->samples + at, c->count - at),
							  &block);
			if (cr_reducer_add_block(&reducer, &block))
				taken += block.count > 2;
			else
				cr_reducer_add(&reducer, c->samples + at, block.count);
		}
		CHECK(results_equal(finish(&reducer), whole));
		inferred += whole.verdict.finding == CR_FOUND_RETURN;
	}
	CHECK(taken > 10000 && inferred > 20);
}

static void
a_tie_may_straddle_full_blocks(void)
{
	static CrSample samples[CR_BLOCK_MAX_SAMPLES + 1];
	CrOptions options[] = {{0}, {.max_rate = 50}};
	CrBlock block;

	for (size_t i = 0; i < CR_BLOCK_MAX_SAMPLES; i++)
		samples[i] = (CrSample){(CrTime) i * CR_SECOND / 2, {i}};
	samples[CR_BLOCK_MAX_SAMPLES - 1].value.whole += 10;
	samples[CR_BLOCK_MAX_SAMPLES] = samples[CR_BLOCK_MAX_SAMPLES - 1];
	samples[CR_BLOCK_MAX_SAMPLES].value.whole += 1000;
	cr_block_describe(CR_WHOLE, samples, CR_BLOCK_MAX_SAMPLES, &block);
	for (int i = 0; i < 2; i++)
	{
		CrReducer reducer;

		cr_reducer_init(&reducer, CR_WHOLE, &options[i]);
		if (!cr_reducer_add_block(&reducer, &block))
			cr_reducer_add(&reducer, samples, CR_BLOCK_MAX_SAMPLES);
		cr_reducer_add(&reducer, samples + CR_BLOCK_MAX_SAMPLES, 1);
		CHECK(results_equal(
			finish(&reducer),
			reduce(CR_WHOLE, &options[i], samples, CR_BLOCK_MAX_SAMPLES + 1)));
	}
}

/* A week of 15-second samples with a restart every 9,000. */
static void
only_falls_are_decoded(void)
{
	static CrSample samples[7 * 5760];
	size_t count = sizeof(samples) / sizeof(CrSample);
	CrCursor *cursor = cr_cursor_create(CR_WHOLE);
	const CrBlock *block;
	CrReducer reducer;
	CrBytes bytes;

	for (size_t i = 0; i < count; i++)
		samples[i] = (CrSample){
			(CrTime) i * 15 * CR_SECOND,
			{(i % 9000 ? samples[i - 1].value.whole : 0) + random_below(3001)}};
	bytes = encode_samples(CR_WHOLE, samples, count);
	cr_cursor_reset(cursor, INT64_MIN, INT64_MAX, false);
	cr_cursor_add_bytes(cursor, bytes.data, bytes.size);
	cr_reducer_init(&reducer, CR_WHOLE, &(CrOptions){0});
	while ((block = cr_cursor_next(cursor)))
		cr_reducer_add_current(&reducer, cursor, block);
	CHECK(results_equal(finish(&reducer),
						reduce(CR_WHOLE, &(CrOptions){0}, samples, count)));
	CHECK(cr_cursor_stats(cursor).decoded <= 4);
}

/* Reduce the clean samples in random parts, merged in a random tree. */
static CrSummary
merged(const Case *c, size_t from, size_t to)
{
	size_t middle = from + random_below(to - from + 1);
	CrVerdict verdict = {0};
	CrSummary summary;
	CrSummary later;

	if (to - from < 2 || random_below(4) == 0)
		return reduce(c->kind, &c->options, c->clean + from, to - from).summary;
	summary = merged(c, from, middle);

	/* Sometimes the sample at the cut is in both parts. */
	later = merged(c, middle - (middle > from + 1 && random_below(2)), to);
	cr_summary_merge(&summary, &later, &verdict);
	CHECK(verdict.finding == CR_FOUND_NOTHING);
	return summary;
}

static void
parts_merge_to_the_whole(void)
{
	for (int i = 0; i < CASES; i++)
	{
		const Case *c = random_case();
		CrSummary whole = reduce_case(c).summary;
		CrSummary summary = merged(c, 0, c->clean_count);

		check_against_oracle(c, &summary);
		CHECK(c->kind == CR_FLOAT || summaries_equal(&summary, &whole));
	}
}

static void
a_chain_adds_up_to_the_whole(void)
{
	for (int i = 0; i < CASES; i++)
	{
		const Case *c = random_case();
		CrSummary whole = reduce_case(c).summary;
		CrSummary total = {0};
		CrChain chain = {0};

		for (size_t at = 0, count; at < c->clean_count; at += count)
		{
			CrSummary part;
			CrSummary carried;

			count = random_extent(c->clean + at, c->clean_count - at);
			part = reduce(c->kind, &c->options, c->clean + at, count).summary;
			cr_chain_add(&chain, &part, &carried);
			cr_sum_add(c->kind, &total.increase, carried.increase);
			total.covered += carried.covered;
		}
		CHECK(total.covered == whole.covered && chain.samples == whole.samples);
		CHECK(is_close(cr_sum_round(c->kind, total.increase),
					   cr_summary_increase(&whole),
					   cr_summary_increase(&whole)));
	}
}

static void
going_on_as_floats_equals_starting_so(void)
{
	static CrSample floats[CASE_MAX_SAMPLES];

	for (int i = 0; i < CASES; i++)
	{
		const Case *c = random_case();
		size_t cut = random_below(c->count + 1);
		bool exact = c->kind == CR_WHOLE && c->options.reset != CR_RESET_WRAP64;
		CrReducer reducer;
		Result whole;
		Result result;

		for (size_t j = 0; j < c->count; j++)
		{
			exact = exact && c->samples[j].value.whole <= (uint64_t) 1 << 53;
			floats[j] = c->samples[j];
			cr_sample_to_float(&floats[j]);
		}
		if (!exact)
			continue;
		cr_reducer_init(&reducer, CR_WHOLE, &c->options);
		cr_reducer_add(&reducer, c->samples, cut);
		cr_reducer_to_float(&reducer);
		cr_reducer_add(&reducer, floats + cut, c->count - cut);
		result = finish(&reducer);
		whole = reduce(CR_FLOAT, &c->options, floats, c->count);
		CHECK(summaries_equal(&result.summary, &whole.summary));
		CHECK(result.verdict.finding == whole.verdict.finding);
	}
}

static void
findings_name_their_samples(void)
{
	CrSample samples[] = {{0, {7}}, {1, {9}}, {2, {3}}, {3, {100}}, {4, {4}}};
	CrOptions forbidding = {.reset = CR_RESET_ERROR};
	CrOptions wrapping = {.reset = CR_RESET_WRAP, .max_value = 99};
	CrVerdict verdict = reduce(CR_WHOLE, &forbidding, samples, 5).verdict;
	CrSummary summary = reduce(CR_WHOLE, &forbidding, samples, 2).summary;
	CrSummary later = reduce(CR_WHOLE, &forbidding, samples + 2, 2).summary;

	CHECK(verdict.finding == CR_FOUND_RESET);
	CHECK(verdict.samples[0].time == 1 && verdict.samples[1].time == 2);
	verdict = reduce(CR_WHOLE, &wrapping, samples, 5).verdict;
	CHECK(verdict.finding == CR_FOUND_TOO_BIG && verdict.samples[0].time == 3);

	verdict = (CrVerdict){0};
	cr_summary_merge(&summary, &later, &verdict);
	CHECK(verdict.finding == CR_FOUND_RESET && verdict.samples[1].time == 2);
	verdict = (CrVerdict){0};
	cr_summary_merge(&summary, &later, &verdict);
	CHECK(verdict.finding == CR_FOUND_OVERLAP && summary.samples == 4);
}

int
main(void)
{
	RUN(agrees_with_the_oracle);
	RUN(repeats_and_the_order_of_ties_do_not_matter);
	RUN(stats_equal_samples);
	RUN(a_tie_may_straddle_full_blocks);
	RUN(only_falls_are_decoded);
	RUN(parts_merge_to_the_whole);
	RUN(a_chain_adds_up_to_the_whole);
	RUN(going_on_as_floats_equals_starting_so);
	RUN(findings_name_their_samples);
	return check_done();
}
