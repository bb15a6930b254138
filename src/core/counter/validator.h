/*
 * validator.h
 *	  Reaching a verdict on samples as they pass.
 *
 * The reducer, the grid and the chain each walk samples in their own way, and
 * all show them to a judge, so they refuse the same data.  Ordinary steps need
 * not be shown unless the judge is watching.
 */
#ifndef CORE_COUNTER_VALIDATOR_H
#define CORE_COUNTER_VALIDATOR_H

#include "core/counter/mixed.h"
#include "core/counter/step.h"

typedef struct CrJudge
{
	CrKind kind;
	bool infers; /* whether the options call for the check of mixed.h */
	bool forbids_resets;
	CrVerdict verdict;
	CrMixed mixed;
} CrJudge;

extern void cr_judge_init(CrJudge *judge, CrKind kind,
						  const CrOptions *options);

/* Two samples have one time.  Return the one that counts. */
extern CrSample cr_judge_tie(CrJudge *judge, CrSample a, CrSample b);

/* A step, whose sample "from" is the group's number "position". */
extern void cr_judge_step(CrJudge *judge, uint64_t position, CrSample from,
						  CrSample to, bool reset);

extern void cr_judge_to_float(CrJudge *judge);

/* The verdict if the group ends with "last", its number "position". */
extern void cr_judge_finish(const CrJudge *judge, uint64_t position,
							CrSample last, CrVerdict *verdict);

static inline void
cr_judge_value(CrJudge *judge, const CrLimits *limits, CrSample sample)
{
	if (sample.value.whole > limits->max_value.whole)
		cr_verdict_note(&judge->verdict, CR_FOUND_TOO_BIG, judge->kind, sample,
						sample, sample);
}

/* Whether the next step must be shown, even if it is ordinary. */
static inline bool
cr_judge_is_watching(const CrJudge *judge)
{
	return judge->mixed.watching;
}

/* Whether a reset would set the judge watching. */
static inline bool
cr_judge_would_watch(const CrJudge *judge)
{
	return judge->infers && judge->mixed.falls == 0;
}

/*
 * The next value is at most "bound".  If that is below the value that was
 * fallen from, the judge stops watching.
 */
static inline void
cr_judge_next_at_most(CrJudge *judge, CrValue bound)
{
	cr_mixed_next_at_most(&judge->mixed, bound);
}

#endif
