/*
 * scale.h
 *	  Values as integer codes whose steps are small.
 *
 * Most floats that exporters report began as integers, such as milliseconds,
 * and were converted in one of a few ways.  A scale names the way, so that the
 * integer can be stored and the float made again, bit for bit.
 */
#ifndef CORE_CODEC_SCALE_H
#define CORE_CODEC_SCALE_H

#include "core/bytes.h"
#include "core/sample.h"

/* How an integer m and an exponent e make a value.  Stored on disk. */
typedef enum CrScaleForm
{
	CR_SCALE_BITS = 0,		  /* m is the whole number, or the float's bits */
	CR_SCALE_DIVIDE = 1,	  /* m / 1e(e), which is also what parsing gives */
	CR_SCALE_MULTIPLY = 2,	  /* m * 1e-(e) */
	CR_SCALE_DIVIDE_TWICE = 3 /* m / 1000 / 1e(e) */
} CrScaleForm;

#define CR_SCALE_MAX_EXPONENT 18
#define CR_SCALE_MAX_SLACK 11

/* m has 52 bits, so that it can be the mantissa of this number. */
#define CR_SCALE_LIMIT 0x1p52
#define CR_SCALE_MASK ((UINT64_C(1) << 52) - 1)

/*
 * Where no form is exact, a code is m followed by "slack" bits, which say how
 * many floats the value lies above or below the form's result.
 */
typedef struct CrScale
{
	uint8_t form;
	uint8_t exponent;
	uint8_t slack;
} CrScale;

#define CR_BITS_SCALE ((CrScale){CR_SCALE_BITS, 0, 0})
#define CR_INTEGER_SCALE ((CrScale){CR_SCALE_DIVIDE, 0, 0})

extern const double cr_powers_of_ten[CR_SCALE_MAX_EXPONENT + 1];

/* Whether a step's amount follows from the step between the codes alone. */
static inline bool
cr_scale_is_integer(CrScale scale)
{
	return scale.form == CR_SCALE_DIVIDE && scale.exponent == 0 &&
		   scale.slack == 0;
}

/* Whether a step's amount is the same wherever the step starts. */
static inline bool
cr_scale_has_even_steps(CrKind kind, CrScale scale)
{
	return kind == CR_WHOLE || cr_scale_is_integer(scale);
}

/* A scale is stored as this number, in a varint. */
static inline uint64_t
cr_scale_number(CrScale scale)
{
	return scale.form | scale.exponent << 2 | scale.slack << 7;
}

CR_INLINE CrScale
cr_scale_read(CrKind kind, CrReader *in)
{
	uint64_t number = cr_read_varint(in);
	CrScale scale = {number & 3, number >> 2 & 31, (uint8_t) (number >> 7)};

	cr_require(number == 0 ||
				   (kind == CR_FLOAT && scale.form != CR_SCALE_BITS &&
					scale.exponent <= CR_SCALE_MAX_EXPONENT &&
					number >> 7 <= CR_SCALE_MAX_SLACK),
			   "a scale is unknown");
	return scale;
}

/* Any code has a result, but a damaged one need not be a valid value. */
static inline CrValue
cr_scale_value(CrScale scale, uint64_t code)
{
	CrValue value = {.whole = code};

	if (scale.form == CR_SCALE_BITS)
		return value;
	if (cr_scale_is_integer(scale))
		return (CrValue){.real = (double) (int64_t) (code & CR_SCALE_MASK)};

	uint64_t steps = UINT64_C(1) << scale.slack;

	value.real = (double) (int64_t) (code >> scale.slack & CR_SCALE_MASK);
	if (scale.form == CR_SCALE_DIVIDE_TWICE)
		value.real /= 1000;
	if (scale.form == CR_SCALE_MULTIPLY)
		value.real *= 1 / cr_powers_of_ten[scale.exponent];
	else
		value.real /= cr_powers_of_ten[scale.exponent];
	value.whole += (code & (steps - 1)) - steps / 2;
	return value;
}

/* Choose a scale that gives every sample's value exactly, and fill "codes". */
extern CrScale cr_scale_choose(CrKind kind, const CrSample *samples,
							   size_t count, uint64_t *codes);

#endif
