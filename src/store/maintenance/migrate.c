/*
 * migrate.c
 *	  Bringing the storage of an older release's stream up to date.
 *
 * What is left to do is told from the storage alone, and each step is one
 * transaction that leaves it whole.  So a migration can be interrupted, or the
 * database dumped, at any point.
 */
#include "postgres.h"

#include "utils/rel.h"

#include "store/catalog/inbox.h"
#include "store/catalog/rejects.h"
#include "store/catalog/release.h"
#include "store/catalog/storage_version.h"
#include "store/maintenance/forget.h"
#include "store/maintenance/horizon.h"
#include "store/maintenance/merge_plan.h"
#include "store/maintenance/migrate.h"
#include "store/samples/runs.h"
#include "store/series/dictionary.h"
#include "store/table/replication.h"
#include "store/table/table_ddl.h"
#include "store/version1/convert.h"
#include "store/version1/renumber.h"

typedef struct Migration
{
	/* It waits for the extension to be at this version. */
	const char *release;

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
lacks_guard(const Stream *stream)
{
	return !dictionary_is_guarded(stream);
}

static bool
add_guard(Maintenance *maintenance)
{
	return dictionary_guard(maintenance->stream, false);
}

static bool
lacks_options(const Stream *stream)
{
	Table *table = storage_open(&dictionary_table, stream->id, AccessShareLock);
	bool lacks =
		RelationGetToastTupleTarget(table->relation, 0) < CR_SERIES_PAGE_BYTES;

	storage_close(table);
	return lacks;
}

static bool
set_options(Maintenance *maintenance)
{
	int32 id = maintenance->stream->id;

	return storage_try_alter(&pages_table, id, ShareUpdateExclusiveLock,
							 "ALTER TABLE %1$s SET (" PAGES_OPTIONS ")") &&
		   storage_try_alter(&dictionary_table, id, ShareUpdateExclusiveLock,
							 "ALTER TABLE %1$s SET (" DICTIONARY_OPTIONS ")");
}

static bool
has_old_rows(const Stream *stream)
{
	return stream->storage_version == STORAGE_VERSION_FIRST &&
		   dictionary_has_old(stream, NULL);
}

static bool
convert_old_rows(Maintenance *maintenance)
{
	const Stream *stream = maintenance->stream;

	if (maintenance->batch == NULL)
	{
		MemoryContext step = MemoryContextSwitchTo(maintenance->memory);

		maintenance->batch = batch_create(stream);
		MemoryContextSwitchTo(step);
	}
	if (renumber_some(stream, maintenance->batch))
		return true;
	if (!convert_some(stream, maintenance->batch, maintenance->expiry.cutoff,
					  STEP_SAMPLES, &maintenance->state))
		return false;
	if (!has_old_rows(stream))
	{
		renumber_finish(stream);
		forget_sweep_all(stream);
		maintenance->state.shrink_after = horizon_next_xid();
	}
	return true;
}

static bool
lacks_version(const Stream *stream)
{
	return stream->storage_version != STORAGE_VERSION_LATEST;
}

static bool
record_version(Maintenance *maintenance)
{
	stream_set_storage_version(maintenance->stream, STORAGE_VERSION_LATEST);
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

static bool
lacks_width(const Stream *stream)
{
	return !storage_is_complete(&runs_table, stream->id);
}

static bool
add_width(Maintenance *maintenance)
{
	return storage_try_add_column(&runs_table, maintenance->stream->id,
								  RUN_WIDTH_DDL);
}

/* Each is finished before the next begins.  New ones go at the end. */
static const Migration migrations[] = {
	{"1.0.0", lacks_guard, add_guard},
	{"1.0.0", lacks_options, set_options},
	{"1.0.0", has_old_rows, convert_old_rows},
	{"1.1.0", lacks_replica_identities, add_replica_identities},
	{"1.1.0", lacks_version, record_version},
	{"1.1.0", lacks_message_labels, add_message_labels},
	{"1.1.0", lacks_width, add_width},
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

bool
migration_waits_for_us(const Stream *stream)
{
	int32 id = stream->id;

	return release_is_installed("1.1.0") &&
		   (((storage_is_used("inbox", id) || storage_is_used("rejects", id)) &&
			 lacks_message_labels(stream)) ||
			(storage_is_used(runs_table.name, id) && lacks_width(stream)));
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

		/* A long conversion must not pile up runs. */
		if (more)
			merge_like_runs(maintenance);

		/* seal_stream promises a migrated stream, so it must come back. */
		if (migration != NULL && !more && maintenance->thorough)
		{
			maintenance->yielded = true;
			maintenance_pause();
		}
	}
}
