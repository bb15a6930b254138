/*
 * migrate.c
 *	  Bringing the storage of an older release's stream up to date.
 *
 * What is left to do is judged from the storage alone, and each step is one
 * transaction that leaves it whole.  So a migration can be interrupted, or the
 * database dumped, at any point.
 */
#include "postgres.h"

#include "store/catalog/inbox.h"
#include "store/catalog/rejects.h"
#include "store/catalog/release.h"
#include "store/catalog/storage_version.h"
#include "store/maintenance/migrate.h"
#include "store/table/replication.h"

typedef struct Migration
{
	const char *release; /* it waits for the extension to be at this version */

	/* Cheap enough to poll. */
	bool (*is_due)(const Stream *stream);

	/*
	 * Do a bounded part of the work, within a step of maintenance.  Return
	 * false if others are in the way, to be tried again later.
	 */
	bool (*step)(Maintenance *maintenance);
} Migration;

static bool
lacks_replica_identities(const Stream *stream)
{
	List *tables = storage_tables(stream->id);
	ListCell *cell;

	foreach (cell, tables)
		if (replica_identity_is_missing(lfirst_oid(cell)))
			return true;
	return false;
}

static bool
add_replica_identities(Maintenance *maintenance)
{
	List *tables = storage_tables(maintenance->stream->id);
	bool done = true;
	ListCell *cell;

	foreach (cell, tables)
		if (replica_identity_is_missing(lfirst_oid(cell)))
			done &= replica_identity_add(lfirst_oid(cell));
	return done;
}

static bool
lacks_version(const Stream *stream)
{
	return !storage_version_is_recorded(stream);
}

static bool
record_version(Maintenance *maintenance)
{
	storage_version_write(maintenance->stream, STORAGE_VERSION_FIRST);
	return true;
}

static bool
lacks_message_labels(const Stream *stream)
{
	return !rejects_have_labels_column(stream->id);
}

static bool
add_message_labels(Maintenance *maintenance)
{
	return inbox_add_labels_column(maintenance->stream->id) &&
		   rejects_add_labels_column(maintenance->stream->id);
}

/* Each is finished before the next begins.  New ones go at the end. */
static const Migration migrations[] = {
	{"1.1.0", lacks_replica_identities, add_replica_identities},
	{"1.1.0", lacks_version, record_version},
	{"1.1.0", lacks_message_labels, add_message_labels},
};

static const Migration *
next_migration(const Stream *stream)
{
	for (size_t i = 0; i < lengthof(migrations); i++)
	{
		if (!release_is_installed(migrations[i].release))
			break;
		if (migrations[i].is_due(stream))
			return &migrations[i];
	}
	return NULL;
}

bool
migration_is_due(const Stream *stream)
{
	return next_migration(stream) != NULL;
}

void
migrate(Maintenance *maintenance)
{
	bool more = true;

	while (more && maintenance_begin(maintenance))
	{
		const Migration *migration = next_migration(maintenance->stream);

		more = migration != NULL && migration->step(maintenance);
		maintenance->worked |= more;
		maintenance_commit(maintenance);

		/* seal_stream promises a migrated stream, so it must come back. */
		if (migration != NULL && !more && maintenance->thorough)
		{
			maintenance->yielded = true;
			maintenance_pause();
		}
	}
}
