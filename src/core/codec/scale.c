/*
 * scale.c
 *	  Finding the integers that floats were made from.
 */
#include "core/bytes.h"
#include "core/codec/scale.h"

/* How many floats a value lies from its decimal after a rounding or two. */
#define ROUNDING_ERROR 2

/* The same, after many: a running sum of decimals drifts. */
#define SUMMING_ERROR ((1 << (CR_SCALE_MAX_SLACK - 1)) - 1)

/* Codes with slack that are longer than this save nothing over the bits. */
#define USEFUL_CODE_BITS 51

const double cr_powers_of_ten[] = {1e0,	 1e1,  1e2,	 1e3,  1e4,	 1e5,  1e6,
								   1e7,	 1e8,  1e9,	 1e10, 1e11, 1e12, 1e13,
								   1e14, 1e15, 1e16, 1e17, 1e18};

/* Round value * 1e(exponent) to an integer; false if that is too large. */
static inline bool
round_decimal(double value, int exponent, uint64_t *integer)
{
	CrValue sum = {.real = value * cr_powers_of_ten[exponent] + CR_SCALE_LIMIT};

	*integer = sum.whole & CR_SCALE_MASK;
	return sum.real < 2 * CR_SCALE_LIMIT;
}

/* How many floats the value lies above what the scale makes of an integer. */
static inline uint64_t
error_of(CrScale scale, uint64_t integer, CrValue value)
{
	return value.whole - cr_scale_value(scale, integer).whole;
}

static bool
take_integers(const CrSample *samples, size_t count, uint64_t *codes)
{
	CrScale scale = CR_INTEGER_SCALE;

	for (size_t i = 0; i < count; i++)
		if (!round_decimal(samples[i].value.real, 0, &codes[i]) ||
			error_of(scale, codes[i], samples[i].value) != 0)
			return false;
	return true;
}

/* The fewest decimal places that come near all the values, or -1. */
static int
find_exponent(const CrSample *samples, size_t count, uint64_t tolerance)
{
	CrScale scale = CR_INTEGER_SCALE;

	for (size_t i = 0; i < count;)
	{
		CrValue value = samples[i].value;
		uint64_t integer;

		if (!round_decimal(value.real, scale.exponent, &integer))
			return -1;
		if (error_of(scale, integer, value) + tolerance <= 2 * tolerance)
			i++;
		else if (scale.exponent++ == CR_SCALE_MAX_EXPONENT)
			return -1;
	}
	return scale.exponent;
}

static bool
is_exact(CrScale scale, const CrSample *samples, size_t count,
		 const uint64_t *codes)
{
	for (size_t i = 0; i < count; i++)
		if (error_of(scale, codes[i], samples[i].value) != 0)
			return false;
	return true;
}

/* Append each integer's error to it, if that is worth while. */
static bool
add_slack(CrScale *scale, const CrSample *samples, size_t count,
		  uint64_t *codes)
{
	uint64_t errors = 0;
	uint64_t integers = 0;
	int slack;

	for (size_t i = 0; i < count; i++)
	{
		errors |= cr_zigzag(error_of(*scale, codes[i], samples[i].value));
		integers |= codes[i];
	}
	slack = cr_bit_length(errors);
	if (slack > CR_SCALE_MAX_SLACK ||
		slack + cr_bit_length(integers) > USEFUL_CODE_BITS)
		return false;

	for (size_t i = 0; i < count; i++)
		codes[i] = (codes[i] << slack) + (UINT64_C(1) << slack) / 2 +
				   error_of(*scale, codes[i], samples[i].value);
	scale->slack = (uint8_t) slack;
	return true;
}

static bool
take_decimals(const CrSample *samples, size_t count, uint64_t tolerance,
			  uint64_t *codes, CrScale *scale)
{
	int exponent = find_exponent(samples, count, tolerance);

	if (exponent < 0)
		return false;
	for (size_t i = 0; i < count; i++)
		if (!round_decimal(samples[i].value.real, exponent, &codes[i]))
			return false;

	CrScale forms[] = {{CR_SCALE_DIVIDE, exponent, 0},
					   {CR_SCALE_MULTIPLY, exponent, 0},
					   {CR_SCALE_DIVIDE_TWICE, exponent - 3, 0}};

	for (int i = 0; i < (exponent > 3 ? 3 : 2); i++)
	{
		*scale = forms[i];
		if (is_exact(*scale, samples, count, codes))
			return true;
	}
	*scale = forms[0];
	return add_slack(scale, samples, count, codes);
}

CrScale
cr_scale_choose(CrKind kind, const CrSample *samples, size_t count,
				uint64_t *codes)
{
	CrScale scale = CR_INTEGER_SCALE;

	if (kind == CR_FLOAT &&
		(take_integers(samples, count, codes) ||
		 take_decimals(samples, count, ROUNDING_ERROR, codes, &scale) ||
		 take_decimals(samples, count, SUMMING_ERROR, codes, &scale)))
		return scale;

	for (size_t i = 0; i < count; i++)
		codes[i] = samples[i].value.whole;
	return CR_BITS_SCALE;
}
