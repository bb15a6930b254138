/*
 * start.c
 *	  Where in its source a stream begins.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/resowner.h"

#include "ingest/source/source.h"
#include "ingest/start.h"
#include "store/catalog/stream_state.h"

bool
start_try_resolve(const Stream *stream, const char *target, List **positions)
{
	const SourceType *type = source_type(stream);
	MemoryContext caller = CurrentMemoryContext;
	ResourceOwner resources = CurrentResourceOwner;
	volatile bool answered = true;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(caller);
	PG_TRY();
	{
		*positions = type->resolve(stream, target, -1);
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		ErrorData *error;

		MemoryContextSwitchTo(caller);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
		MemoryContextSwitchTo(caller);
		CurrentResourceOwner = resources;
		if (error->sqlerrcode == ERRCODE_QUERY_CANCELED)
			ReThrowError(error);
		FreeErrorData(error);
		answered = false;
	}
	PG_END_TRY();
	MemoryContextSwitchTo(caller);
	CurrentResourceOwner = resources;
	return answered;
}

void
start_store(const Stream *stream)
{
	char *target = stream->settings.start_latest ? "latest" : "earliest";
	Position note = {PARTITION_UNRESOLVED, target, NULL, -1};
	List *positions;

	if (source_type(stream)->resolve == NULL)
		return;

	/* A partition without a position starts at its earliest anyway. */
	if (start_try_resolve(stream, target, &positions))
		positions_write(stream->id, positions);
	else if (stream->settings.start_latest)
		positions_write(stream->id, list_make1(&note));
}

List *
start_positions(const Stream *stream)
{
	List *stored = positions_read(stream->id, NULL);
	Position *note;
	List *resolved;
	ListCell *cell;

	if (positions_find(stored, PARTITION_UNRESOLVED) == NULL)
		return stored;

	/* Of several consumers, the first decides for all. */
	lock_all_consumers(stream->relid);
	stored = positions_read(stream->id, NULL);
	note = positions_find(stored, PARTITION_UNRESOLVED);
	if (note == NULL)
		return stored;

	resolved = source_type(stream)->resolve(stream, note->position, -1);
	foreach (cell, resolved)
		if (positions_find(stored, ((Position *) lfirst(cell))->partition))
			resolved = foreach_delete_current(resolved, cell);
	positions_delete_partition(stream->id, PARTITION_UNRESOLVED);
	positions_write(stream->id, resolved);
	return positions_read(stream->id, NULL);
}
