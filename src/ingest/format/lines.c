/*
 * lines.c
 *	  Cutting a message into lines.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "ingest/format/lines.h"
#include "ingest/format/record.h"

Lines
lines_open(Parser *parser, Slice message)
{
	int valid = pg_encoding_verifymbstr(PG_UTF8, message.data, message.size);
	Slice text = slice_trim(message);

	return (Lines){.parser = parser,
				   .next = text.data,
				   .end = slice_end(text),
				   .separator =
					   memchr(text.data, '\n', text.size) ? '\n' : '\r',
				   .valid = valid == message.size};
}

bool
lines_next(Lines *lines, Slice *line)
{
	for (;;)
	{
		const char *start = skip_spaces_and_marks(lines->next, lines->end);

		if (start == lines->end)
			return false;
		lines->next = memchr(start, lines->separator, lines->end - start);
		if (!lines->next)
			lines->next = lines->end;
		*line = slice_trim(slice_between(start, lines->next));
		if (lines->valid || parser_check_text(lines->parser, *line))
			return true;
		parser_end_record(lines->parser, *line);
	}
}

const char *
lines_expected(Parser *parser, const char *expected, const char *p,
			   const char *end)
{
	char what[80];

	if (p == end)
		parser_fault(parser, "invalid line: it ends before %s", expected);
	else
	{
		snprintf(what, sizeof(what), "invalid line: expected %s, but",
				 expected);
		parser_fault_in(parser, what, slice_between(p, end), "follows");
	}
	return NULL;
}
