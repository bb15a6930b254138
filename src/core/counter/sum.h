/*
 * sum.h
 *	  Sums of amounts that are rounded once, at the end.
 *
 * Whole numbers are summed exactly.  Floats are summed with their rounding
 * errors, so that the order of addition all but never shows in the result.
 */
#ifndef CORE_COUNTER_SUM_H
#define CORE_COUNTER_SUM_H

#include "core/sample.h"

/* The server's allocator aligns to no more than 8 bytes. */
typedef __int128 CrWide __attribute__((aligned(8)));

/* All zeros are 0 of either kind. */
typedef union CrSum
{
	CrWide whole;
	struct
	{
		double real;
		double error; /* what rounding has left out of "real" */
	};
} CrSum;

static inline double
cr_value_as_double(CrKind kind, CrValue value)
{
	return kind == CR_WHOLE ? (double) value.whole : value.real;
}

static inline void
cr_sample_to_float(CrSample *sample)
{
	sample->value.real = (double) sample->value.whole;
}

/* "to" less "from", rounded once. */
static inline double
cr_value_difference(CrKind kind, CrValue from, CrValue to)
{
	if (kind == CR_FLOAT)
		return to.real - from.real;
	return to.whole >= from.whole ? (double) (to.whole - from.whole)
								  : -(double) (from.whole - to.whole);
}

/* Knuth's two-sum. */
static inline void
cr_sum_add_real(CrSum *sum, double term)
{
	double total = sum->real + term;
	double taken = total - sum->real;

	sum->error += (sum->real - (total - taken)) + (term - taken);
	sum->real = total;
}

static inline void
cr_sum_add(CrKind kind, CrSum *sum, CrSum term)
{
	if (kind == CR_WHOLE)
		sum->whole += term.whole;
	else
	{
		cr_sum_add_real(sum, term.real);
		sum->error += term.error;
	}
}

/* "to" less "from", exactly. */
static inline CrSum
cr_sum_between(CrKind kind, CrValue from, CrValue to)
{
	CrSum sum = {0};

	if (kind == CR_WHOLE)
		sum.whole = (CrWide) to.whole - (CrWide) from.whole;
	else
	{
		sum.real = to.real;
		cr_sum_add_real(&sum, -from.real);
	}
	return sum;
}

/* Give equal sums equal bits, however they were added up. */
static inline void
cr_sum_normalize(CrKind kind, CrSum *sum)
{
	if (kind == CR_FLOAT)
	{
		double error = sum->error;

		sum->error = 0;
		cr_sum_add_real(sum, error);
	}
}

/* Not finite if a sum of floats has overflowed. */
static inline double
cr_sum_round(CrKind kind, CrSum sum)
{
	if (kind == CR_FLOAT)
		return sum.real + sum.error;
	/* Converting 128 bits takes a library call. */
	if (sum.whole == (int64_t) sum.whole)
		return (double) (int64_t) sum.whole;
	return (double) sum.whole;
}

#endif
