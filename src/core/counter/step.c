/*
 * step.c
 *	  What happened between two neighbouring samples.
 */
#include "core/counter/step.h"

static bool
is_jitter(CrKind kind, const CrOptions *options, CrValue from, CrValue to)
{
	double fall = cr_value_difference(kind, to, from);

	if (options->zeros_restart && to.whole == 0)
		return false;

	/* Scaling by a power of two is exact, and keeps the products finite. */
	if (options->tolerance_is_percent)
		return fall * (100.0 / 128) <=
			   cr_value_as_double(kind, from) * (options->tolerance / 128);
	if (kind == CR_WHOLE && options->tolerance < 0x1p64)
		return from.whole - to.whole <= (uint64_t) options->tolerance;
	return fall <= options->tolerance;
}

static CrSum
reset_amount(CrKind kind, const CrOptions *options, CrValue from, CrValue to)
{
	CrResetPolicy policy = cr_options_policy(options, to);
	CrValue zero = {0};
	CrSum amount;

	if (policy == CR_RESET_ZERO)
		return (CrSum){0};

	/* No 64-bit counter gets half way round between two samples. */
	if (policy == CR_RESET_RESTART || !cr_options_wrap(options) ||
		(policy == CR_RESET_WRAP64 &&
		 (kind == CR_WHOLE ? from.whole >> 63 == 0 : from.real < 0x1p63)))
		return cr_sum_between(kind, zero, to);

	amount = cr_sum_between(kind, from, to);
	if (kind == CR_WHOLE)
		amount.whole += (CrWide) options->max_value + 1;
	else
		cr_sum_add_real(&amount, (double) options->max_value + 1);
	return amount;
}

CrStep
cr_step(CrKind kind, const CrOptions *options, CrSample from, CrSample to)
{
	CrLimits limits = cr_limits(kind, options);
	CrResetPolicy policy = cr_options_policy(options, to.value);
	CrStep step;

	step.change = to.value.whole != from.value.whole;
	step.reset = to.value.whole < from.value.whole &&
				 !is_jitter(kind, options, from.value, to.value);
	step.pace = cr_pace(kind, from, to);
	if (step.reset)
	{
		step.amount = reset_amount(kind, options, from.value, to.value);
		step.pace.amount = cr_sum_round(kind, step.amount);
	}
	else
		step.amount = cr_sum_between(kind, from.value, to.value);

	step.discarded =
		step.pace.duration > limits.max_duration ||
		cr_speed(step.pace) > limits.max_speed ||
		(step.reset && (policy == CR_RESET_SKIP || policy == CR_RESET_ERROR));
	return step;
}
