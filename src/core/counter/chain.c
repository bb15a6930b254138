/*
 * chain.c
 *	  Successive summaries of one counter, and the steps between them.
 */
#include "core/counter/chain.h"

static CrSample
as_validated(const CrChain *chain, CrKind kind, CrSample sample)
{
	if (kind != chain->validator.kind)
		cr_sample_to_float(&sample);
	return sample;
}

/* Move on by some steps to an end sample, and show the validator. */
static void
move_to(CrChain *chain, CrKind kind, CrSample sample, uint64_t steps,
		uint64_t resets)
{
	CrSample from = as_validated(chain, chain->kind, chain->last);
	CrSample to = as_validated(chain, kind, sample);

	if (steps > 0)
		cr_validator_step(&chain->validator, chain->samples + steps - 1, from,
						  to, resets > 0 && to.value.whole < from.value.whole);

	/* A fall among unseen samples cannot be said to be undone at once. */
	if (steps > 1)
		cr_validator_next_at_most(&chain->validator, (CrValue){0});
	chain->samples += steps;
	chain->kind = kind;
	chain->last = sample;
}

void
cr_chain_add(CrChain *chain, const CrSummary *summary, CrSummary *carried)
{
	if (chain->samples == 0)
	{
		*chain = (CrChain){.samples = 1,
						   .options = summary->options,
						   .kind = summary->kind,
						   .last = summary->first};
		cr_validator_init(&chain->validator, summary->kind, &summary->options);

		/* The merge finds these.  Within a summary, a reset was allowed. */
		chain->validator.forbids_resets = false;
	}
	if (summary->kind == CR_FLOAT && chain->validator.kind == CR_WHOLE)
		cr_validator_to_float(&chain->validator);

	*carried = (CrSummary){.options = chain->options,
						   .kind = chain->kind,
						   .first = chain->last,
						   .last = chain->last,
						   .samples = 1};
	cr_summary_merge(carried, summary, &chain->validator.verdict);
	if (chain->validator.verdict.finding >= CR_FOUND_OVERLAP)
		return;

	move_to(chain, summary->kind, summary->first,
			carried->samples - summary->samples,
			carried->resets - summary->resets);
	move_to(chain, summary->kind, summary->last, summary->samples - 1,
			summary->resets);
}

void
cr_chain_finish(const CrChain *chain, CrVerdict *verdict)
{
	cr_validator_finish(&chain->validator, chain->samples,
						as_validated(chain, chain->kind, chain->last), verdict);
}
