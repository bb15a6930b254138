/*
 * verdict.c
 *	  What follows from a finding under each "mixed" policy.
 */
#include "core/counter/verdict.h"

CrOutcome
cr_verdict_outcome(const CrVerdict *verdict, const CrOptions *options)
{
	if (verdict->finding == CR_FOUND_NOTHING)
		return CR_ACCEPT;
	if (verdict->finding > CR_FOUND_OVERLAP)
		return CR_REFUSE;
	if (options->mixed == CR_MIXED_NULL)
		return CR_NULLIFY;

	/* Summaries have lost the samples that it would take to merge them. */
	if (verdict->finding == CR_FOUND_OVERLAP)
		return CR_REFUSE;

	switch (options->mixed)
	{
		case CR_MIXED_TIES:
			return verdict->finding == CR_FOUND_TIE ? CR_REFUSE : CR_WARN;
		case CR_MIXED_WARN:
			return CR_WARN;
		case CR_MIXED_IGNORE:
			return CR_ACCEPT;
		default:
			return CR_REFUSE;
	}
}
