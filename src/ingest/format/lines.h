/*
 * lines.h
 *	  Cutting a message into lines.
 */
#ifndef INGEST_FORMAT_LINES_H
#define INGEST_FORMAT_LINES_H

#include "ingest/format/parser.h"

typedef struct Lines
{
	Parser *parser;
	const char *next;
	const char *end;
	char separator; /* LF, or CR in a message that has no LF between lines */
	bool valid;		/* the whole message is valid text */
} Lines;

extern Lines lines_open(Parser *parser, Slice message);

/*
 * The next line that is not blank, without the white space around it.  Lines
 * with a NUL or bad UTF-8 are rejected here.
 */
extern bool lines_next(Lines *lines, Slice *line);

/* Fault the record: "expected" should have been at "p".  Returns NULL. */
extern const char *lines_expected(Parser *parser, const char *expected,
								  const char *p, const char *end);

#endif
