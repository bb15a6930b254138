/*
 * types.c
 *	  Fuzzing the text and binary input of counter_summary and counter_series.
 *
 * A value that is accepted must come back the same from both of its forms, and
 * is then read in every way by the SQL function use() of setup.sql.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "parser/parse_func.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

#include "fuzz.h"
#include "core/codec/series_reader.h"
#include "glue/compat.h"

static Datum
from_text(Oid type, char *text)
{
	Oid function;
	Oid parameter;

	getTypeInputInfo(type, &function, &parameter);
	return OidInputFunctionCall(function, text, parameter, -1);
}

static Datum
from_binary(Oid type, const char *data, int size)
{
	StringInfoData message = {unconstify(char *, data), size, size, 0};
	Oid function;
	Oid parameter;

	getTypeBinaryInputInfo(type, &function, &parameter);
	return OidReceiveFunctionCall(function, &message, parameter, -1);
}

static void
check_round_trips(Oid type, Datum value)
{
	Oid function;
	bool variable;
	char *text;
	bytea *binary;

	getTypeOutputInfo(type, &function, &variable);
	text = OidOutputFunctionCall(function, value);
	REQUIRE(datumIsEqual(value, from_text(type, text), false, -1));

	getTypeBinaryOutputInfo(type, &function, &variable);
	binary = OidSendFunctionCall(function, value);
	REQUIRE(datumIsEqual(
		value,
		from_binary(type, VARDATA(binary), (int) VARSIZE_ANY_EXHDR(binary)),
		false, -1));
}

static void
use_value(Oid type, Datum value)
{
	static void *copy;

	fuzz_allow_errors(false);
	check_round_trips(type, value);

	/* The last call may have ended in an error, so the next one frees. */
	free(copy);
	copy = malloc(VARSIZE(DatumGetPointer(value)));
	memcpy(copy, DatumGetPointer(value), VARSIZE(DatumGetPointer(value)));

	/* Valid samples may still be of mixed counters, or overflow a result. */
	fuzz_allow_errors(true);
	OidFunctionCall1(
		LookupFuncName(list_make1(makeString("use")), 1, &type, false),
		PointerGetDatum(copy));
}

void
fuzz_type_text(const char *variant, Slice input)
{
	Oid type = TypenameGetTypid(variant);
	char *text = fuzz_text(input);

	fuzz_allow_errors(true);
	if (text)
		use_value(type, from_text(type, text));
}

void
fuzz_type_binary(const char *variant, Slice input)
{
	Oid type = TypenameGetTypid(variant);

	fuzz_allow_errors(true);

	/* The receive function decodes a copy, in memory from palloc. */
	if (strcmp(variant, "counter_series") == 0)
		cr_series_verify((const uint8_t *) input.data, input.size);
	use_value(type, from_binary(type, input.data, input.size));
}
