/*
 * regex_syntax.h
 *	  Translating a regular expression from RE2's syntax to PostgreSQL's.
 */
#ifndef QUERY_REGEX_SYNTAX_H
#define QUERY_REGEX_SYNTAX_H

#include "mb/pg_wchar.h"

typedef struct Translation
{
	char *pattern; /* anchored, and written in ASCII */
	bool is_ascii; /* whether it treats all other characters alike */
} Translation;

/*
 * The code points end with a 0.  A pattern without a translation is an error.
 */
extern Translation regex_translate(const pg_wchar *pattern);

/* Whether a backslash before this character stands for the character. */
extern bool regex_escapes_itself(pg_wchar c);

#endif
