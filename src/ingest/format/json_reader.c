/*
 * json_reader.c
 *	  Walking JSON text in place.
 *
 * Plain strings, whole numbers and keywords are recognised here; the server's
 * lexer checks every other token.  Its parser is of no use to us: it copies
 * each token, and cannot stop after one document of many.
 */
#include "postgres.h"

#include "common/jsonapi.h"
#include "mb/pg_wchar.h"
#include "port/pg_bitutils.h"

#include "glue/compat.h"
#include "ingest/format/fault.h"
#include "ingest/format/json_reader.h"
#include "ingest/format/number.h"

/* Break the reader at its position, where "expected" should have been. */
static pg_noinline bool
fail(JsonReader *reader, const char *expected)
{
	const char *p = reader->next;
	int size = p < reader->end ? 1 : 0;

	if (size == 0)
		parser_fault(reader->parser, "invalid JSON: it ends before %s",
					 expected);
	else if (!parser_has_fault(reader->parser))
	{
		char what[64];

		size = Min(pg_utf_mblen((const unsigned char *) p), reader->end - p);
		if (parser_check_text(reader->parser, (Slice){p, size}))
		{
			snprintf(what, sizeof(what), "invalid JSON: expected %s, but",
					 expected);
			parser_fault_in(
				reader->parser, what,
				slice_trim(slice_between(
					p, find_line_end(p, p + Min(reader->end - p, 64)))),
				"follows");
		}
	}
	if (!reader->broken_at)
		reader->broken_at = p;
	reader->next = reader->end;
	return false;
}

/* The next byte after white space, or NUL at the end. */
static inline char
peek(JsonReader *reader)
{
	reader->next = skip_spaces(reader->next, reader->end);
	return reader->next < reader->end ? *reader->next : '\0';
}

static inline bool
is_plain(unsigned char c)
{
	return c >= ' ' && c < 0x80 && c != '"' && c != '\\';
}

/* Pass over printable ASCII other than quotes and backslashes. */
static inline const char *
skip_plain(const char *p, const char *end)
{
	for (; end - p >= 8; p += 8)
	{
		uint64 word = load_eight(p);

		/* A borrow can mark a byte wrongly only after one marked rightly. */
		uint64 stops = (word | (word - EACH_BYTE(' ')) |
						((word ^ EACH_BYTE('"')) - EACH_BYTE(1)) |
						((word ^ EACH_BYTE('\\')) - EACH_BYTE(1))) &
					   EACH_BYTE(0x80);

		if (stops)
			return p + pg_rightmost_one_pos64(stops) / 8;
	}
	while (p < end && is_plain(*p))
		p++;
	return p;
}

/* Have the server's lexer check a string, quotes included. */
static void
check_escapes(Parser *parser, Slice token)
{
	MemoryContext caller = MemoryContextSwitchTo(parser->scratch);
	JsonLexContext *lexer = compat_json_lexer(token.data, token.size, PG_UTF8);
	JsonParseErrorType error = json_lex(lexer);

	pfree(lexer);
	MemoryContextSwitchTo(caller);
	if (error != JSON_SUCCESS)
		parser_fault_in(parser, "invalid JSON: string",
						(Slice){token.data + 1, token.size - 2},
						error == JSON_ESCAPING_REQUIRED
							? "has a control character that is not escaped"
							: "has an invalid escape");
}

/* Read a string that is plain only up to "p". */
static pg_noinline JsonItem
read_unusual_string(JsonReader *reader, const char *p)
{
	Parser *parser = reader->parser;
	const char *start = reader->next;
	const char *end = reader->end;
	bool escaped = false;

	for (; p < end && *p != '"' && *p != '\n'; p = skip_plain(p + 1, end))
	{
		escaped |= !IS_HIGHBIT_SET(*p);
		p += *p == '\\' && end - p > 1 && p[1] != '\n';
	}
	if (reader->checked)
	{
		reader->next = p + 1;
		return (JsonItem){start + 1, (int) (p - start - 1), ITEM_STRING,
						  escaped};
	}
	parser_check_text(parser, slice_between(start, p));
	if (p == end || *p != '"')
	{
		parser_fault(parser, "invalid JSON: a string is not closed");
		fail(reader, "a quote");
		return (JsonItem){0};
	}

	reader->next = p + 1;
	if (escaped && !parser_has_fault(parser))
		check_escapes(parser, slice_between(start, p + 1));

	/* Only what has been checked may be unescaped. */
	return (JsonItem){start + 1, (int) (p - start - 1), ITEM_STRING,
					  escaped && !parser_has_fault(parser)};
}

static inline JsonItem
read_string(JsonReader *reader)
{
	const char *start = reader->next + 1;
	const char *p = skip_plain(start, reader->end);

	if (unlikely(p == reader->end || *p != '"'))
		return read_unusual_string(reader, p);
	reader->next = p + 1;
	return (JsonItem){start, (int) (p - start), ITEM_STRING, false};
}

static inline bool
ends_word(char c)
{
	return c == ',' || c == '}' || c == ']' || is_space(c);
}

/* Read a keyword, or a number that is more than digits. */
static pg_noinline JsonItem
read_word(JsonReader *reader)
{
	const char *p = reader->next;
	JsonItemType type;
	Slice word;

	while (p < reader->end && !ends_word(*p))
		p++;
	word = slice_between(reader->next, p);

	if (slice_is(word, LITERAL("null")))
		type = ITEM_NULL;
	else if (slice_is(word, LITERAL("true")) ||
			 slice_is(word, LITERAL("false")))
		type = ITEM_BOOLEAN;
	/* NaN and Infinity are not JSON, but Python writes them. */
	else if (IsValidJsonNumber(word.data, word.size) || number_is_special(word))
		type = ITEM_NUMBER;
	else
	{
		parser_check_text(reader->parser, word);
		fail(reader, "a value");
		return (JsonItem){0};
	}
	reader->next = p;
	return (JsonItem){word.data, word.size, type, false};
}

static pg_noinline JsonItem
read_container(JsonReader *reader)
{
	const char *start = reader->next;
	Slice key;

	if (json_enter(reader, '{'))
		while (json_next_member(reader, &key))
			json_read_item(reader);
	else if (json_enter(reader, '['))
		while (json_next_element(reader))
			json_read_item(reader);
	return (JsonItem){start, (int) (reader->next - start),
					  *start == '{' ? ITEM_OBJECT : ITEM_ARRAY, false};
}

JsonItem
json_read_item(JsonReader *reader)
{
	char first = peek(reader);
	const char *start = reader->next;

	if (first == '"')
		return read_string(reader);
	if (is_digit(first))
	{
		const char *p = start + 1;

		while (first != '0' && p < reader->end && is_digit(*p))
			p++;
		if (likely(p < reader->end && ends_word(*p)))
		{
			reader->next = p;
			return (JsonItem){start, (int) (p - start), ITEM_NUMBER, false};
		}
	}
	return first == '{' || first == '[' ? read_container(reader)
										: read_word(reader);
}

bool
json_enter(JsonReader *reader, char bracket)
{
	if (peek(reader) != bracket)
		return false;
	if (reader->depth == MESSAGE_MAX_DEPTH)
	{
		parser_fault(reader->parser, "nesting exceeds the limit of %d levels",
					 MESSAGE_MAX_DEPTH);
		return fail(reader, "less nesting");
	}
	reader->next++;
	reader->depth++;
	reader->opened = true;
	return true;
}

static inline bool
next_in_container(JsonReader *reader, char closer, const char *expected)
{
	char next = peek(reader);
	bool first = reader->opened;

	reader->opened = false;
	if (next == closer)
	{
		reader->next++;
		reader->depth--;
		return false;
	}
	if (first)
		return true;
	if (unlikely(next != ','))
		return fail(reader, expected);
	reader->next++;
	return true;
}

bool
json_next_element(JsonReader *reader)
{
	return next_in_container(reader, ']', "\",\" or \"]\"");
}

typedef enum Unescaped
{
	UNESCAPED_TEXT,
	UNESCAPED_NUL,
	UNESCAPED_HALF_PAIR
} Unescaped;

static pg_wchar
read_hex4(const char *p)
{
	pg_wchar code = 0;

	for (int i = 0; i < 4; i++)
		code = code * 16 +
			   (is_digit(p[i]) ? p[i] - '0' : (p[i] | 0x20) - 'a' + 10);
	return code;
}

/*
 * Undo the escapes of a string that the lexer has passed.  The lexer could,
 * but only into the database's encoding, and not into SQL_ASCII.  JSON can
 * spell what is no text; then the string is left as it is.
 */
static Unescaped
unescape(Parser *parser, Slice *text)
{
	static const char letters[] = "\"\\/bfnrt";
	static const char meanings[] = "\"\\/\b\f\n\r\t";
	const char *p = text->data;
	const char *end = slice_end(*text);
	char *start = MemoryContextAlloc(parser->scratch, text->size);
	char *out = start;

	while (p < end)
	{
		if (*p != '\\')
			*out++ = *p++;
		else if (p[1] != 'u')
		{
			*out++ = meanings[strchr(letters, p[1]) - letters];
			p += 2;
		}
		else
		{
			pg_wchar code = read_hex4(p + 2);

			p += 6;
			if (is_utf16_surrogate_first(code) && end - p >= 6 &&
				p[0] == '\\' && p[1] == 'u' &&
				is_utf16_surrogate_second(read_hex4(p + 2)))
			{
				code = surrogate_pair_to_codepoint(code, read_hex4(p + 2));
				p += 6;
			}
			else if (is_utf16_surrogate_first(code) ||
					 is_utf16_surrogate_second(code))
				return UNESCAPED_HALF_PAIR;
			else if (code == 0)
				return UNESCAPED_NUL;
			unicode_to_utf8(code, (unsigned char *) out);
			out += pg_utf_mblen((unsigned char *) out);
		}
	}
	*text = slice_between(start, out);
	return UNESCAPED_TEXT;
}

Slice
json_unescape(Parser *parser, Slice text)
{
	Unescaped outcome = unescape(parser, &text);

	if (outcome == UNESCAPED_NUL)
		parser_fault(parser, "text contains a NUL, written \\u0000");
	else if (outcome == UNESCAPED_HALF_PAIR)
		parser_fault_in(parser, "invalid JSON: string", text,
						"has half of a Unicode surrogate pair");
	return text;
}

/* Stands for a key that is no text.  It is no UTF-8, so no name equals it. */
static const char unreadable_key[] = "\xFF";

bool
json_check_key(Parser *parser, Slice key)
{
	return likely(key.data != unreadable_key) ||
		   parser_fault(
			   parser,
			   "a name contains \\u0000 or half of a Unicode surrogate pair");
}

bool
json_next_member(JsonReader *reader, Slice *key)
{
	JsonItem item;

	if (!next_in_container(reader, '}', "\",\" or \"}\""))
		return false;
	if (unlikely(peek(reader) != '"'))
		return fail(reader, "a quoted key");
	item = read_string(reader);
	*key = (Slice){item.data, item.size};
	if (unlikely(item.escaped) &&
		unescape(reader->parser, key) != UNESCAPED_TEXT)
		*key = LITERAL(unreadable_key);
	if (unlikely(peek(reader) != ':'))
		return fail(reader, "\":\"");
	reader->next++;
	return true;
}
