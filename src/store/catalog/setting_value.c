/*
 * setting_value.c
 *	  Reading one setting's value, in any of its spellings.
 */
#include "postgres.h"

#include <math.h>

#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/timestamp.h"

#include "glue/calendar.h"
#include "glue/text.h"
#include "store/catalog/setting_value.h"

#define MAX_YEARS 1000

int
setting_find_word(const char *word, const char *const *words)
{
	for (int i = 0; words[i] != NULL; i++)
		if (pg_strcasecmp(word, words[i]) == 0)
			return i;
	return -1;
}

char *
setting_join_words(const char *const *words)
{
	StringInfoData list;

	initStringInfo(&list);
	for (int i = 0; words[i] != NULL; i++)
		appendStringInfo(&list, "%s%s", i > 0 ? ", " : "", words[i]);
	return list.data;
}

char *
setting_text(JsonbValue *value)
{
	if (value->type == jbvString)
		return text_trimmed(value->val.string.val, value->val.string.len);
	return JsonbToCString(NULL, &JsonbValueToJsonb(value)->root, 0);
}

void
setting_refuse(const Given *given, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("invalid value for setting \"%s\": \"%s\"", given->key,
				   setting_text(given->value)),
			errhint("%s", hint));
}

bool
setting_bool(const Given *given)
{
	bool result = false;

	if (!parse_bool(setting_text(given->value), &result))
		setting_refuse(given, "Valid values are: true, false.");
	return result;
}

int
setting_choice(const Given *given, const char *const *choices)
{
	int choice = setting_find_word(setting_text(given->value), choices);

	if (choice < 0)
		setting_refuse(given, psprintf("Valid values are: %s.",
									   setting_join_words(choices)));
	return choice;
}

int64
setting_count(const Given *given, double max)
{
	double count;

	if (!parse_real(setting_text(given->value), &count, 0, NULL) || count < 1 ||
		count > max || count != rint(count))
		setting_refuse(given,
					   psprintf("Give a whole number from 1 to %.0f.", max));
	return (int64) count;
}

double
setting_ratio(const Given *given)
{
	double ratio;

	if (!parse_real(setting_text(given->value), &ratio, 0, NULL) ||
		ratio <= 0 || ratio > 1000)
		setting_refuse(given,
					   "Give a number above 0 and up to 1000, such as 0.2.");
	return ratio;
}

void
setting_error_context(void *key)
{
	errcontext("setting \"%s\"", (const char *) key);
}

/* Whether a number has the unit "M", other than in ISO 8601's P3M. */
static bool
has_capital_m(const char *text)
{
	if (text[0] == 'P')
		return false;
	for (const char *m = text; (m = strchr(m, 'M')) != NULL; m++)
		if (m > text && !isalpha((unsigned char) m[-1]) &&
			!isalpha((unsigned char) m[1]))
			return true;
	return false;
}

Interval *
setting_interval(const Given *given, bool zero_ok)
{
	ErrorContextCallback context = {error_context_stack, setting_error_context,
									(void *) given->key};
	char *text = setting_text(given->value);
	Interval *span;
	double number;

	/* PostgreSQL would take seconds, and a retention of 30 is meant as days. */
	if (parse_real(text, &number, 0, NULL) && number != 0)
		setting_refuse(given,
					   "Give an interval with its unit, such as \"50 ms\" or "
					   "\"30 days\".");

	/* It would take minutes, and a retention of 3M is meant as months. */
	if (has_capital_m(text))
		setting_refuse(given, "Write \"months\" or \"minutes\" for M.");

	error_context_stack = &context;
	span = DatumGetIntervalP(
		DirectFunctionCall3(interval_in, CStringGetDatum(text),
							ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));
	error_context_stack = context.previous;

	if (span->month < 0 || span->day < 0 || span->time < 0 ||
		(interval_usecs(span) == 0 && !zero_ok) ||
		interval_usecs(span) > MAX_YEARS * DAYS_PER_YEAR * USECS_PER_DAY)
		setting_refuse(given,
					   psprintf("Give a positive interval of at most %d years.",
								MAX_YEARS));
	return span;
}

int64
setting_duration(const Given *given, bool zero_ok)
{
	return (int64) interval_usecs(setting_interval(given, zero_ok));
}

bool
setting_is_none(const Given *given)
{
	return pg_strcasecmp(setting_text(given->value), "none") == 0;
}

bool
setting_is_object(const JsonbValue *value)
{
	return value->type == jbvBinary &&
		   JsonContainerIsObject(value->val.binary.data);
}

List *
setting_pairs(JsonbContainer *object)
{
	JsonbIterator *iterator = JsonbIteratorInit(object);
	JsonbIteratorToken token;
	JsonbValue key;
	List *pairs = NIL;

	while ((token = JsonbIteratorNext(&iterator, &key, true)) != WJB_DONE)
	{
		Given *pair;

		if (token != WJB_KEY)
			continue;
		pair = palloc(sizeof(Given));
		pair->key = setting_text(&key);
		pair->value = palloc(sizeof(JsonbValue));
		JsonbIteratorNext(&iterator, pair->value, true);
		pairs = lappend(pairs, pair);
	}
	return pairs;
}
