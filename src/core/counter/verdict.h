/*
 * verdict.h
 *	  What was found wrong with a counter's samples, and what follows from it.
 */
#ifndef CORE_COUNTER_VERDICT_H
#define CORE_COUNTER_VERDICT_H

#include "core/counter/options.h"

/* From the least grave to the gravest. */
typedef enum CrFinding
{
	CR_FOUND_NOTHING = 0,
	CR_FOUND_RETURN,  /* a peak, a low after it, and a return to the peak */
	CR_FOUND_TIE,	  /* two values at one time */
	CR_FOUND_OVERLAP, /* one summary's last sample, and the next's first */
	CR_FOUND_RESET,	  /* both ends of a reset under reset=error */
	CR_FOUND_TOO_BIG, /* one value at or above the modulus */
	CR_FOUND_INVALID  /* one that is negative, or infinite */
} CrFinding;

/* The first of the gravest findings.  All zeros are a clean verdict. */
typedef struct CrVerdict
{
	CrFinding finding;
	CrKind kind;
	CrSample samples[3]; /* the evidence, as listed above */
} CrVerdict;

typedef enum CrOutcome
{
	CR_ACCEPT,
	CR_WARN,	/* give the figures, with a warning */
	CR_NULLIFY, /* give NULL */
	CR_REFUSE	/* raise an error */
} CrOutcome;

extern CrOutcome cr_verdict_outcome(const CrVerdict *verdict,
									const CrOptions *options);

/* Record a finding, unless the verdict holds one as grave. */
static inline void
cr_verdict_note(CrVerdict *verdict, CrFinding finding, CrKind kind, CrSample a,
				CrSample b, CrSample c)
{
	if (finding > verdict->finding)
		*verdict = (CrVerdict){finding, kind, {a, b, c}};
}

#endif
