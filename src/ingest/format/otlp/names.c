/*
 * names.c
 *	  The Prometheus names of OpenTelemetry's metrics, units and attributes.
 *
 * A metric's name is a list of words, which are runs of letters, digits and
 * colons, joined by single underscores.
 */
#include "postgres.h"

#include "ingest/format/otlp/names.h"

typedef struct UnitWord
{
	const char *symbol;
	const char *word;
} UnitWord;

static const UnitWord units[] = {{"%", "percent"},
								 {"1", ""},
								 {"A", "amperes"},
								 {"By", "bytes"},
								 {"Cel", "celsius"},
								 {"GBy", "gigabytes"},
								 {"GiBy", "gibibytes"},
								 {"Hz", "hertz"},
								 {"J", "joules"},
								 {"KBy", "kilobytes"},
								 {"KiBy", "kibibytes"},
								 {"MBy", "megabytes"},
								 {"MiBy", "mebibytes"},
								 {"TBy", "terabytes"},
								 {"TiBy", "tibibytes"},
								 {"V", "volts"},
								 {"W", "watts"},
								 {"d", "days"},
								 {"g", "grams"},
								 {"h", "hours"},
								 {"m", "meters"},
								 {"min", "minutes"},
								 {"ms", "milliseconds"},
								 {"ns", "nanoseconds"},
								 {"s", "seconds"},
								 {"us", "microseconds"},
								 {NULL, NULL}};

/* What follows a slash. */
static const UnitWord divisors[] = {
	{"d", "day"},	 {"h", "hour"}, {"m", "minute"}, {"mo", "month"},
	{"s", "second"}, {"w", "week"}, {"y", "year"},	 {NULL, NULL}};

static bool
is_alphanumeric(char c)
{
	return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/* Take the first word off a text.  Return false if it has none. */
static bool
take_word(Slice *text, Slice *word)
{
	const char *p = text->data;
	const char *end = slice_end(*text);
	const char *start;

	while (p < end && !is_alphanumeric(*p) && *p != ':')
		p++;
	start = p;
	while (p < end && (is_alphanumeric(*p) || *p == ':'))
		p++;
	*word = slice_between(start, p);
	*text = slice_between(p, end);
	return word->size > 0;
}

static bool
has_word(Slice text, Slice wanted)
{
	Slice word;

	while (take_word(&text, &word))
		if (slice_is(word, wanted))
			return true;
	return false;
}

static void
append_words(StringInfo out, Slice text, Slice but)
{
	Slice word;

	while (take_word(&text, &word))
	{
		if (slice_is(word, but))
			continue;
		if (out->len > 0)
			appendStringInfoChar(out, '_');
		appendBinaryStringInfo(out, word.data, word.size);
	}
}

/* A note in braces, such as {request}, is no unit. */
static Slice
spell_out(const UnitWord *table, Slice symbol)
{
	symbol = slice_trim(symbol);
	if (memchr(symbol.data, '{', symbol.size) ||
		memchr(symbol.data, '}', symbol.size))
		return LITERAL("");
	for (; table->symbol; table++)
		if (slice_is(symbol, slice_of(table->symbol)))
			return slice_of(table->word);
	return symbol;
}

/* Append a unit's words, but not its first part if "name" has that already. */
static void
append_unit(StringInfo out, Slice unit, Slice name, Slice but)
{
	const char *end = slice_end(unit);
	const char *slash = memchr(unit.data, '/', unit.size);
	Slice dividend =
		spell_out(units, slice_between(unit.data, slash ? slash : end));
	Slice divisor =
		spell_out(divisors, slice_between(slash ? slash + 1 : end, end));
	Slice rest = divisor;
	Slice word;

	if (!has_word(name, dividend))
		append_words(out, dividend, but);
	if (take_word(&rest, &word))
	{
		append_words(out, LITERAL("per"), but);
		append_words(out, divisor, but);
	}
}

void
otlp_unit_name(StringInfo out, Slice unit)
{
	resetStringInfo(out);
	append_unit(out, unit, LITERAL(""), LITERAL(""));
}

void
otlp_metric_name(StringInfo out, Slice name, Slice unit, bool counter,
				 bool gauge)
{
	Slice suffix = LITERAL("");
	Slice rest = name;
	Slice word;

	resetStringInfo(out);
	if (!take_word(&rest, &word))
		return;
	if (counter)
		suffix = LITERAL("total");
	else if (gauge && slice_is(unit, LITERAL("1")))
		suffix = LITERAL("ratio");

	append_words(out, name, suffix);
	append_unit(out, unit, name, suffix);
	append_words(out, suffix, LITERAL(""));
	if (is_digit(out->data[0]))
	{
		appendStringInfoChar(out, '_');
		memmove(out->data + 1, out->data, out->len - 1);
		out->data[0] = '_';
	}
}

Slice
otlp_label_name(MemoryContext memory, Slice key)
{
	Slice prefix = LITERAL("key_");
	char *start = (char *) MemoryContextAlloc(memory, prefix.size + key.size) +
				  prefix.size;
	char *out = start;
	bool named = false;

	for (const char *p = key.data; p < slice_end(key); p++)
	{
		named |= is_alphanumeric(*p);
		if (is_alphanumeric(*p))
			*out++ = *p;
		else if ((*p & 0xC0) != 0x80) /* one for each character */
			*out++ = '_';
	}
	if (!named)
		return LITERAL("");

	if (start[0] == '_' && start[1] != '_')
		prefix.size--;
	else if (!is_digit(start[0]))
		prefix.size = 0;
	return slice_between(memcpy(start - prefix.size, prefix.data, prefix.size),
						 out);
}
