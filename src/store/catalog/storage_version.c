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

static bool
is_recorded(int32 stream_id)
{
	/* A migration may have made the table since we locked the stream. */
	AcceptInvalidationMessages();
	return storage_exists(&version_table, stream_id);
}

int
storage_version_read(int32 stream_id, const char *name)
{
	int version = STORAGE_VERSION_FIRST;
	TableScan *scan;
	Table *table;
	Oid relid;

	if (!is_recorded(stream_id))
		return version;
	table = storage_open(&version_table, stream_id, AccessShareLock);
	relid = RelationGetRelid(table->relation);
	scan = storage_scan(table, NULL, GetCatalogSnapshot(relid), NULL, 0);
	if (storage_next(scan))
		version = DatumGetInt32(scan->values[0]);
	storage_finish(scan);

	/* As with the catalog of streams, a reader keeps no lock. */
	UnlockRelationOid(relid, AccessShareLock);

	if (version > STORAGE_VERSION_LATEST)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("stream \"%s\" is newer than the counter_rate library",
					   name),
				errdetail("It has storage version %d, and the library reads "
						  "versions up to %d.",
						  version, STORAGE_VERSION_LATEST),
				errhint(HINT_NEWER_LIBRARY));
	return version;
}

void
storage_version_write(int32 stream_id, const char *name, int version)
{
	bool recorded = is_recorded(stream_id);
	Datum row[] = {Int32GetDatum(version)};
	TableScan *scan;

	if (!recorded)
	{
		publications_warn_of_stream(name);
		storage_create(&version_table, stream_id);
	}
	scan =
		storage_scan(storage_open(&version_table, stream_id, RowExclusiveLock),
					 NULL, NULL, NULL, 0);
	if (storage_next(scan))
		storage_update(scan->table, &scan->tid, row, NULL);
	else
		storage_insert(scan->table, row, NULL);

	storage_finish(scan);
}
