/*
 * own_cursor.h
 *	  A cursor in a memory context of its own, which also holds its inputs.
 */
#ifndef QUERY_OWN_CURSOR_H
#define QUERY_OWN_CURSOR_H

#include "query/source.h"

/* Samples in order. */
typedef struct Samples
{
	CrSample *data;
	size_t count;
} Samples;

/* Make the cursor, and switch to its context.  Set the one that was current. */
extern CrCursor *own_cursor_begin(CrKind kind, MemoryContext *caller);

/* Free it and its inputs: a SourceReader's "release". */
extern void own_cursor_release(SourceReader *reader, CrCursor *cursor);

/* All that any cursor has yet to give, in the current memory context. */
extern Samples cursor_read_all(CrCursor *cursor);

#endif
