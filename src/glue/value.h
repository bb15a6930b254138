/*
 * value.h
 *	  Samples from SQL values, and back.
 */
#ifndef GLUE_VALUE_H
#define GLUE_VALUE_H

#include "catalog/pg_type_d.h"
#include "datatype/timestamp.h"

#include "core/sample.h"

/* Doubles hold every whole number up to this. */
#define EXACT_IN_DOUBLE (UINT64CONST(1) << 53)

/* smallint, integer, bigint, real, double precision or numeric? */
extern bool value_type_is_supported(Oid type);

/* For the type of a stream's values: double precision, bigint or numeric. */
static inline CrValueType
value_type_of(Oid type)
{
	return type == FLOAT8OID ? CR_DOUBLE
		   : type == INT8OID ? CR_SIGNED
							 : CR_UNSIGNED;
}

/* value_read for every case; call that instead. */
extern bool value_read_slowly(CrTime time, Datum datum, Oid type, CrKind *kind,
							  CrValue *value);

/*
 * Read the value of a sample at "time" from a datum of a supported type.
 * Return false for NaN, which is no sample.  A negative or infinite value, or
 * an infinite time, is an error that names the sample.
 *
 * Integers are CR_WHOLE and floats CR_FLOAT.  A numeric is CR_WHOLE if it is a
 * whole number below 2^64, so the kind can vary within one column.  An untyped
 * literal is read as a numeric.
 */
static inline bool
value_read(CrTime time, Datum datum, Oid type, CrKind *kind, CrValue *value)
{
	if (likely(!TIMESTAMP_NOT_FINITE(time)))
	{
		if (type == INT8OID && DatumGetInt64(datum) >= 0)
		{
			*kind = CR_WHOLE;
			value->whole = DatumGetInt64(datum);
			return true;
		}
		if (type == FLOAT8OID)
		{
			/* The bits of what is below +Infinity and has no sign. */
			value->real = DatumGetFloat8(datum);
			*kind = CR_FLOAT;
			if (value->whole < UINT64CONST(0x7FF0000000000000))
				return true;
		}
	}
	return value_read_slowly(time, datum, type, kind, value);
}

/* The nearest double to any value of a supported type, as a gauge may have. */
extern double value_read_gauge(CrTime time, Datum datum, Oid type);

/*
 * A datum of double precision, bigint or numeric.  A float becomes the
 * shortest numeric that reads back as itself.  What bigint cannot hold
 * exactly is an error.
 */
extern Datum value_to_datum(CrKind kind, CrValue value, Oid type);

/* A datum of a stream's type, from any value that the stream stores. */
static inline Datum
stored_value_to_datum(CrValue value, Oid type)
{
	if (type == FLOAT8OID)
		return Float8GetDatum(value.real);
	if (type == INT8OID)
		return Int64GetDatum((int64) value.whole);
	return value_to_datum(CR_WHOLE, value, type);
}

/* And back, bit for bit. */
extern CrValue stored_value_from_datum(Datum datum, Oid type);

/* Raise value_read's error for a stored value that is negative or infinite. */
extern void value_refuse(CrKind kind, CrSample sample)
	__attribute__((noreturn));

/* For messages: the shortest text that reads back as the value. */
extern char *value_to_text(CrKind kind, CrValue value);

/* For messages: a time in UTC, whatever the TimeZone and DateStyle. */
extern char *time_to_text(CrTime time);

#endif
