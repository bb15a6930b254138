/*
 * slice.h
 *	  Scanning a message's text in place.
 */
#ifndef INGEST_FORMAT_SLICE_H
#define INGEST_FORMAT_SLICE_H

#include "port/pg_bswap.h"

#include "store/series/series_key.h"

#define UTF8_BOM "\xEF\xBB\xBF"
#define EACH_BYTE(byte) (UINT64CONST(0x0101010101010101) * (byte))

static inline bool
is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool
is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static inline bool
is_space(char c)
{
	return (unsigned char) c <= ' ' && (is_blank(c) || c == '\n' || c == '\r');
}

/* Eight bytes, the first as the lowest, for testing all at once. */
static inline uint64
load_eight(const char *p)
{
	uint64 word;

	memcpy(&word, p, sizeof(word));
#ifdef WORDS_BIGENDIAN
	word = pg_bswap64(word);
#endif
	return word;
}

/* Is it ASCII without a NUL, and so valid text?  Quick for short texts. */
static inline bool
slice_is_ascii(Slice text)
{
	uint64 marks = 0;

	if (text.size < 8)
		for (int i = 0; i < text.size; i++)
			marks |= (uint8) (text.data[i] | (text.data[i] - 1));
	else
		for (int i = 0; i < text.size; i += 8)
		{
			uint64 word = load_eight(text.data + Min(i, text.size - 8));

			marks |= word | (word - EACH_BYTE(1));
		}
	return (marks & EACH_BYTE(0x80)) == 0;
}

static inline const char *
skip_blanks(const char *p, const char *end)
{
	while (p < end && is_blank(*p))
		p++;
	return p;
}

static inline const char *
skip_spaces(const char *p, const char *end)
{
	while (p < end && is_space(*p))
		p++;
	return p;
}

/* Between records.  Files joined into one message each bring their own mark. */
static inline const char *
skip_spaces_and_marks(const char *p, const char *end)
{
	p = skip_spaces(p, end);
	while (end - p >= 3 && memcmp(p, UTF8_BOM, 3) == 0)
		p = skip_spaces(p + 3, end);
	return p;
}

/* The next line feed, or "end". */
static inline const char *
find_line_end(const char *p, const char *end)
{
	const char *found = memchr(p, '\n', end - p);

	return found ? found : end;
}

static inline Slice
slice_trim(Slice text)
{
	const char *end = slice_end(text);
	const char *start = skip_spaces(text.data, end);

	while (end > start && is_space(end[-1]))
		end--;
	return slice_between(start, end);
}

#endif
