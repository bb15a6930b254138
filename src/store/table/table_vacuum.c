/*
 * table_vacuum.c
 *	  Vacuuming a stream's tables.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "commands/vacuum.h"
#include "postmaster/autovacuum.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "store/table/table_ddl.h"
#include "store/table/table_vacuum.h"

volatile Oid cancellable_vacuum;

static bool
is_autovacuumed(Relation relation)
{
	const StdRdOptions *options = (StdRdOptions *) relation->rd_options;

	return AutoVacuumingActive() &&
		   (options == NULL || options->autovacuum.enabled);
}

/*
 * Whether a table of short rows has one page.  Reading it frees its dead rows,
 * and a vacuum would add maps that take four pages.
 */
static bool
is_tiny(Relation relation)
{
	return relation->rd_rel->relkind == RELKIND_RELATION &&
		   !OidIsValid(relation->rd_rel->reltoastrelid) &&
		   RelationGetNumberOfBlocks(relation) == 1;
}

static bool
vacuum_table(Oid relid, bool shrink)
{
	VacuumParams params = {.options = VACOPT_VACUUM,
						   .freeze_min_age = -1,
						   .freeze_table_age = -1,
						   .multixact_freeze_min_age = -1,
						   .multixact_freeze_table_age = -1,
						   .log_min_duration = -1,
						   .index_cleanup = VACOPTVALUE_ENABLED,
						   .truncate = VACOPTVALUE_DISABLED,
						   .nworkers = -1};
	Relation relation;
	bool in_use;
	Oid toast;

	if (!OidIsValid(relid))
		return true;
	if (!ConditionalLockRelationOid(relid, ShareUpdateExclusiveLock))
		return false;
	relation = try_table_open(relid, NoLock);
	if (relation == NULL)
		return true;
	if (is_tiny(relation))
	{
		table_close(relation, NoLock);
		return true;
	}
	/* Vacuum would wait five seconds for the lock that shrinking needs. */
	in_use = shrink && !storage_is_idle(relid);
	if (shrink && !in_use)
		params.truncate = VACOPTVALUE_ENABLED;
	toast = relation->rd_rel->reltoastrelid;
	if (is_autovacuumed(relation))
		cancellable_vacuum = relid;
	table_relation_vacuum(relation, &params, GetAccessStrategy(BAS_VACUUM));
	cancellable_vacuum = InvalidOid;
	table_close(relation, NoLock);
	return vacuum_table(toast, shrink) && !in_use;
}

bool
storage_vacuum(const TableDef *def, int32 stream_id, bool shrink)
{
	NameData name = storage_table_name(def->name, stream_id);
	Oid relid = get_relname_relid(NameStr(name), storage_namespace());
	bool done;

	PushActiveSnapshot(GetTransactionSnapshot());
	done = vacuum_table(relid, shrink);
	PopActiveSnapshot();
	return done;
}

void
storage_vacuum_all(int32 stream_id, bool shrink)
{
	List *tables = storage_tables(stream_id);
	ListCell *cell;

	PushActiveSnapshot(GetTransactionSnapshot());
	foreach (cell, tables)
		vacuum_table(lfirst_oid(cell), shrink);
	PopActiveSnapshot();
}
