/*
 * validator.c
 *	  Reaching a verdict on samples as they pass.
 */
#include "core/counter/validator.h"

void
cr_judge_init(CrJudge *judge, CrKind kind, const CrOptions *options)
{
	judge->kind = kind;
	judge->infers =
		options->mixed != CR_MIXED_IGNORE && !cr_options_wrap(options);
	judge->forbids_resets = options->reset == CR_RESET_ERROR;
	judge->verdict = (CrVerdict){0};
	cr_mixed_init(&judge->mixed);
}

CrSample
cr_judge_tie(CrJudge *judge, CrSample a, CrSample b)
{
	CrSample smaller = a.value.whole < b.value.whole ? a : b;
	CrSample larger = a.value.whole < b.value.whole ? b : a;

	if (a.value.whole != b.value.whole)
		cr_verdict_note(&judge->verdict, CR_FOUND_TIE, judge->kind, smaller,
						larger, larger);
	return larger;
}

void
cr_judge_step(CrJudge *judge, uint64_t position, CrSample from, CrSample to,
			  bool reset)
{
	if (judge->mixed.watching)
		cr_mixed_after_fall(&judge->mixed, judge->kind, position + 1, to);
	if (reset && judge->forbids_resets)
		cr_verdict_note(&judge->verdict, CR_FOUND_RESET, judge->kind, from, to,
						to);
	if (reset && judge->infers)
		cr_mixed_fall(&judge->mixed, judge->kind, position, from, to);
}

void
cr_judge_to_float(CrJudge *judge)
{
	judge->kind = CR_FLOAT;
	cr_mixed_to_float(&judge->mixed);
}

void
cr_judge_finish(const CrJudge *judge, uint64_t position, CrSample last,
				CrVerdict *verdict)
{
	*verdict = judge->verdict;
	if (judge->mixed.falls > 0)
		cr_mixed_finish(&judge->mixed, judge->kind, position, last, verdict);
}
