/*
 * regex.c
 *	  Regular expressions as Prometheus reads them, run by PostgreSQL's engine.
 *
 * The engine is given Unicode code points, whatever the database's encoding,
 * since that is what ranges and escapes mean in RE2.
 */
#include "postgres.h"

#include "catalog/pg_collation_d.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "regex/regex.h"

#include "query/regex.h"
#include "query/regex_syntax.h"

struct Regex
{
	regex_t compiled;
	Translation translation;
	MemoryContextCallback on_reset;
};

/* End them with a 0, and set their number. */
static pg_wchar *
code_points(Slice text, int *count)
{
	Slice utf8 = series_key_to_utf8(text);
	pg_wchar *points = palloc((utf8.size + (size_t) 1) * sizeof(pg_wchar));

	*count =
		pg_encoding_mb2wchar_with_len(PG_UTF8, utf8.data, points, utf8.size);
	if (utf8.data != text.data)
		pfree((void *) utf8.data);
	return points;
}

static void
report_failure(const Regex *regex, int code)
{
	char reason[100];

	/* Before PostgreSQL 16, this is how the engine notices a cancel. */
	CHECK_FOR_INTERRUPTS();
	pg_regerror(code, &regex->compiled, reason, sizeof(reason));
	ereport(ERROR, (errcode(ERRCODE_INVALID_REGULAR_EXPRESSION),
					errmsg("invalid regular expression: %s", reason)));
}

static void
free_compiled(void *compiled)
{
	pg_regfree(compiled);
}

Regex *
regex_compile(const char *pattern)
{
	Regex *regex = palloc0(sizeof(Regex));
	int count;
	pg_wchar *points = code_points(slice_of(pattern), &count);
	const char *translated;
	int code;

	regex->translation = regex_translate(points);
	translated = regex->translation.pattern;
	points = code_points(slice_of(translated), &count);
	code = pg_regcomp(&regex->compiled, points, count, REG_ADVANCED | REG_NOSUB,
					  C_COLLATION_OID);
	if (code != REG_OKAY)
		report_failure(regex, code);
	regex->on_reset = (MemoryContextCallback){free_compiled, &regex->compiled};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &regex->on_reset);
	return regex;
}

bool
regex_matches(Regex *regex, Slice value)
{
	int count;
	pg_wchar *points = code_points(value, &count);
	int code = pg_regexec(&regex->compiled, points, count, 0, NULL, 0, NULL, 0);

	if (code != REG_OKAY && code != REG_NOMATCH)
		report_failure(regex, code);
	pfree(points);
	return code == REG_OKAY;
}

const char *
regex_for_sql(const Regex *regex)
{
	return regex->translation.is_ascii && GetDatabaseEncoding() != PG_SQL_ASCII
			   ? regex->translation.pattern
			   : NULL;
}

List *
regex_literals(const char *pattern)
{
	const char *end = pattern + strlen(pattern);
	List *values = NIL;
	StringInfoData value;

	if (end - pattern >= 2 && pattern[0] == '(' && end[-1] == ')')
	{
		pattern++;
		end--;
	}
	initStringInfo(&value);
	for (const char *at = pattern; at <= end; at++)
	{
		if (at == end || *at == '|')
		{
			values = lappend(values, pstrdup(value.data));
			resetStringInfo(&value);
		}
		else if (*at == '\\' && at + 1 < end && regex_escapes_itself(at[1]))
			appendStringInfoChar(&value, *++at);
		else if (strchr("\\.+*?()[]{}^$", *at) == NULL)
			appendStringInfoChar(&value, *at);
		else
			return NIL;
	}
	return values;
}
