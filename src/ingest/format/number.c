/*
 * number.c
 *	  Reading decimal numbers, and samples' values from them.
 *
 * The syntax is checked here, because what the server's input functions accept
 * (hexadecimal, underscores) varies by version and platform.
 */
#include "postgres.h"

#include <float.h>

#include "common/int.h"
#include "utils/float.h"
#include "utils/fmgrprotos.h"

#include "ingest/format/fault.h"
#include "ingest/format/number.h"

/* So many digits always fit in 64 bits. */
#define SAFE_DIGITS 19

/* Beyond any exponent that the digits of one message could make up for. */
#define MAX_EXPONENT (4 * MESSAGE_MAX_BYTES)

static const uint64 powers_of_ten[SAFE_DIGITS + 1] = {
	1,
	10,
	100,
	1000,
	10000,
	100000,
	1000000,
	10000000,
	100000000,
	1000000000,
	10000000000,
	100000000000,
	1000000000000,
	10000000000000,
	100000000000000,
	1000000000000000,
	10000000000000000,
	100000000000000000,
	1000000000000000000,
	UINT64CONST(10000000000000000000)};

/* Read eight digits at once: into pairs, then fours, then one number. */
static inline bool
read_eight(const char *p, uint64 *result)
{
	uint64 word = load_eight(p) ^ EACH_BYTE('0');

	if ((word | (word + EACH_BYTE(6))) & EACH_BYTE(0xF0))
		return false;
	word = (word * 10 + (word >> 8)) & UINT64CONST(0x00FF00FF00FF00FF);
	word = (word * 100 + (word >> 16)) & UINT64CONST(0x0000FFFF0000FFFF);
	*result = (uint32) (word * 10000 + (word >> 32));
	return true;
}

/* Most numbers are a few digits and nothing else. */
static inline bool
read_plain(Slice text, uint64 *result)
{
	uint64 digits = 0;
	uint64 eight;
	int i = 0;

	if (text.size == 0 || text.size > SAFE_DIGITS)
		return false;
	for (; text.size - i >= 8; i += 8)
	{
		if (!read_eight(text.data + i, &eight))
			return false;
		digits = digits * powers_of_ten[8] + eight;
	}
	for (; i < text.size; i++)
	{
		if (!is_digit(text.data[i]))
			return false;
		digits = digits * 10 + (text.data[i] - '0');
	}
	*result = digits;
	return true;
}

static const char *
read_sign(const char *p, const char *end, bool *negative)
{
	*negative = p < end && *p == '-';
	return p < end && (*p == '-' || *p == '+') ? p + 1 : p;
}

/* Is the rest of the text an exponent's sign and digits? */
static bool
read_exponent(const char *p, const char *end, Decimal *number)
{
	bool negative;
	int exponent = 0;

	p = read_sign(p, end, &negative);
	if (p == end)
		return false;
	for (; p < end; p++)
	{
		if (!is_digit(*p))
			return false;
		exponent = Min(exponent * 10 + (*p - '0'), MAX_EXPONENT);
	}
	number->exponent += negative ? -exponent : exponent;
	return true;
}

bool
decimal_read(Slice text, Decimal *number)
{
	const char *end = slice_end(text);
	const char *p;
	uint64 digits = 0;
	int exponent = 0;
	bool any = false;
	bool fraction = false;
	bool full = false;

	*number = (Decimal){0};
	if (read_plain(text, &number->digits))
		return true;

	for (p = read_sign(text.data, end, &number->negative); p < end; p++)
	{
		unsigned digit = (unsigned char) *p - '0';

		if (digit > 9)
		{
			if (*p != '.' || fraction)
				break;
			fraction = true;
			continue;
		}
		any = true;
		if (unlikely(digits >= PG_UINT64_MAX / 10))
			full |= digits > (PG_UINT64_MAX - digit) / 10;
		if (full)
		{
			number->inexact |= digit != 0;
			exponent++;
		}
		else
			digits = digits * 10 + digit;
		exponent -= fraction;
	}
	number->digits = digits;
	number->exponent = exponent;
	return any && (p == end || ((*p == 'e' || *p == 'E') &&
								read_exponent(p + 1, end, number)));
}

bool
decimal_scale(const Decimal *number, int shift, uint64 *whole, bool *exact)
{
	int exponent = number->exponent + shift;

	*whole = number->digits;
	*exact = !number->inexact;
	if (exponent == 0 || number->digits == 0)
		return true;

	/* A digit is left out only when it overflows. */
	if (exponent > 0)
		return exponent <= SAFE_DIGITS && !number->inexact &&
			   !pg_mul_u64_overflow(number->digits, powers_of_ten[exponent],
									whole);

	*whole = -exponent > SAFE_DIGITS ? 0 : *whole / powers_of_ten[-exponent];
	*exact = *exact && *whole != 0 &&
			 *whole * powers_of_ten[-exponent] == number->digits;
	return true;
}

void
decimal_multiply(Decimal *number, int factor)
{
	uint128 digits = (uint128) number->digits * factor;

	for (; digits > PG_UINT64_MAX; digits /= 10)
	{
		number->inexact |= digits % 10 != 0;
		number->exponent++;
	}
	number->digits = (uint64) digits;
}

static bool
is_signed_word(Slice text, Slice word)
{
	bool negative;
	const char *p = read_sign(text.data, slice_end(text), &negative);

	return slice_end(text) - p == word.size &&
		   pg_strncasecmp(p, word.data, word.size) == 0;
}

bool
number_is_special(Slice text)
{
	return is_signed_word(text, LITERAL("nan")) ||
		   is_signed_word(text, LITERAL("inf")) ||
		   is_signed_word(text, LITERAL("infinity"));
}

typedef struct FloatInput
{
	Slice text;
	double result;
} FloatInput;

static void
call_float8in(void *argument)
{
	FloatInput *input = argument;
	char *text = pnstrdup(input->text.data, input->text.size);

	input->result =
		DatumGetFloat8(DirectFunctionCall1(float8in, CStringGetDatum(text)));
}

static const char *
to_float(Parser *parser, Slice text, const Decimal *number, double *result)
{
	FloatInput input = {.text = text};

	/* One operation on two exact doubles is rounded as the whole would be. */
	if (FLT_EVAL_METHOD == 0 &&
		number->digits <= UINT64CONST(1) << DBL_MANT_DIG &&
		abs(number->exponent) <= SAFE_DIGITS)
	{
		double digits = (double) number->digits;
		double power = (double) powers_of_ten[abs(number->exponent)];

		*result = number->exponent < 0 ? digits / power : digits * power;
		return NULL;
	}
	if (!parser_try(parser, call_float8in, &input))
		return "is out of range for double precision";
	*result = input.result;
	return NULL;
}

static const char *
to_whole(const Parser *parser, const Decimal *number, uint64_t *result)
{
	uint64 limit = cr_counter_limit(parser->value_type);
	uint64 whole;
	bool exact;

	if (number->negative && parser->value_type == CR_UNSIGNED)
		return "is negative, which the stream's value_type does not allow";
	if (!decimal_scale(number, 0, &whole, &exact) ||
		whole > limit + number->negative)
		return parser->value_type == CR_SIGNED
				   ? "is out of range for bigint"
				   : "is out of range: the limit is 2^64 - 1";
	if (!exact)
		return "is not a whole number, as the stream's value_type requires";
	*result = number->negative ? -whole : whole;
	return NULL;
}

/* "number" is NULL if the text is none. */
static pg_noinline bool
read_unusual_value(Parser *parser, Slice text, const Decimal *number,
				   MetricType type, CrValue *value, const char **problem)
{
	bool any_value = parser->has_gauges && type != METRIC_COUNTER;

	if (number == NULL && is_signed_word(text, LITERAL("nan")))
	{
		value->real = get_float8_nan();
		return any_value && parser->kind == CR_FLOAT;
	}
	if (number == NULL && !number_is_special(text))
		*problem = "is not a number";
	else if (!any_value || (number == NULL && parser->kind != CR_FLOAT))
		*problem = number ? "is negative" : "is infinite";
	else if (number != NULL && parser->kind != CR_FLOAT)
		*problem = to_whole(parser, number, &value->whole);
	else
	{
		value->real = get_float8_infinity();
		if (number != NULL)
			*problem = to_float(parser, text, number, &value->real);
		value->real = text.data[0] == '-' ? -fabs(value->real) : value->real;
	}
	return *problem == NULL;
}

bool
number_read_value(Parser *parser, Slice text, MetricType type, CrValue *value,
				  const char **problem)
{
	Decimal number;

	*problem = NULL;
	text = slice_trim(text);
	if (unlikely(!decimal_read(text, &number)))
		return read_unusual_value(parser, text, NULL, type, value, problem);

	if (number.digits == 0)
		value->whole = 0; /* of either kind, and never -0 */
	else if (unlikely(number.negative))
		return read_unusual_value(parser, text, &number, type, value, problem);
	else if (parser->kind == CR_FLOAT)
		*problem = to_float(parser, text, &number, &value->real);
	else
		*problem = to_whole(parser, &number, &value->whole);
	return *problem == NULL;
}
