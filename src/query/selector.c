/*
 * selector.c
 *	  Reading a PromQL selector, such as requests{code=~"5..", host!="a"}.
 *
 * Names that PromQL has only in quotes may also go without them, if they differ
 * by dots, hyphens, slashes or letters beyond ASCII, as other formats' do.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "query/selector.h"

typedef struct Parser
{
	const char *text;
	const char *at;
	const char *place; /* that an error is about */
	List *matchers;
} Parser;

/* This also gives a place to the errors of regular expressions. */
static void
point_at_place(void *arg)
{
	const Parser *parser = arg;

	if (geterrcode() == ERRCODE_QUERY_CANCELED)
		return;
	internalerrquery(parser->text);
	internalerrposition(
		pg_mbstrlen_with_len(parser->text, parser->place - parser->text) + 1);
}

static void __attribute__((noreturn))
refuse(const char *reason, const char *hint)
{
	ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("invalid selector: %s", reason),
					hint ? errhint("%s", hint) : 0));
}

/* Move to the next token, past spaces and comments. */
static void
skip_space(Parser *parser)
{
	for (;;)
	{
		parser->at += strspn(parser->at, " \t\r\n");
		if (*parser->at != '#')
			break;
		parser->at += strcspn(parser->at, "\r\n");
	}
	parser->place = parser->at;
}

static bool
take(Parser *parser, const char *token)
{
	skip_space(parser);
	if (strncmp(parser->at, token, strlen(token)) != 0)
		return false;
	parser->at += strlen(token);
	return true;
}

static char *
take_name(Parser *parser)
{
	skip_space(parser);
	while (IS_HIGHBIT_SET(*parser->at) || isalnum((uint8) *parser->at) ||
		   (*parser->at != '\0' && strchr("_:.-/", *parser->at)))
		parser->at++;
	return parser->at > parser->place
			   ? pnstrdup(parser->place, parser->at - parser->place)
			   : NULL;
}

static uint32
parse_digits(Parser *parser, int base, size_t count)
{
	const char *digits = base == 8 ? "01234567" : "0123456789abcdefABCDEF";
	char *number = pnstrdup(parser->at, count);

	if (strspn(number, digits) < count)
		refuse(
			"unknown escape in a string",
			"Double the backslash, as in \"\\\\d\", or put the string between backticks.");
	parser->at += count;
	return strtoul(number, NULL, base);
}

/* Escapes are Go's.  Those of bytes give bytes of the database's encoding. */
static void
parse_escape(Parser *parser, char quote, StringInfo string)
{
	static const char letters[] = "abfnrtv\\";
	char letter = *++parser->at;
	const char *simple = letter ? strchr(letters, letter) : NULL;
	bool is_unicode = letter == 'u' || letter == 'U';
	unsigned char converted[MAX_UNICODE_EQUIVALENT_STRING + 1] = {0};
	uint32 code;

	parser->at += simple || letter == quote || letter == 'x' || is_unicode;
	if (simple)
		code = (uint8) "\a\b\f\n\r\t\v\\"[simple - letters];
	else if (letter == quote)
		code = (uint8) quote;
	else if (is_unicode)
		code = parse_digits(parser, 16, letter == 'u' ? 4 : 8);
	else
		code = letter == 'x' ? parse_digits(parser, 16, 2)
							 : parse_digits(parser, 8, 3);

	if (!is_valid_unicode_codepoint(code) || (!is_unicode && code > 0xFF) ||
		is_utf16_surrogate_first(code) || is_utf16_surrogate_second(code))
		refuse("an escape stands for no character that text can hold", NULL);
	if (is_unicode)
		pg_unicode_to_server(code, converted);
	else
		converted[0] = code;
	appendStringInfoString(string, (char *) converted);
}

static char *
take_string(Parser *parser)
{
	const char *start;
	StringInfoData string;

	skip_space(parser);
	start = parser->at;
	if (*start != '"' && *start != '\'' && *start != '`')
		return NULL;
	initStringInfo(&string);
	for (parser->at++; *parser->at != *start;)
	{
		if (*parser->at == '\0' || (*parser->at == '\n' && *start != '`'))
			refuse("a string has no closing quote", NULL);
		if (*parser->at == '\\' && *start != '`')
		{
			parser->place = parser->at;
			parse_escape(parser, *start, &string);
			parser->place = start;
		}
		else
			appendStringInfoChar(&string, *parser->at++);
	}
	parser->at++;
	pg_verifymbstr(string.data, string.len, false);
	return string.data;
}

static bool
take_operator(Parser *parser, MatchKind *kind)
{
	static const char *const operators[] = {[MATCH_EQUAL] = "=",
											[MATCH_NOT_EQUAL] = "!=",
											[MATCH_REGEX] = "=~",
											[MATCH_NOT_REGEX] = "!~"};

	/* Backward, as "=" is also the start of "=~". */
	for (int i = MATCH_NOT_REGEX; i >= MATCH_EQUAL; i--)
		if (take(parser, operators[i]))
		{
			*kind = i;
			return true;
		}
	return false;
}

/* A string alone is the metric's name. */
static Matcher *
parse_matcher(Parser *parser)
{
	char *quoted = take_string(parser);
	char *name = quoted ? quoted : take_name(parser);
	MatchKind kind;
	char *value;

	if (name == NULL)
		refuse("expected a label's name or }", NULL);
	if (!take_operator(parser, &kind))
	{
		if (quoted == NULL)
			refuse("expected =, !=, =~ or !~", NULL);
		return matcher_create(METRIC_LABEL, MATCH_EQUAL, quoted);
	}
	value = take_string(parser);
	if (value == NULL)
		refuse("expected a value in quotes", NULL);
	return matcher_create(name, kind, value);
}

static void
parse_matchers(Parser *parser, bool has_name)
{
	while (!take(parser, "}"))
	{
		const char *start = parser->at;
		Matcher *matcher = parse_matcher(parser);

		CHECK_FOR_INTERRUPTS();
		parser->place = start;
		if (has_name && matcher->label == NULL)
			refuse("the metric is named twice", NULL);
		parser->matchers = lappend(parser->matchers, matcher);
		if (!take(parser, ",") && *parser->at != '}')
			refuse("expected a comma or }", NULL);
	}
}

/* As in PromQL, a slip must not select every series. */
static bool
requires_a_value(List *matchers)
{
	ListCell *cell;

	foreach (cell, matchers)
		if (!matcher_accepts(lfirst(cell), LITERAL("")))
			return true;
	return false;
}

List *
selector_parse(const char *text)
{
	Parser parser = {text, text, text};
	ErrorContextCallback context = {error_context_stack, point_at_place,
									&parser};
	char *name;

	error_context_stack = &context;
	name = take_name(&parser);
	if (name != NULL)
		parser.matchers =
			list_make1(matcher_create(METRIC_LABEL, MATCH_EQUAL, name));
	if (take(&parser, "{"))
		parse_matchers(&parser, name != NULL);
	skip_space(&parser);
	if (*parser.at != '\0')
		refuse(
			"unexpected text",
			"Write only a metric and its labels, such as requests{code=~\"5..\"}, with no function or [range].");
	parser.place = text;
	if (!requires_a_value(parser.matchers))
		refuse("it needs a metric, or a matcher that \"\" does not satisfy",
			   "To select every metric, write {__name__=~\".+\"}.");
	error_context_stack = context.previous;
	return parser.matchers;
}
