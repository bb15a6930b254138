/*
 * regex_syntax.c
 *	  Translating a regular expression from RE2's syntax to PostgreSQL's.
 *
 * The two look alike and differ in many places: \b is a backspace here, \d and
 * letter case follow the locale, and a flag can only come first.  So nothing
 * is passed through.  The pattern is parsed, and written again as groups,
 * repetitions, anchors and sets of numbered characters.  Only whether it
 * matches is of interest, so greed and captures are dropped.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "nodes/pg_list.h"

#include "query/regex_syntax.h"

#define MAX_ASCII 0x7F
#define MAX_CODE_POINT 0x10FFFF
#define MAX_REPEATS 255 /* the engine's */

/* Besides ASCII, these two fold to an ASCII letter. */
#define LONG_S 0x17F
#define KELVIN_SIGN 0x212A

#define WORD "[0-9A-Za-z_]"
#define WORD_EDGE "(?<=" WORD ")(?!" WORD ")|(?<!" WORD ")(?=" WORD ")"
#define NO_WORD_EDGE "(?<=" WORD ")(?=" WORD ")|(?<!" WORD ")(?!" WORD ")"

typedef enum Flag
{
	FLAG_FOLD = 1,		  /* i */
	FLAG_LINES = 2,		  /* m */
	FLAG_DOT_NEWLINE = 4, /* s */
	FLAG_LAZY = 8		  /* U */
} Flag;

typedef struct Parser
{
	const pg_wchar *at;
	int flags;
	StringInfoData out;
	bool is_ascii;
} Parser;

/* A set of characters is a List of these, in any order. */
typedef struct Range
{
	pg_wchar first;
	pg_wchar last;
} Range;

/* Each pair of characters is a range.  NUL, which no text has, is left out. */
static const struct
{
	const char *name;
	const char *ranges;
} named_sets[] = {
	{"d", "09"},
	{"s", "\t\n\f\r  "},
	{"w", "09AZaz__"},
	{"alnum:]", "09AZaz"},
	{"alpha:]", "AZaz"},
	{"ascii:]", "\x01\x7f"},
	{"blank:]", "\t\t  "},
	{"cntrl:]", "\x01\x1f\x7f\x7f"},
	{"digit:]", "09"},
	{"graph:]", "!~"},
	{"lower:]", "az"},
	{"print:]", " ~"},
	{"punct:]", "!/:@[`{~"},
	{"space:]", "\t\r  "},
	{"upper:]", "AZ"},
	{"word:]", "09AZaz__"},
	{"xdigit:]", "09AFaf"},
};

static void parse_alternatives(Parser *parser);

static void __attribute__((noreturn)) refuse(const char *reason)
{
	ereport(ERROR, (errcode(ERRCODE_INVALID_REGULAR_EXPRESSION),
					errmsg("invalid regular expression: %s", reason)));
}

static bool
is_one_of(pg_wchar c, const char *characters)
{
	return c != 0 && c <= MAX_ASCII && strchr(characters, (int) c) != NULL;
}

static bool
is_between(pg_wchar c, pg_wchar first, pg_wchar last)
{
	return c >= first && c <= last;
}

static bool
is_alphanumeric(pg_wchar c)
{
	return is_between(c, '0', '9') || is_between(c | 0x20, 'a', 'z');
}

bool
regex_escapes_itself(pg_wchar c)
{
	return is_between(c, 1, MAX_ASCII) && !is_alphanumeric(c);
}

/* Pass over this text if it comes next. */
static bool
take(Parser *parser, const char *text)
{
	int length = 0;

	for (; text[length] != '\0'; length++)
		if (parser->at[length] != (pg_wchar) text[length])
			return false;
	parser->at += length;
	return true;
}

static List *
add_range(List *set, pg_wchar first, pg_wchar last)
{
	Range *range = palloc(sizeof(Range));

	*range = (Range){first, last};
	return lappend(set, range);
}

/* Add a range as the pattern wrote it, and its other case under (?i). */
static List *
add_written(Parser *parser, List *set, pg_wchar first, pg_wchar last)
{
	set = add_range(set, first, last);
	parser->is_ascii &= last <= MAX_ASCII;
	if (!(parser->flags & FLAG_FOLD))
		return set;
	if (last > MAX_ASCII)
		refuse("(?i) is supported only for ASCII characters");
	for (pg_wchar lower = 'a'; lower <= 'z'; lower++)
	{
		pg_wchar upper = lower - 'a' + 'A';
		pg_wchar third = lower == 'k' ? KELVIN_SIGN : LONG_S;

		if (!is_between(lower, first, last) && !is_between(upper, first, last))
			continue;
		set = add_range(add_range(set, lower, lower), upper, upper);
		if (lower == 'k' || lower == 's')
		{
			set = add_range(set, third, third);
			parser->is_ascii = false;
		}
	}
	return set;
}

static int
compare_ranges(const ListCell *a, const ListCell *b)
{
	return (int) ((Range *) lfirst(a))->first -
		   (int) ((Range *) lfirst(b))->first;
}

/* The result's ranges are in order, and apart. */
static List *
complement(List *set)
{
	List *others = NIL;
	pg_wchar next = 0;
	ListCell *cell;

	list_sort(set, compare_ranges);
	foreach (cell, set)
	{
		const Range *range = lfirst(cell);

		if (range->first > next)
			others = add_range(others, next, range->first - 1);
		next = Max(next, range->last + 1);
	}
	return next > MAX_CODE_POINT ? others
								 : add_range(others, next, MAX_CODE_POINT);
}

static void
write_character(Parser *parser, pg_wchar c)
{
	if (is_alphanumeric(c))
		appendStringInfoChar(&parser->out, (char) c);
	else
		appendStringInfo(&parser->out, "\\U%08x", c);
}

/* A set that runs to the last character is written by what it lacks. */
static void
write_set(Parser *parser, List *set)
{
	List *others = complement(set);
	bool negated =
		others == NIL || ((Range *) llast(others))->last != MAX_CODE_POINT;
	List *ranges = negated ? others : complement(others);
	ListCell *cell;

	if (ranges == NIL)
	{
		appendStringInfoString(&parser->out, negated ? "." : "(?:(?!.).)");
		return;
	}
	appendStringInfoString(&parser->out, negated ? "[^" : "[");
	foreach (cell, ranges)
	{
		const Range *range = lfirst(cell);

		write_character(parser, range->first);
		if (range->last == range->first)
			continue;
		appendStringInfoChar(&parser->out, '-');
		write_character(parser, range->last);
	}
	appendStringInfoChar(&parser->out, ']');
}

static void
write_literal(Parser *parser, pg_wchar c)
{
	write_set(parser, add_written(parser, NIL, c, c));
}

static List *
add_named(Parser *parser, List *set, const char *ranges, bool negated)
{
	List *named = NIL;

	for (; *ranges != '\0'; ranges += 2)
		named = add_written(parser, named, ranges[0], ranges[1]);
	return list_concat(set, negated ? complement(named) : named);
}

/* Add \d, \s, \w or one of their opposites to a set, if one comes next. */
static bool
take_perl_set(Parser *parser, List **set)
{
	pg_wchar letter = parser->at[0] == '\\' ? parser->at[1] : 0;

	if (is_one_of(letter, "pP"))
		refuse("Unicode classes such as \\pL are not supported");
	if (!is_one_of(letter, "dswDSW"))
		return false;
	for (size_t i = 0; i < lengthof(named_sets); i++)
		if (strcmp(named_sets[i].name, (char[]){(char) (letter | 0x20), 0}) ==
			0)
			*set = add_named(parser, *set, named_sets[i].ranges, letter < 'a');
	parser->at += 2;
	return true;
}

/* Likewise for [:alpha:] and the like.  Without ":]" it is only a bracket. */
static bool
take_posix_set(Parser *parser, List **set)
{
	const pg_wchar *end = parser->at + 2;
	bool negated;

	if (parser->at[0] != '[' || parser->at[1] != ':')
		return false;
	CHECK_FOR_INTERRUPTS();
	while (end[0] != 0 && (end[0] != ':' || end[1] != ']'))
		end++;
	if (end[0] == 0)
		return false;
	parser->at += 2;
	negated = take(parser, "^");
	for (size_t i = 0; i < lengthof(named_sets); i++)
		if (named_sets[i].name[1] != '\0' && take(parser, named_sets[i].name))
		{
			*set = add_named(parser, *set, named_sets[i].ranges, negated);
			return true;
		}
	refuse("unknown class of characters between [: and :]");
}

static int
digit_value(pg_wchar c)
{
	if (is_between(c, '0', '9'))
		return (int) c - '0';
	return is_between(c | 0x20, 'a', 'f') ? (int) (c | 0x20) - 'a' + 10 : 16;
}

/* Read up to "most" digits, and return how many.  Large numbers are capped. */
static int
take_digits(Parser *parser, int base, int most, pg_wchar *number)
{
	int count = 0;

	for (*number = 0; count < most && digit_value(*parser->at) < base; count++)
	{
		*number = *number * base + digit_value(*parser->at++);
		*number = Min(*number, MAX_CODE_POINT + 1);
	}
	return count;
}

/* A character, as itself or escaped. */
static pg_wchar
parse_character(Parser *parser)
{
	static const char letters[] = "afnrtv";
	pg_wchar c;

	if (!take(parser, "\\"))
		return *parser->at++;
	c = *parser->at;
	if (regex_escapes_itself(c))
		return *parser->at++;
	if (is_one_of(c, letters))
		return "\a\f\n\r\t\v"[strchr(letters, (int) *parser->at++) - letters];
	if (c == '0' || (digit_value(c) < 8 && digit_value(parser->at[1]) < 8))
		take_digits(parser, 8, 3, &c);
	else if (take(parser, "x{"))
	{
		if (take_digits(parser, 16, PG_INT32_MAX, &c) == 0 ||
			c > MAX_CODE_POINT || !take(parser, "}"))
			refuse("\\x{...} needs a code point in hexadecimal digits");
	}
	else if (!take(parser, "x") || take_digits(parser, 16, 2, &c) != 2)
		refuse(digit_value(c) < 10 ? "RE2 has no back references"
								   : "unknown escape after a backslash");
	return c;
}

static void
parse_brackets(Parser *parser)
{
	bool negated = take(parser, "^");
	List *set = NIL;

	do
	{
		pg_wchar first;
		pg_wchar last;

		if (*parser->at == 0)
			refuse("a [ has no closing ]");
		if (take_posix_set(parser, &set) || take_perl_set(parser, &set))
			continue;
		first = last = parse_character(parser);
		if (parser->at[0] == '-' && parser->at[1] != ']' && parser->at[1] != 0)
		{
			parser->at++;
			last = parse_character(parser);
		}
		if (last < first)
			refuse("a range of characters runs backward");
		set = add_written(parser, set, first, last);
	} while (!take(parser, "]"));
	write_set(parser, negated ? complement(set) : set);
}

static void
parse_group_name(Parser *parser)
{
	const pg_wchar *start = parser->at;

	while (is_alphanumeric(*parser->at) || *parser->at == '_')
		parser->at++;
	if (parser->at == start || !take(parser, ">"))
		refuse(is_one_of(*start, "=!") ? "RE2 has no lookahead or lookbehind"
									   : "a group's name is not a word");
}

static int
take_flags(Parser *parser)
{
	static const char letters[] = "imsU";
	int flags = 0;

	while (is_one_of(*parser->at, letters))
		flags |= 1 << (strchr(letters, (int) *parser->at++) - letters);
	return flags;
}

/* Return false if it only sets flags, for the rest of the enclosing group. */
static bool
parse_group(Parser *parser)
{
	int outer_flags = parser->flags;

	if (take(parser, "?P<") || take(parser, "?<"))
		parse_group_name(parser);
	else if (take(parser, "?"))
	{
		int cleared = 0;

		parser->flags |= take_flags(parser);
		if (take(parser, "-") && (cleared = take_flags(parser)) == 0)
			refuse("no flag follows the minus sign");
		parser->flags &= ~cleared;
		if (take(parser, ")"))
			return false;
		if (!take(parser, ":"))
			refuse(is_one_of(*parser->at, "=!")
					   ? "RE2 has no lookahead or lookbehind"
					   : "unknown flag after (?");
	}
	parse_alternatives(parser);
	if (!take(parser, ")"))
		refuse("a ( has no closing )");
	parser->flags = outer_flags;
	return true;
}

/* A count has no leading zero. */
static bool
take_count(Parser *parser, pg_wchar *count)
{
	return !(parser->at[0] == '0' && digit_value(parser->at[1]) < 10) &&
		   take_digits(parser, 10, PG_INT32_MAX, count) > 0;
}

/* The repetition that comes next, or NULL.  Any other brace is a literal. */
static char *
take_repetition(Parser *parser)
{
	const pg_wchar *start = parser->at;
	pg_wchar least;
	pg_wchar most;
	bool unbounded;

	if (is_one_of(*start, "*+?"))
		return psprintf("%c", (char) *parser->at++);
	if (take(parser, "{") && take_count(parser, &least))
	{
		most = least;
		unbounded = take(parser, ",}");
		if (unbounded || ((!take(parser, ",") || take_count(parser, &most)) &&
						  take(parser, "}")))
		{
			if (most < least)
				refuse("a repetition's maximum is below its minimum");
			if (most > MAX_REPEATS)
				refuse("counts above " CppAsString2(
					MAX_REPEATS) " are not supported");
			return unbounded ? psprintf("{%u,}", least)
							 : psprintf("{%u,%u}", least, most);
		}
	}
	parser->at = start;
	return NULL;
}

static const char *
take_anchor(Parser *parser)
{
	bool lines = (parser->flags & FLAG_LINES) != 0;

	if (take(parser, "^"))
		return lines ? "(?<![^\\n])" : "^";
	if (take(parser, "$"))
		return lines ? "(?![^\\n])" : "$";
	if (take(parser, "\\A"))
		return "^";
	if (take(parser, "\\z"))
		return "$";
	if (take(parser, "\\b"))
		return WORD_EDGE;
	return take(parser, "\\B") ? NO_WORD_EDGE : NULL;
}

/* Return whether it has written something that can be repeated. */
static bool
parse_item(Parser *parser)
{
	const char *anchor = take_anchor(parser);
	int length = parser->out.len;
	List *set = NIL;

	if (anchor != NULL)
		appendStringInfo(&parser->out, "(?:%s)", anchor);
	else if (take(parser, "("))
		return parse_group(parser);
	else if (take(parser, "["))
		parse_brackets(parser);
	else if (take(parser, "."))
		appendStringInfoString(
			&parser->out, parser->flags & FLAG_DOT_NEWLINE ? "." : "[^\\n]");
	else if (take(parser, "\\Q"))
		while (*parser->at != 0 && !take(parser, "\\E"))
			write_literal(parser, *parser->at++);
	else if (take_perl_set(parser, &set))
		write_set(parser, set);
	else
		write_literal(parser, parse_character(parser));
	return parser->out.len > length;
}

/* Write all up to the next unmatched ")" as one group. */
static void
parse_alternatives(Parser *parser)
{
	bool repeatable = false;

	check_stack_depth();
	appendStringInfoString(&parser->out, "(?:");
	while (*parser->at != 0 && *parser->at != ')')
	{
		char *repetition = take_repetition(parser);

		CHECK_FOR_INTERRUPTS();
		if (repetition != NULL)
		{
			if (!repeatable)
				refuse("a repetition follows nothing that can be repeated");
			appendStringInfoString(&parser->out, repetition);
			take(parser, "?");
			repeatable = false;
		}
		else if (take(parser, "|"))
		{
			appendStringInfoChar(&parser->out, '|');
			repeatable = false;
		}
		else
			repeatable = parse_item(parser);
	}
	appendStringInfoChar(&parser->out, ')');
}

Translation
regex_translate(const pg_wchar *pattern)
{
	Parser parser = {pattern, FLAG_DOT_NEWLINE, .is_ascii = true};

	initStringInfo(&parser.out);
	appendStringInfoChar(&parser.out, '^');
	parse_alternatives(&parser);
	if (*parser.at != 0)
		refuse("a ) has no opening (");
	appendStringInfoChar(&parser.out, '$');
	return (Translation){parser.out.data, parser.is_ascii};
}
