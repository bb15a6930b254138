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

/*
 * Return the error instead of raising it if it is the broker's: it does not
 * answer, or turns us away.  With "lenient", also if the client cannot be set
 * up for lack of a file or a login, which may be yet to come.
 */
static ErrorData *
try_resolve(const Stream *stream, const char *target, TimestampTz deadline,
			bool lenient, List **positions)
{
	const SourceType *type = source_type(stream);
	MemoryContext caller = CurrentMemoryContext;
	ResourceOwner resources = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(caller);
	PG_TRY();
	{
		*positions = type->resolve(stream, target, -1, deadline);
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(caller);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(caller);
	CurrentResourceOwner = resources;
	if (error != NULL && error->sqlerrcode != ERRCODE_CONNECTION_FAILURE &&
		!(lenient && error->sqlerrcode == ERRCODE_CONFIG_FILE_ERROR))
		ReThrowError(error);
	return error;
}

bool
start_try_resolve(const Stream *stream, const char *target,
				  TimestampTz deadline, List **positions)
{
	ErrorData *error = try_resolve(stream, target, deadline, false, positions);

	if (error == NULL)
		return true;
	FreeErrorData(error);
	return false;
}

void
start_store(const Stream *stream)
{
	char *target = stream->settings.start_latest ? "latest" : "earliest";
	Position note = {PARTITION_UNRESOLVED, target, NULL, -1};
	List *positions = NIL;
	const ErrorData *error;

	if (source_type(stream)->resolve == NULL)
		return;

	error = try_resolve(stream, target, NO_DEADLINE, true, &positions);
	if (error == NULL)
	{
		positions_write(stream->id, positions);
		return;
	}
	ereport(WARNING, errcode(error->sqlerrcode),
			errmsg_internal("%s", error->message),
			errdetail("Stream \"%s\" will keep trying.", stream->name),
			error->hint ? errhint("%s", error->hint) : 0);

	/* A partition without a position starts at its earliest anyway. */
	if (stream->settings.start_latest)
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

	resolved =
		source_type(stream)->resolve(stream, note->position, -1, NO_DEADLINE);
	foreach (cell, resolved)
		if (positions_find(stored, ((Position *) lfirst(cell))->partition))
			resolved = foreach_delete_current(resolved, cell);
	positions_delete_partition(stream->id, PARTITION_UNRESOLVED);
	positions_write(stream->id, resolved);
	return positions_read(stream->id, NULL);
}
