/*
 * own_cursor.c
 *	  A cursor in a memory context of its own, which also holds its inputs.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "query/own_cursor.h"

CrCursor *
own_cursor_begin(CrKind kind, MemoryContext *caller)
{
	*caller = MemoryContextSwitchTo(AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate cursor", ALLOCSET_DEFAULT_SIZES));
	return cr_cursor_create(kind);
}

void
own_cursor_release(SourceReader *reader, CrCursor *cursor)
{
	MemoryContext context = GetMemoryChunkContext(cursor);

	cr_cursor_free(cursor);
	MemoryContextDelete(context);
}

Samples
cursor_read_all(CrCursor *cursor)
{
	CrBuffer buffer = {0};
	const CrBlock *block;

	cr_buffer_room(&buffer, sizeof(CrSample));
	while ((block = cr_cursor_next(cursor)) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		cr_write_bytes(&buffer, cr_cursor_samples(cursor),
					   block->count * sizeof(CrSample));
	}
	return (Samples){(CrSample *) buffer.data, buffer.size / sizeof(CrSample)};
}
