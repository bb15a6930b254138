/*
 * replication.c
 *	  Our tables under logical replication.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/indexing.h"
#include "catalog/pg_publication.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "store/table/replication.h"
#include "store/table/table_name.h"

/* A table's row of pg_class, to change, if it has no replica identity. */
static HeapTuple
row_without_identity(Oid relid)
{
	HeapTuple row = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relid));

	/* No table of a stream has a primary key, which the default would mean. */
	if (HeapTupleIsValid(row) &&
		((Form_pg_class) GETSTRUCT(row))->relreplident ==
			REPLICA_IDENTITY_DEFAULT)
		return row;
	return NULL;
}

bool
replica_identity_is_missing(Oid relid)
{
	return row_without_identity(relid) != NULL;
}

/*
 * ALTER TABLE ... REPLICA IDENTITY FULL changes this one field too, but under
 * a lock that would wait for every reader, hold up the consumer meanwhile, and
 * cancel queries on standbys.
 */
bool
replica_identity_add(Oid relid)
{
	Relation catalog;
	HeapTuple row;

	if (!ConditionalLockRelationOid(relid, ShareUpdateExclusiveLock))
		return false;
	row = row_without_identity(relid);
	if (row == NULL)
		return true;
	((Form_pg_class) GETSTRUCT(row))->relreplident = REPLICA_IDENTITY_FULL;
	catalog = table_open(RelationRelationId, RowExclusiveLock);
	CatalogTupleUpdate(catalog, &row->t_self, row);
	table_close(catalog, RowExclusiveLock);
	CommandCounterIncrement();
	return true;
}

void
publication_warn(const char *publication, const char *what)
{
	ereport(
		WARNING, errmsg("publication \"%s\" includes %s", publication, what),
		errdetail("A subscriber that lacks these tables in schema %s stops "
				  "replicating, your own tables too.",
				  STORAGE_SCHEMA),
		errhint("Before making streams, publish FOR TABLES IN SCHEMA with "
				"your own schemas instead. Or create the extension on each "
				"subscriber, and copy the definitions of the stream and its "
				"tables there with pg_dump --schema-only."));
}

void
publications_warn_of_stream(const char *stream_name)
{
	List *publications = list_concat(
		GetAllTablesPublications(), GetSchemaPublications(storage_namespace()));
	ListCell *cell;

	foreach (cell, publications)
		publication_warn(
			get_publication_name(lfirst_oid(cell), false),
			psprintf("the new tables of stream \"%s\"", stream_name));
}
