/*
 * validator.h
 *	  Reaching a verdict on samples as they pass.
 *
 * The reducer, the grid and the chain each walk samples in their own way, and
 * all show them to a validator, so they refuse the same data.  Ordinary steps
 * need not be shown unless the validator is watching.
 */
#ifndef CORE_COUNTER_VALIDATOR_H
#define CORE_COUNTER_VALIDATOR_H

#include "core/counter/mixed.h"
#include "core/counter/step.h"

typedef struct CrValidator
{
	CrKind kind;
	bool infers; /* whether the options call for the check of mixed.h */
	bool forbids_resets;
	bool zeros_restart; /* and are not forbidden */
	CrVerdict verdict;
	CrMixed mixed;
} CrValidator;

extern void cr_validator_init(CrValidator *validator, CrKind kind,
							  const CrOptions *options);

/* Two samples have one time.  Return the one that counts. */
extern CrSample cr_validator_tie(CrValidator *validator, CrSample a,
								 CrSample b);

/* A step, whose sample "from" is the group's number "position". */
extern void cr_validator_step(CrValidator *validator, uint64_t position,
							  CrSample from, CrSample to, bool reset);

extern void cr_validator_to_float(CrValidator *validator);

/* The verdict if the group ends with "last", its number "position". */
extern void cr_validator_finish(const CrValidator *validator, uint64_t position,
								CrSample last, CrVerdict *verdict);

static inline void
cr_validator_value(CrValidator *validator, const CrLimits *limits,
				   CrSample sample)
{
	if (sample.value.whole > limits->max_value.whole)
		cr_verdict_note(&validator->verdict, CR_FOUND_TOO_BIG, validator->kind,
						sample, sample, sample);
}

/* Whether the next step must be shown, even if it is ordinary. */
static inline bool
cr_validator_is_watching(const CrValidator *validator)
{
	return validator->mixed.watching;
}

/* Whether a reset would set the validator watching. */
static inline bool
cr_validator_would_watch(const CrValidator *validator)
{
	return validator->infers && validator->mixed.falls == 0;
}

/*
 * The next value is at most "bound".  If that is below the value that was
 * fallen from, the validator stops watching.
 */
static inline void
cr_validator_next_at_most(CrValidator *validator, CrValue bound)
{
	cr_mixed_next_at_most(&validator->mixed, bound);
}

#endif
