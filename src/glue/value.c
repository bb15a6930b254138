/*
 * value.c
 *	  Samples from SQL values, and back.
 */
#include "postgres.h"

#include <math.h>

#include "common/int.h"
#include "common/shortest_dec.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/datetime.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"

#include "core/counter/sum.h"
#include "glue/compat.h"
#include "glue/value.h"

/*
 * The short form of numeric's stored format, which pg_upgrade keeps fixed: a
 * 16-bit header, then 16-bit digits in base 10000.  The server exports no way
 * to an unsigned 64-bit integer, and its way to a double goes through text.
 */
#define SHORT_FORM_MASK 0xE000 /* the form, and the sign */
#define SHORT_FORM_POSITIVE 0x8000
#define SHORT_FORM_WEIGHT_SIGN 0x0040
#define SHORT_FORM_WEIGHT 0x003F
#define DIGIT_BASE 10000

/* Doubles hold the base to the power of up to this. */
#define EXACT_FRACTION_DIGITS 5

bool
value_type_is_supported(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID ||
		   type == FLOAT4OID || type == FLOAT8OID || type == NUMERICOID;
}

static void __attribute__((noreturn))
refuse_sample(int sqlstate, const char *message, CrTime time, Datum datum,
			  Oid type)
{
	Oid output;
	bool is_varlena;

	getTypeOutputInfo(type, &output, &is_varlena);
	ereport(ERROR, (errcode(sqlstate), errmsg("%s", message),
					errdetail("The sample at %s has the value %.64s.",
							  time_to_text(time),
							  OidOutputFunctionCall(output, datum)),
					errhint("Leave such rows out.")));
}

/* Read the numerics that need no rounding, or that one division rounds. */
static bool
read_short_numeric(const struct varlena *numeric, CrKind *kind, CrValue *value)
{
	const char *bytes = VARDATA_ANY(numeric);
	int digits = (int) (VARSIZE_ANY_EXHDR(numeric) / sizeof(uint16)) - 1;
	uint16 word;
	uint64 number = 0;

	memcpy(&word, bytes, sizeof(word));
	if ((word & SHORT_FORM_MASK) != SHORT_FORM_POSITIVE)
		return false;

	int weight = (word & SHORT_FORM_WEIGHT) - (word & SHORT_FORM_WEIGHT_SIGN);
	int fraction = digits - (weight + 1);

	for (int i = 1; i <= Max(digits, weight + 1); i++)
	{
		word = 0;
		if (i <= digits)
			memcpy(&word, bytes + i * sizeof(word), sizeof(word));
		if (pg_mul_u64_overflow(number, DIGIT_BASE, &number) ||
			pg_add_u64_overflow(number, word, &number))
			return false;
	}

	/* Trailing zero digits are never stored. */
	if (fraction <= 0)
	{
		*kind = CR_WHOLE;
		value->whole = number;
		return true;
	}
	if (number > EXACT_IN_DOUBLE || fraction > EXACT_FRACTION_DIGITS)
		return false;

	double divisor = 1;

	while (fraction-- > 0)
		divisor *= DIGIT_BASE;
	*kind = CR_FLOAT;
	value->real = (double) number / divisor;
	return true;
}

/* The value of any numeric; one that is no CR_WHOLE comes as a double. */
static CrKind
read_numeric(Datum datum, CrValue *value)
{
	CrKind kind;

	if (read_short_numeric(PG_DETOAST_DATUM_PACKED(datum), &kind, value))
		return kind;

	/* A whole number is in the long form only for its many decimal places. */
	datum = DirectFunctionCall1(numeric_trim_scale, datum);
	if (read_short_numeric(PG_DETOAST_DATUM_PACKED(datum), &kind, value))
		return kind;

	value->real =
		DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, datum));
	return CR_FLOAT;
}

bool
value_read_slowly(CrTime time, Datum datum, Oid type, CrKind *kind,
				  CrValue *value)
{
	bool negative;

	if (type == UNKNOWNOID)
	{
		datum = DirectFunctionCall3(
			numeric_in, datum, ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
		type = NUMERICOID;
	}

	if (type == INT2OID || type == INT4OID || type == INT8OID)
	{
		int64 number = type == INT8OID	 ? DatumGetInt64(datum)
					   : type == INT4OID ? DatumGetInt32(datum)
										 : DatumGetInt16(datum);

		*kind = CR_WHOLE;
		value->whole = number;
		negative = number < 0;
	}
	else
	{
		*kind = CR_FLOAT;
		if (type == FLOAT8OID)
			value->real = DatumGetFloat8(datum);
		else if (type == FLOAT4OID)
			value->real = DatumGetFloat4(datum);
		else if (type == NUMERICOID)
			*kind = read_numeric(datum, value);
		else
			elog(ERROR, "unexpected value type %u", type);

		if (*kind == CR_FLOAT && isnan(value->real))
			return false;
		if (type != NUMERICOID && value->real == 0)
			value->real = 0; /* not -0, which in a numeric is an underflow */
		negative = *kind == CR_FLOAT && signbit(value->real);
	}

	if (TIMESTAMP_NOT_FINITE(time))
		refuse_sample(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE,
					  "sample time must be finite", time, datum, type);
	if (negative)
		refuse_sample(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE,
					  "counter value must not be negative", time, datum, type);
	if (*kind == CR_FLOAT && isinf(value->real))
		refuse_sample(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE,
					  "counter value is out of range", time, datum, type);
	return true;
}

double
value_read_gauge(CrTime time, Datum datum, Oid type)
{
	if (TIMESTAMP_NOT_FINITE(time))
		refuse_sample(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE,
					  "sample time must be finite", time, datum, type);
	switch (type)
	{
		case INT2OID:
			return DatumGetInt16(datum);
		case INT4OID:
			return DatumGetInt32(datum);
		case INT8OID:
			return (double) DatumGetInt64(datum);
		case FLOAT4OID:
			return DatumGetFloat4(datum);
		case FLOAT8OID:
			return DatumGetFloat8(datum);
		case NUMERICOID:
		{
			CrValue value;
			CrKind kind = read_numeric(datum, &value);

			return cr_value_as_double(kind, value);
		}
		default:
			ereport(ERROR, (errcode(ERRCODE_DATATYPE_MISMATCH),
							errmsg("gauge value cannot be of type %s",
								   format_type_be(type))));
	}
}

void
value_refuse(CrKind kind, CrSample sample)
{
	Oid type = kind == CR_FLOAT ? FLOAT8OID : INT8OID;

	value_read(sample.time, stored_value_to_datum(sample.value, type), type,
			   &kind, &sample.value);
	elog(ERROR, "a counter can have the value that was refused");
}

CrValue
stored_value_from_datum(Datum datum, Oid type)
{
	CrValue value;

	if (type == FLOAT8OID)
		value.real = DatumGetFloat8(datum);
	else if (type == INT8OID)
		value.whole = DatumGetInt64(datum);
	else if (read_numeric(datum, &value) != CR_WHOLE)
		elog(ERROR, "a stream cannot have stored this value");
	return value;
}

static int64
value_to_bigint(CrKind kind, CrValue value)
{
	if (kind == CR_WHOLE && value.whole <= PG_INT64_MAX)
		return (int64) value.whole;
	if (kind == CR_FLOAT && FLOAT8_FITS_IN_INT64(value.real) &&
		value.real == floor(value.real))
		return (int64) value.real;
	ereport(ERROR, (errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
					errmsg("counter value does not fit type bigint"),
					errdetail("The value is %s.", value_to_text(kind, value))));
}

Datum
value_to_datum(CrKind kind, CrValue value, Oid type)
{
	if (type == FLOAT8OID)
		return Float8GetDatum(cr_value_as_double(kind, value));
	if (type == INT8OID)
		return Int64GetDatum(value_to_bigint(kind, value));
	if (type != NUMERICOID)
		elog(ERROR, "unexpected value type %u", type);

	if (kind == CR_WHOLE && value.whole <= PG_INT64_MAX)
		return NumericGetDatum(int64_to_numeric((int64) value.whole));
	return DirectFunctionCall3(numeric_in,
							   CStringGetDatum(value_to_text(kind, value)),
							   ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
}

char *
value_to_text(CrKind kind, CrValue value)
{
	if (kind == CR_WHOLE)
		return psprintf(UINT64_FORMAT, (uint64) value.whole);
	return double_to_shortest_decimal(value.real);
}

char *
time_to_text(CrTime time)
{
	char text[MAXDATELEN + 1];
	struct pg_tm fields;
	fsec_t microseconds;

	if (TIMESTAMP_NOT_FINITE(time))
		EncodeSpecialTimestamp(time, text);
	else if (timestamp2tm(time, NULL, &fields, &microseconds, NULL, NULL) != 0)
		return psprintf(INT64_FORMAT " microseconds from 2000", (int64) time);
	else
	{
		fields.tm_isdst = 0; /* or the offset is not printed */
		EncodeDateTime(&fields, microseconds, true, 0, NULL, USE_ISO_DATES,
					   text);
	}
	return pstrdup(text);
}
