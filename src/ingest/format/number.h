/*
 * number.h
 *	  Reading decimal numbers, and samples' values from them.
 */
#ifndef INGEST_FORMAT_NUMBER_H
#define INGEST_FORMAT_NUMBER_H

#include "ingest/format/parser.h"

/* digits * 10^exponent, with as many leading digits as fit. */
typedef struct Decimal
{
	uint64 digits;
	int exponent;
	bool negative;
	bool inexact; /* a digit that did not fit was not 0 */
} Decimal;

/* Is all of the text a number: [sign] digits [. digits] [e [sign] digits]? */
extern bool decimal_read(Slice text, Decimal *number);

/*
 * The whole part of the magnitude times 10^shift; false if it does not fit.
 * "exact" tells whether that is all of it.
 */
extern bool decimal_scale(const Decimal *number, int shift, uint64 *whole,
						  bool *exact);

/* Multiply by a positive factor, keeping as many leading digits as fit. */
extern void decimal_multiply(Decimal *number, int factor);

/* Is the text NaN or an infinity, in any spelling? */
extern bool number_is_special(Slice text);

/*
 * Read a value of the stream's type.  On false, "problem" ends the sentence
 * "The value ...", or is NULL for a NaN that is no sample but no fault.
 */
extern bool number_read_value(Parser *parser, Slice text, MetricType type,
							  CrValue *value, const char **problem);

#endif
