/*
 * summary.h
 *	  The steps of a stretch of one counter, summed up in a fixed size.
 */
#ifndef CORE_COUNTER_SUMMARY_H
#define CORE_COUNTER_SUMMARY_H

#include "core/counter/step.h"
#include "core/counter/verdict.h"

/* There are no pointers.  With no samples, all else but "options" is moot. */
typedef struct CrSummary
{
	CrOptions options;
	CrKind kind;
	CrSample first;
	CrSample last;
	uint64_t samples;
	uint64_t resets;
	uint64_t changes; /* steps, discarded or not, between unequal values */
	uint64_t discarded;

	/* Of the counted steps; there are none if "covered" is 0. */
	CrSum increase;
	uint64_t covered; /* microseconds */
	CrPace latest;
	CrPace fastest;
} CrSummary;

/*
 * Append "later", which has the same options and does not start before
 * "summary".  Either may be empty.  They may share an end sample; any other
 * overlap is noted in the verdict and leaves the figures as they were.  If the
 * kinds differ, the result is CR_FLOAT.
 *
 * This is associative, so it also serves for trees and sliding frames.
 */
extern void cr_summary_merge(CrSummary *summary, const CrSummary *later,
							 CrVerdict *verdict);

/* Count a step.  The end samples are the caller's to set. */
extern void cr_summary_add_step(CrSummary *summary, const CrStep *step);

/* Round a CR_WHOLE summary into a CR_FLOAT one. */
extern void cr_summary_to_float(CrSummary *summary);

/* Whether some samples could have this summary; if not, what is wrong. */
extern const char *cr_summary_problem(const CrSummary *summary);

/* Meaningful if summary->covered > 0.  Floats can overflow. */
static inline double
cr_summary_increase(const CrSummary *summary)
{
	return cr_sum_round(summary->kind, summary->increase);
}

#endif
