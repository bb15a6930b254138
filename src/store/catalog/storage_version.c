/*
 * storage_version.c
 *	  The number that says how a stream's tables are laid out.
 */
#include "postgres.h"

#include "storage/lmgr.h"
#include "utils/inval.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "store/catalog/storage_version.h"
#include "store/table/replication.h"
#include "store/table/table.h"
#include "store/table/table_ddl.h"

static const TableDef version_table = {
	"version", {INT4OID}, "CREATE TABLE %1$s (version integer NOT NULL)"};

bool
storage_version_is_recorded(const Stream *stream)
{
	/* A migration may have made the table since we locked the stream. */
	AcceptInvalidationMessages();
	return storage_exists(&version_table, stream->id);
}

int
storage_version_read(const Stream *stream, Snapshot snapshot)
{
	int version = STORAGE_VERSION_FIRST;
	TableScan *scan;
	Table *table;
	Oid relid;

	if (!storage_version_is_recorded(stream))
		return version;
	table = storage_open(&version_table, stream->id, AccessShareLock);
	relid = RelationGetRelid(table->relation);
	scan = storage_scan(
		table, NULL, snapshot ? snapshot : GetCatalogSnapshot(relid), NULL, 0);
	if (storage_next(scan))
		version = DatumGetInt32(scan->values[0]);
	storage_finish(scan);

	/* As with the catalog of streams, a reader keeps no lock. */
	UnlockRelationOid(relid, AccessShareLock);

	if (version > STORAGE_VERSION_LATEST)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("stream \"%s\" is newer than the counter_rate library",
					   stream->name),
				errdetail("It has storage version %d, and the library reads "
						  "versions up to %d.",
						  version, STORAGE_VERSION_LATEST),
				errhint(HINT_NEWER_LIBRARY));
	return version;
}

void
storage_version_write(Stream *stream, int version)
{
	bool recorded = storage_version_is_recorded(stream);
	Datum row[] = {Int32GetDatum(version)};
	TableScan *scan;

	if (!recorded)
	{
		publications_warn_of_stream(stream->name);
		storage_create(&version_table, stream->id);
	}
	scan =
		storage_scan(storage_open(&version_table, stream->id, RowExclusiveLock),
					 NULL, NULL, NULL, 0);
	if (storage_next(scan))
		storage_update(scan->table, &scan->tid, row, NULL);
	else
		storage_insert(scan->table, row, NULL);

	/* Cached plans may rest on the old version. */
	CacheInvalidateRelcacheByRelid(stream->relid);
	storage_finish(scan);
	stream->storage_version = version;
}
