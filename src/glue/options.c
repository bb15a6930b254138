/*
 * options.c
 *	  The arithmetic's options, "per" and "method" as users write them.
 */
#include "postgres.h"

#include "common/int.h"
#include "common/shortest_dec.h"
#include "lib/stringinfo.h"
#include "utils/builtins.h"
#include "utils/numeric.h"
#include "utils/timestamp.h"

#include "glue/compat.h"
#include "glue/options.h"
#include "glue/text.h"
#include "glue/value.h"

typedef enum Key
{
	KEY_RESET,
	KEY_MODULUS,
	KEY_TOLERANCE,
	KEY_MAX_RATE,
	KEY_MAX_GAP,
	KEY_ZEROS,
	KEY_MIXED,
	KEY_MAX_BIRTH,
	KEY_COUNT
} Key;

typedef enum Zeros
{
	ZEROS_KEEP,
	ZEROS_SKIP,
	ZEROS_RESTART
} Zeros;

/* Each list is in the order of its enum, and ends in NULL. */
static const char *const key_names[] = {"reset",	"modulus",	 "tolerance",
										"max_rate", "max_gap",	 "zeros",
										"mixed",	"max_birth", NULL};
static const char *const reset_names[] = {"restart", "wrap32", "wrap64", "wrap",
										  "zero",	 "skip",   "error",	 NULL};
static const char *const zeros_names[] = {"keep", "skip", "restart", NULL};
static const char *const mixed_names[] = {"error", "ties",	 "null",
										  "warn",  "ignore", NULL};
static const char *const method_names[] = {"interpolate", "carry", "prometheus",
										   NULL};

static char *
trim(const char *text)
{
	return text_trimmed(text, strlen(text));
}

/* The index of a word among "names"; "what" says what it was meant to be. */
static int
choose(const char *what, const char *const *names, const char *word)
{
	StringInfoData choices;

	for (int i = 0; names[i]; i++)
		if (pg_strcasecmp(word, names[i]) == 0)
			return i;

	initStringInfo(&choices);
	for (int i = 0; names[i]; i++)
		appendStringInfo(&choices, "%s%s", i > 0 ? ", " : "", names[i]);
	ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("unknown %s \"%s\"", what, word),
					errhint("Valid choices are: %s.", choices.data)));
}

static void __attribute__((noreturn))
invalid_value(const char *name, const char *value, const char *hint)
{
	ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("invalid value for %s: \"%s\"", name, value),
					errhint("%s", hint)));
}

/* Call a type's input function, with our own error in place of its. */
static Datum
read_as(PGFunction input, const char *name, const char *value, const char *hint)
{
	MemoryContext context = CurrentMemoryContext;
	Datum datum;

	PG_TRY();
	{
		datum = DirectFunctionCall3(input, CStringGetDatum(value),
									ObjectIdGetDatum(InvalidOid),
									Int32GetDatum(-1));
	}
	PG_CATCH();
	{
		if (ERRCODE_TO_CATEGORY(geterrcode()) != ERRCODE_DATA_EXCEPTION)
			PG_RE_THROW();
		MemoryContextSwitchTo(context);
		FlushErrorState();
		invalid_value(name, value, hint);
	}
	PG_END_TRY();
	return datum;
}

/* A day is 24 hours.  The result is 0 unless the length is fixed, and fits. */
static int64
fixed_length(const Interval *interval)
{
	int64 length;

	if (interval->month != 0 ||
		pg_mul_s64_overflow(interval->day, USECS_PER_DAY, &length) ||
		pg_add_s64_overflow(length, interval->time, &length))
		return 0;
	return length;
}

static uint64
read_max_gap(const char *value)
{
	const char *hint =
		"Give a positive interval without months or years, such as 15 minutes.";
	int64 length = fixed_length(
		DatumGetIntervalP(read_as(interval_in, "max_gap", value, hint)));

	if (length <= 0)
		invalid_value("max_gap", value, hint);
	return length;
}

static double
read_max_rate(const char *value)
{
	const char *hint =
		"Give a positive number, the most that the counter can grow in a second.";
	double rate = DatumGetFloat8(read_as(float8in, "max_rate", value, hint));

	if (!isfinite(rate) || rate <= 0)
		invalid_value("max_rate", value, hint);
	return rate;
}

static double
read_max_birth(const char *value)
{
	const char *hint =
		"Give a number that is not negative, the most that a new counter can have counted when it is first seen.";
	double most = DatumGetFloat8(read_as(float8in, "max_birth", value, hint));

	if (!isfinite(most) || most < 0)
		invalid_value("max_birth", value, hint);
	return most;
}

static void
apply_tolerance(CrOptions *options, const char *value)
{
	const char *hint =
		"Give a number that is not negative, or a share of up to 100%, such as 0.1%.";
	size_t length = strlen(value);
	bool percent = length > 1 && value[length - 1] == '%';
	double number = DatumGetFloat8(read_as(
		float8in, "tolerance", pnstrdup(value, length - percent), hint));

	if (!isfinite(number) || number < 0 || (percent && number > 100))
		invalid_value("tolerance", value, hint);

	/* However no tolerance is spelled, such summaries must merge. */
	options->tolerance = fabs(number);
	options->tolerance_is_percent = percent && number > 0;
}

/* The modulus less 1, which fits 64 bits. */
static uint64
read_max_value(const char *value)
{
	const char *hint =
		"Give a whole number from 2 to 2^64: the first value that the counter cannot show.";
	double rough = DatumGetFloat8(read_as(float8in, "modulus", value, hint));
	CrKind kind = CR_FLOAT;
	CrValue max_value = {0};

	if (rough >= 2 && rough <= 0x1p64)
		value_read(0,
				   DirectFunctionCall2(
					   numeric_sub, read_as(numeric_in, "modulus", value, hint),
					   NumericGetDatum(int64_to_numeric(1))),
				   NUMERICOID, &kind, &max_value);
	if (kind != CR_WHOLE)
		invalid_value("modulus", value, hint);
	return max_value.whole;
}

/* Either text is NULL if its key was not given. */
static void
apply_reset(CrOptions *options, const char *reset, const char *modulus)
{
	int policy =
		reset ? choose("reset policy", reset_names, reset) : options->reset;

	if (policy != options->reset)
		options->max_value = policy == CR_RESET_WRAP32	 ? PG_UINT32_MAX
							 : policy == CR_RESET_WRAP64 ? PG_UINT64_MAX
														 : 0;
	options->reset = policy;
	if (modulus)
		options->max_value = read_max_value(modulus);
	if (policy == CR_RESET_WRAP ? options->max_value == 0 : modulus != NULL)
		ereport(
			ERROR,
			(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			 errmsg("options reset=wrap and modulus must be given together"),
			 errhint(
				 "Write reset=wrap32, reset=wrap64, or for example reset=wrap, modulus=100000.")));
}

/* Cut up the text in place, and set the value of each key that it names. */
static void
split(char *text, const char **values)
{
	while (text)
	{
		char *item = trim(strsep(&text, ","));
		char *value = item;
		Key key;

		if (*item == '\0')
			continue;
		key = choose("option", key_names, trim(strsep(&value, "=")));
		value = value ? trim(value) : "";
		if (values[key] && pg_strcasecmp(values[key], value) != 0)
			ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
							errmsg("option %s is given twice", key_names[key]),
							errdetail("It is both \"%s\" and \"%s\".",
									  values[key], value)));
		values[key] = value;
	}
}

/* Return the value of max_birth, which is not among CrOptions, or NULL. */
static const char *
apply_common(CrOptions *options, const char *text)
{
	const char *values[KEY_COUNT] = {0};

	split(pstrdup(text), values);
	apply_reset(options, values[KEY_RESET], values[KEY_MODULUS]);
	if (values[KEY_TOLERANCE])
		apply_tolerance(options, values[KEY_TOLERANCE]);
	if (values[KEY_MAX_RATE])
		options->max_rate = read_max_rate(values[KEY_MAX_RATE]);
	if (values[KEY_MAX_GAP])
		options->max_gap = read_max_gap(values[KEY_MAX_GAP]);
	if (values[KEY_ZEROS])
	{
		Zeros zeros = choose("zeros policy", zeros_names, values[KEY_ZEROS]);

		options->skip_zeros = zeros == ZEROS_SKIP;
		options->zeros_restart = zeros == ZEROS_RESTART;
	}
	if (values[KEY_MIXED])
		options->mixed = choose("mixed policy", mixed_names, values[KEY_MIXED]);
	return values[KEY_MAX_BIRTH];
}

void
options_apply(CrOptions *options, const char *text)
{
	if (apply_common(options, text) != NULL)
		ereport(
			ERROR,
			(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			 errmsg("option max_birth cannot be used here"),
			 errdetail(
				 "A group's first row need not be a series' first sample."),
			 errhint("Use it with counter_rate.rates or counter_buckets.")));
}

void
options_apply_to_grid(CrGridSpec *spec, const char *text)
{
	const char *max_birth = apply_common(&spec->options, text);

	if (max_birth != NULL)
		spec->max_birth = read_max_birth(max_birth);
}

const char *
options_for_aggregate(const char *text)
{
	CrOptions options = {0};

	/* It may be asked for every row, and seldom has anything to do. */
	if (!strcasestr(text, key_names[KEY_MAX_BIRTH]))
		return text;
	apply_common(&options, text);
	return options_to_text(&options);
}

char *
options_to_text(const CrOptions *options)
{
	StringInfoData text;

	initStringInfo(&text);
	appendStringInfo(&text, "reset=%s", reset_names[options->reset]);
	if (options->reset == CR_RESET_WRAP && options->max_value == PG_UINT64_MAX)
		appendStringInfoString(&text, ", modulus=18446744073709551616");
	else if (options->reset == CR_RESET_WRAP)
		appendStringInfo(&text, ", modulus=" UINT64_FORMAT,
						 (uint64) options->max_value + 1);
	if (options->tolerance > 0)
		appendStringInfo(&text, ", tolerance=%s%s",
						 double_to_shortest_decimal(options->tolerance),
						 options->tolerance_is_percent ? "%" : "");
	if (options->max_rate > 0)
		appendStringInfo(&text, ", max_rate=%s",
						 double_to_shortest_decimal(options->max_rate));
	if (options->max_gap % USECS_PER_SEC != 0)
		appendStringInfo(&text, ", max_gap=" UINT64_FORMAT " us",
						 (uint64) options->max_gap);
	else if (options->max_gap > 0)
		appendStringInfo(&text, ", max_gap=" UINT64_FORMAT " s",
						 (uint64) options->max_gap / USECS_PER_SEC);
	if (options->skip_zeros)
		appendStringInfoString(&text, ", zeros=skip");
	if (options->zeros_restart)
		appendStringInfoString(&text, ", zeros=restart");
	if (options->mixed != CR_MIXED_ERROR)
		appendStringInfo(&text, ", mixed=%s", mixed_names[options->mixed]);
	return text.data;
}

int64
length_from_interval(const char *name, const Interval *interval)
{
	int64 length = fixed_length(interval);

	if (length <= 0)
		invalid_value(
			name,
			DatumGetCString(
				DirectFunctionCall1(interval_out, PointerGetDatum(interval))),
			"Give a positive interval without months or years, such as '1 second' or '30 days'.");
	return length;
}

bool
text_is_per(const char *text)
{
	return !strchr(text, '=') && *trim(text) != '\0';
}

void
options_or_per_apply(CrOptions *options, int64 *per, const char *text)
{
	if (!text_is_per(text))
		options_apply(options, text);
	else
		*per = per_from_interval(DatumGetIntervalP(read_as(
			interval_in, "per or options", text,
			"Give an interval such as '1 minute', or options such as 'reset=skip'. The keys are: reset, modulus, tolerance, max_rate, max_gap, zeros, mixed.")));
}

CrMethod
method_from_text(const char *text)
{
	return choose("method", method_names, trim(text));
}
