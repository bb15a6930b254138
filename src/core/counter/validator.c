/*
 * validator.c
 *	  Reaching a verdict on samples as they pass.
 */
#include "core/counter/validator.h"

void
cr_validator_init(CrValidator *validator, CrKind kind, const CrOptions *options)
{
	validator->kind = kind;
	validator->infers =
		options->mixed != CR_MIXED_IGNORE && !cr_options_wrap(options);
	validator->forbids_resets = options->reset == CR_RESET_ERROR;
	validator->zeros_restart = options->zeros_restart;
	validator->verdict = (CrVerdict){0};
	cr_mixed_init(&validator->mixed);
}

CrSample
cr_validator_tie(CrValidator *validator, CrSample a, CrSample b)
{
	CrSample smaller = a.value.whole < b.value.whole ? a : b;
	CrSample larger = a.value.whole < b.value.whole ? b : a;

	if (a.value.whole != b.value.whole)
		cr_verdict_note(&validator->verdict, CR_FOUND_TIE, validator->kind,
						smaller, larger, larger);
	return larger;
}

void
cr_validator_step(CrValidator *validator, uint64_t position, CrSample from,
				  CrSample to, bool reset)
{
	if (validator->mixed.watching)
		cr_mixed_after_fall(&validator->mixed, validator->kind, position + 1,
							to);
	if (reset && validator->forbids_resets &&
		!(validator->zeros_restart && to.value.whole == 0))
		cr_verdict_note(&validator->verdict, CR_FOUND_RESET, validator->kind,
						from, to, to);
	if (reset && validator->infers)
		cr_mixed_fall(&validator->mixed, validator->kind, position, from, to);
}

void
cr_validator_to_float(CrValidator *validator)
{
	validator->kind = CR_FLOAT;
	cr_mixed_to_float(&validator->mixed);
}

void
cr_validator_finish(const CrValidator *validator, uint64_t position,
					CrSample last, CrVerdict *verdict)
{
	*verdict = validator->verdict;
	if (validator->mixed.falls > 0)
		cr_mixed_finish(&validator->mixed, validator->kind, position, last,
						verdict);
}
