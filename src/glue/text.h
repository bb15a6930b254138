/*
 * text.h
 *	  Slices of text, and tidying what users and other programs give.
 */
#ifndef GLUE_TEXT_H
#define GLUE_TEXT_H

#include "parser/scansup.h"

/* Text that need not end in a NUL, and holds none. */
typedef struct Slice
{
	const char *data;
	int size;
} Slice;

#define LITERAL(text) ((Slice){(text), sizeof(text) - 1})

static inline Slice
slice_of(const char *string)
{
	return (Slice){string, (int) strlen(string)};
}

static inline Slice
slice_between(const char *start, const char *end)
{
	return (Slice){start, (int) (end - start)};
}

static inline const char *
slice_end(Slice text)
{
	return text.data + text.size;
}

static inline bool
slice_is(Slice a, Slice b)
{
	return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

static inline int
slice_compare(Slice a, Slice b)
{
	int order = memcmp(a.data, b.data, Min(a.size, b.size));

	return order != 0 ? order : a.size - b.size;
}

/* A copy without the white space at either end. */
static inline char *
text_trimmed(const char *text, size_t size)
{
	while (size > 0 && scanner_isspace(text[size - 1]))
		size--;
	for (; size > 0 && scanner_isspace(*text); size--)
		text++;
	return pnstrdup(text, size);
}

/* Copy as much as fits, with "?" for all but printable ASCII, and end it. */
static inline void
text_copy_printable(char *to, size_t room, const char *from, size_t size)
{
	size = Min(size, room - 1);
	for (size_t i = 0; i < size; i++)
		to[i] = from[i] >= ' ' && from[i] <= '~' ? from[i] : '?';
	to[size] = '\0';
}

#endif
