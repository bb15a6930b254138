/*
 * prometheus_syntax.h
 *	  The names, words and quoted texts in the lines of a Prometheus page.
 *
 * The steps that read return where they stopped, or NULL after a fault.
 */
#ifndef INGEST_FORMAT_PROMETHEUS_SYNTAX_H
#define INGEST_FORMAT_PROMETHEUS_SYNTAX_H

#include "ingest/format/invisible.h"
#include "ingest/format/lines.h"

/* Punctuation of the format */
static const bool ends_name[256] = {
	[' '] = true, ['{'] = true, ['}'] = true, ['"'] = true,
	[','] = true, ['='] = true, ['#'] = true};

/*
 * A name also ends at whatever cannot be seen.  Otherwise a no-break space
 * would join the value to it, and the time would pass for the value.
 */
static inline const char *
skip_name(const char *p, const char *end)
{
	for (; p < end && !ends_name[(unsigned char) *p]; p++)
		if (unlikely(*p < ' ' || *p > '~') && invisible_size(p, end))
			break;
	return p;
}

/* The next run of bytes other than blanks, or an empty one. */
static inline Slice
next_word(const char *p, const char *end)
{
	const char *start = p = skip_blanks(p, end);

	while (p < end && !is_blank(*p))
		p++;
	return slice_between(start, p);
}

/* Any other backslash stands for itself, as Prometheus has it. */
static inline Slice
unescape(Parser *parser, Slice text)
{
	char *start = MemoryContextAlloc(parser->scratch, text.size);
	char *out = start;

	for (const char *p = text.data; p < slice_end(text); p++)
	{
		if (*p == '\\' && p + 1 < slice_end(text) &&
			(p[1] == 'n' || p[1] == '\\' || p[1] == '"'))
		{
			p++;
			*out++ = *p == 'n' ? '\n' : *p;
		}
		else
			*out++ = *p;
	}
	return slice_between(start, out);
}

static pg_attribute_always_inline const char *
read_quoted(Parser *parser, const char *p, const char *end, Slice *text)
{
	const char *start = ++p;
	bool escaped = false;

	for (; p < end && *p != '"'; p++)
		if (unlikely(*p == '\\') && end - p > 1)
		{
			escaped = true;
			p++;
		}
	if (p == end)
		return lines_expected(parser, "a closing quote", p, end);
	*text = slice_between(start, p);
	if (escaped)
		*text = unescape(parser, *text);
	return p + 1;
}

static pg_attribute_always_inline const char *
read_name(Parser *parser, const char *p, const char *end, const char *expected,
		  Slice *name)
{
	if (p < end && *p == '"')
		return read_quoted(parser, p, end, name);
	*name = slice_between(p, skip_name(p, end));
	return name->size > 0 ? slice_end(*name)
						  : lines_expected(parser, expected, p, end);
}

typedef const char *(*LabelStep)(Parser *parser, const char *p, const char *end,
								 void *arg);

/* Read from the opening brace at "p" through the closing one. */
static pg_attribute_always_inline const char *
read_labels(Parser *parser, const char *p, const char *end,
			LabelStep read_label, void *arg)
{
	p = skip_blanks(p + 1, end);
	while (p == end || *p != '}')
	{
		p = read_label(parser, p, end, arg);
		if (!p)
			return NULL;
		p = skip_blanks(p, end);
		if (p < end && *p == ',')
			p = skip_blanks(p + 1, end);
		else if (p == end || *p != '}')
			return lines_expected(parser, "\",\" or \"}\"", p, end);
	}
	return p + 1;
}

#endif
