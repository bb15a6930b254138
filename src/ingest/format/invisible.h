/*
 * invisible.h
 *	  Characters that look like a space, or like nothing.
 *
 * They come with text that was copied from a web page or a terminal, or that
 * was formatted for a locale.  Each function gives the size of the character at
 * "p", which is before "end", or 0 if it is not of the kind.
 */
#ifndef INGEST_FORMAT_INVISIBLE_H
#define INGEST_FORMAT_INVISIBLE_H

#include "mb/pg_wchar.h"

/* The character beyond ASCII at "p", or 0 if there is none. */
static inline pg_wchar
wide_character(const char *p, const char *end)
{
	return IS_HIGHBIT_SET(*p) &&
				   pg_encoding_verifymbchar(PG_UTF8, p, (int) (end - p)) > 0
			   ? utf8_to_unicode((const unsigned char *) p)
			   : 0;
}

/* Unicode's other spaces, such as those that do not break. */
static inline int
wide_space_size(const char *p, const char *end)
{
	pg_wchar c = wide_character(p, end);

	return c == 0xA0 || (c >= 0x2000 && c <= 0x200A) || c == 0x202F ||
				   c == 0x205F || c == 0x3000
			   ? pg_utf_mblen((const unsigned char *) p)
			   : 0;
}

/*
 * Those, control characters, and marks without width.  The joiners U+200C and
 * U+200D are not among them, as some scripts spell words with these.
 */
static inline int
invisible_size(const char *p, const char *end)
{
	pg_wchar c = wide_character(p, end);

	if (c == 0)
		return (unsigned char) *p < ' ' || *p == 0x7F;
	return c < 0xA0 || c == 0xAD || c == 0x200B || c == 0x200E || c == 0x200F ||
				   (c >= 0x2028 && c <= 0x202E) || c == 0x2060 || c == 0xFEFF
			   ? pg_utf_mblen((const unsigned char *) p)
			   : wide_space_size(p, end);
}

#endif
