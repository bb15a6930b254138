/*
 * summary_type.c
 *	  The text and binary forms of counter_summary.
 *
 * The text is a fixed list of "name=value" fields with "; " between them.  No
 * setting changes it, and it holds every bit of the summary, as foreign
 * tables and dumps move values as text.
 */
#include "postgres.h"

#include "common/shortest_dec.h"
#include "libpq/pqformat.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "glue/options.h"
#include "glue/summary.h"
#include "glue/value.h"

PG_FUNCTION_INFO_V1(counter_rate_summary_in);
PG_FUNCTION_INFO_V1(counter_rate_summary_out);
PG_FUNCTION_INFO_V1(counter_rate_summary_recv);
PG_FUNCTION_INFO_V1(counter_rate_summary_send);

/* Enough for any sum of fewer than 2^53 steps, and too few to overflow. */
#define MAX_DIGITS 37

/*
 * In the binary form, zeros=restart is a bit beside the reset policy, where
 * release 1.0.0 refuses it.  It would take any other zeros policy for "skip".
 */
#define ZEROS_RESTART_BIT 0x80

static void __attribute__((noreturn))
invalid_summary(int code, const char *problem)
{
	ereport(ERROR,
			(errcode(code), errmsg("invalid input for type counter_summary"),
			 errdetail("The summary is malformed: %s.", problem)));
}

static void __attribute__((noreturn)) invalid_field(const char *name)
{
	invalid_summary(ERRCODE_INVALID_TEXT_REPRESENTATION,
					psprintf("field \"%s\" is missing or invalid", name));
}

static void
check_version(uint64 version, int code)
{
	if (version != SUMMARY_VERSION)
		invalid_summary(
			code, psprintf("version " UINT64_FORMAT " is unknown", version));
}

static Datum
checked_summary(const CrSummary *summary, int code)
{
	const char *problem = cr_summary_problem(summary);

	if (problem)
		invalid_summary(code, problem);
	if (!IS_VALID_TIMESTAMP(summary->first.time) ||
		!IS_VALID_TIMESTAMP(summary->last.time))
		invalid_summary(code, "a time is out of range");
	return summary_to_datum(summary);
}

static void
write_field(StringInfo text, const char *name, const char *value)
{
	appendStringInfo(text, "%s%s=%s", text->len > 0 ? "; " : "", name, value);
}

static void
write_whole(StringInfo text, const char *name, CrWide number)
{
	char digits[42];
	char *start = digits + sizeof(digits);
	bool negative = number < 0;

	*--start = '\0';
	do
		*--start = '0' + abs((int) (number % 10));
	while ((number /= 10) != 0);
	if (negative)
		*--start = '-';
	write_field(text, name, start);
}

static void
write_real(StringInfo text, const char *name, double number)
{
	write_field(text, name, double_to_shortest_decimal(number));
}

Datum
counter_rate_summary_out(PG_FUNCTION_ARGS)
{
	CrSummary summary;
	StringInfo text = makeStringInfo();

	summary_from_datum(PG_GETARG_DATUM(0), &summary);
	write_whole(text, "version", SUMMARY_VERSION);
	write_field(text, "kind", summary.kind == CR_WHOLE ? "whole" : "float");
	write_field(text, "first_time", time_to_text(summary.first.time));
	write_field(text, "first_val",
				value_to_text(summary.kind, summary.first.value));
	write_field(text, "last_time", time_to_text(summary.last.time));
	write_field(text, "last_val",
				value_to_text(summary.kind, summary.last.value));
	write_whole(text, "samples", summary.samples);
	write_whole(text, "resets", summary.resets);
	write_whole(text, "changes", summary.changes);
	write_whole(text, "discarded", summary.discarded);
	if (summary.kind == CR_WHOLE)
		write_whole(text, "increase", summary.increase.whole);
	else
	{
		write_real(text, "increase", summary.increase.real);
		write_real(text, "remainder", summary.increase.error);
	}
	write_whole(text, "covered_us", summary.covered);
	write_real(text, "latest", summary.latest.amount);
	write_whole(text, "latest_us", summary.latest.duration);
	write_real(text, "fastest", summary.fastest.amount);
	write_whole(text, "fastest_us", summary.fastest.duration);
	write_field(text, "options", options_to_text(&summary.options));
	PG_RETURN_CSTRING(text->data);
}

/* Cut the next field off the text, and return its value. */
static char *
read_field(char **text, const char *name)
{
	char *field = strsep(text, ";");
	size_t length = strlen(name);

	if (!field)
		invalid_field(name);
	field += strspn(field, " \t\r\n");
	if (strncmp(field, name, length) != 0 || field[length] != '=')
		invalid_field(name);
	return field + length + 1;
}

static CrWide
read_whole(char **text, const char *name)
{
	const char *field = read_field(text, name);
	const char *digits = field + (*field == '-');
	size_t count = strspn(digits, "0123456789");
	CrWide number = 0;

	if (count == 0 || count > MAX_DIGITS || digits[count] != '\0')
		invalid_field(name);
	for (size_t i = 0; i < count; i++)
		number = number * 10 + (digits[i] - '0');
	return *field == '-' ? -number : number;
}

static uint64
read_unsigned(char **text, const char *name)
{
	CrWide number = read_whole(text, name);

	if (number < 0 || number > PG_UINT64_MAX)
		invalid_field(name);
	return (uint64) number;
}

static double
read_real(char **text, const char *name)
{
	return DatumGetFloat8(
		DirectFunctionCall1(float8in, CStringGetDatum(read_field(text, name))));
}

/* Only the spelling that we write is taken, as others depend on settings. */
static CrTime
read_time(char **text, const char *name)
{
	const char *field = read_field(text, name);
	CrTime time = DatumGetTimestampTz(
		DirectFunctionCall3(timestamptz_in, CStringGetDatum(field),
							ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));

	if (strcmp(field, time_to_text(time)) != 0)
		invalid_field(name);
	return time;
}

static CrValue
read_value(char **text, const char *name, CrKind kind)
{
	if (kind == CR_WHOLE)
		return (CrValue){.whole = read_unsigned(text, name)};
	return (CrValue){.real = read_real(text, name)};
}

static CrKind
read_kind(char **text)
{
	const char *field = read_field(text, "kind");

	if (strcmp(field, "whole") == 0)
		return CR_WHOLE;
	if (strcmp(field, "float") != 0)
		invalid_field("kind");
	return CR_FLOAT;
}

Datum
counter_rate_summary_in(PG_FUNCTION_ARGS)
{
	char *text = pstrdup(PG_GETARG_CSTRING(0));
	CrSummary summary = {0};

	check_version(read_unsigned(&text, "version"),
				  ERRCODE_INVALID_TEXT_REPRESENTATION);
	summary.kind = read_kind(&text);
	summary.first.time = read_time(&text, "first_time");
	summary.first.value = read_value(&text, "first_val", summary.kind);
	summary.last.time = read_time(&text, "last_time");
	summary.last.value = read_value(&text, "last_val", summary.kind);
	summary.samples = read_unsigned(&text, "samples");
	summary.resets = read_unsigned(&text, "resets");
	summary.changes = read_unsigned(&text, "changes");
	summary.discarded = read_unsigned(&text, "discarded");
	if (summary.kind == CR_WHOLE)
		summary.increase.whole = read_whole(&text, "increase");
	else
	{
		summary.increase.real = read_real(&text, "increase");
		summary.increase.error = read_real(&text, "remainder");
	}
	summary.covered = read_unsigned(&text, "covered_us");
	summary.latest.amount = read_real(&text, "latest");
	summary.latest.duration = read_unsigned(&text, "latest_us");
	summary.fastest.amount = read_real(&text, "fastest");
	summary.fastest.duration = read_unsigned(&text, "fastest_us");
	options_apply(&summary.options, read_field(&text, "options"));
	if (text)
		invalid_summary(ERRCODE_INVALID_TEXT_REPRESENTATION,
						"there is text after the last field");
	return checked_summary(&summary, ERRCODE_INVALID_TEXT_REPRESENTATION);
}

Datum
counter_rate_summary_send(PG_FUNCTION_ARGS)
{
	CrSummary summary;
	StringInfoData out;

	summary_from_datum(PG_GETARG_DATUM(0), &summary);
	pq_begintypsend(&out);
	pq_sendbyte(&out, SUMMARY_VERSION);
	pq_sendbyte(&out, summary.kind);
	pq_sendbyte(&out,
				summary.options.reset |
					(summary.options.zeros_restart ? ZEROS_RESTART_BIT : 0));
	pq_sendbyte(&out, summary.options.mixed);
	pq_sendbyte(&out, summary.options.tolerance_is_percent);
	pq_sendbyte(&out, summary.options.skip_zeros);
	pq_sendint64(&out, summary.options.max_value);
	pq_sendfloat8(&out, summary.options.tolerance);
	pq_sendfloat8(&out, summary.options.max_rate);
	pq_sendint64(&out, summary.options.max_gap);
	pq_sendint64(&out, summary.first.time);
	pq_sendint64(&out, summary.first.value.whole);
	pq_sendint64(&out, summary.last.time);
	pq_sendint64(&out, summary.last.value.whole);
	pq_sendint64(&out, summary.samples);
	pq_sendint64(&out, summary.resets);
	pq_sendint64(&out, summary.changes);
	pq_sendint64(&out, summary.discarded);
	if (summary.kind == CR_WHOLE)
	{
		pq_sendint64(&out, (uint64) (summary.increase.whole >> 64));
		pq_sendint64(&out, (uint64) summary.increase.whole);
	}
	else
	{
		pq_sendfloat8(&out, summary.increase.real);
		pq_sendfloat8(&out, summary.increase.error);
	}
	pq_sendint64(&out, summary.covered);
	pq_sendfloat8(&out, summary.latest.amount);
	pq_sendint64(&out, summary.latest.duration);
	pq_sendfloat8(&out, summary.fastest.amount);
	pq_sendint64(&out, summary.fastest.duration);
	PG_RETURN_BYTEA_P(pq_endtypsend(&out));
}

Datum
counter_rate_summary_recv(PG_FUNCTION_ARGS)
{
	StringInfo in = (StringInfo) PG_GETARG_POINTER(0);
	CrSummary summary = {0};

	check_version(pq_getmsgbyte(in), ERRCODE_INVALID_BINARY_REPRESENTATION);
	summary.kind = pq_getmsgbyte(in);
	summary.options.reset = pq_getmsgbyte(in);
	summary.options.zeros_restart =
		(summary.options.reset & ZEROS_RESTART_BIT) != 0;
	summary.options.reset &= ~ZEROS_RESTART_BIT;
	summary.options.mixed = pq_getmsgbyte(in);
	summary.options.tolerance_is_percent = pq_getmsgbyte(in) != 0;
	summary.options.skip_zeros = pq_getmsgbyte(in) != 0;
	summary.options.max_value = pq_getmsgint64(in);
	summary.options.tolerance = pq_getmsgfloat8(in);
	summary.options.max_rate = pq_getmsgfloat8(in);
	summary.options.max_gap = pq_getmsgint64(in);
	summary.first.time = pq_getmsgint64(in);
	summary.first.value.whole = pq_getmsgint64(in);
	summary.last.time = pq_getmsgint64(in);
	summary.last.value.whole = pq_getmsgint64(in);
	summary.samples = pq_getmsgint64(in);
	summary.resets = pq_getmsgint64(in);
	summary.changes = pq_getmsgint64(in);
	summary.discarded = pq_getmsgint64(in);
	if (summary.kind == CR_WHOLE)
	{
		summary.increase.whole = pq_getmsgint64(in) * ((CrWide) 1 << 64);
		summary.increase.whole += (uint64) pq_getmsgint64(in);
	}
	else
	{
		summary.increase.real = pq_getmsgfloat8(in);
		summary.increase.error = pq_getmsgfloat8(in);
	}
	summary.covered = pq_getmsgint64(in);
	summary.latest.amount = pq_getmsgfloat8(in);
	summary.latest.duration = pq_getmsgint64(in);
	summary.fastest.amount = pq_getmsgfloat8(in);
	summary.fastest.duration = pq_getmsgint64(in);
	return checked_summary(&summary, ERRCODE_INVALID_BINARY_REPRESENTATION);
}
