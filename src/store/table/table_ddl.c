/*
 * table_ddl.c
 *	  Making, altering, dropping and measuring a stream's tables.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/pg_class.h"
#include "catalog/pg_namespace.h"
#include "commands/tablecmds.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "glue/compat.h"
#include "store/table/replication.h"
#include "store/table/table_ddl.h"

/* How often, and how many microseconds apart, to look for an idle moment. */
#define IDLE_TRIES 10
#define IDLE_PAUSE 3000

/* An empty table that takes no more than this is not worth new files. */
#define EMPTY_TABLE_BYTES (8 * BLCKSZ)

static Oid
storage_owner(void)
{
	return GetSysCacheOid1(NAMESPACEOID, Anum_pg_namespace_nspowner,
						   ObjectIdGetDatum(storage_namespace()));
}

static void
run(const char *statements)
{
	if (SPI_execute(statements, false, 0) < 0)
		elog(ERROR, "could not run \"%s\"", statements);
}

/* Take back what ALTER DEFAULT PRIVILEGES has given to others. */
static void
revoke_grants(const char *name, Oid owner)
{
	HeapTuple row = SearchSysCache2(RELNAMENSP, CStringGetDatum(name),
									ObjectIdGetDatum(storage_namespace()));
	Oid *roles = NULL;
	int count = 0;
	bool no_grants;
	Datum grants;

	if (!HeapTupleIsValid(row))
		elog(ERROR, "cache lookup failed for table \"%s\"", name);
	grants = SysCacheGetAttr(RELNAMENSP, row, Anum_pg_class_relacl, &no_grants);
	if (!no_grants)
		count = aclmembers(DatumGetAclP(grants), &roles);
	ReleaseSysCache(row);

	if (!no_grants)
		run(psprintf("REVOKE ALL ON %s FROM PUBLIC", name));
	for (int i = 0; i < count; i++)
		if (roles[i] != owner)
			run(psprintf("REVOKE ALL ON %s FROM %s", name,
						 quote_identifier(GetUserNameFromId(roles[i], false))));
}

static void
pin_setting(const char *name, const char *value)
{
	set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE,
					  true, 0, false);
}

/* What to restore after DDL.  On an error, the abort does that. */
typedef struct Caller
{
	Oid user;
	int security_context;
	int settings;
} Caller;

static Caller
begin_ddl(void)
{
	Caller caller;

	GetUserIdAndSecContext(&caller.user, &caller.security_context);
	SetUserIdAndSecContext(storage_owner(), caller.security_context |
												SECURITY_LOCAL_USERID_CHANGE |
												SECURITY_RESTRICTED_OPERATION);
	caller.settings = NewGUCNestLevel();
	pin_setting("search_path", STORAGE_SCHEMA ", pg_temp");
	pin_setting("default_tablespace", "");
	pin_setting("default_table_access_method", "heap");
	SPI_connect();
	return caller;
}

static void
end_ddl(Caller caller)
{
	SPI_finish();
	AtEOXact_GUC(false, caller.settings);
	SetUserIdAndSecContext(caller.user, caller.security_context);
}

void
storage_create(const TableDef *def, int32 stream_id)
{
	NameData name = storage_table_name(def->name, stream_id);
	Caller caller = begin_ddl();

	run(psprintf(def->ddl, NameStr(name)));
	revoke_grants(NameStr(name), GetUserId());
	end_ddl(caller);
	(void) replica_identity_add(
		get_relname_relid(NameStr(name), storage_namespace()));
}

List *
storage_tables(int32 stream_id)
{
	NameData low = storage_table_name("", stream_id);
	NameData high = storage_table_name("~", stream_id);
	Oid schema = storage_namespace();
	Relation catalog = table_open(RelationRelationId, AccessShareLock);
	List *tables = NIL;
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple row;

	ScanKeyInit(&keys[0], Anum_pg_class_relname, BTGreaterStrategyNumber,
				F_NAMEGT, NameGetDatum(&low));
	ScanKeyInit(&keys[1], Anum_pg_class_relname, BTLessStrategyNumber, F_NAMELT,
				NameGetDatum(&high));
	scan =
		systable_beginscan(catalog, ClassNameNspIndexId, true, NULL, 2, keys);
	while (HeapTupleIsValid(row = systable_getnext(scan)))
	{
		Form_pg_class class = (Form_pg_class) GETSTRUCT(row);

		if (class->relnamespace == schema && class->relkind == RELKIND_RELATION)
			tables = lappend_oid(tables, class->oid);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return tables;
}

void
storage_drop(int32 stream_id)
{
	ObjectAddresses *objects = new_object_addresses();
	List *tables = storage_tables(stream_id);
	ListCell *cell;

	foreach (cell, tables)
	{
		ObjectAddress table;

		ObjectAddressSet(table, RelationRelationId, lfirst_oid(cell));
		add_exact_object_address(&table, objects);
	}
	performMultipleDeletions(objects, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
	free_object_addresses(objects);
}

static int64
total_size(Oid relid)
{
	return DatumGetInt64(
		DirectFunctionCall1(pg_total_relation_size, ObjectIdGetDatum(relid)));
}

int64
storage_total_size(Table *table)
{
	return total_size(RelationGetRelid(table->relation));
}

int64
storage_size(int32 stream_id)
{
	List *tables = storage_tables(stream_id);
	int64 size = 0;
	ListCell *cell;

	foreach (cell, tables)
		size += total_size(lfirst_oid(cell));
	return size;
}

bool
storage_is_idle(Oid relid)
{
	LOCKTAG tag;
	int holders;

	SET_LOCKTAG_RELATION(tag, MyDatabaseId, relid);
	for (int tries = 1;; tries++)
	{
		pfree(GetLockConflicts(&tag, AccessExclusiveLock, &holders));
		if (holders == 0 || tries == IDLE_TRIES)
			return holders == 0;
		pg_usleep(IDLE_PAUSE);
		CHECK_FOR_INTERRUPTS();
	}
}

bool
storage_is_complete(const TableDef *def, int32 stream_id)
{
	Table *table = storage_open(def, stream_id, AccessShareLock);
	Oid relid = RelationGetRelid(table->relation);
	bool complete = storage_has_column(table, table->columns - 1);

	storage_close(table);
	UnlockRelationOid(relid, AccessShareLock);
	return complete;
}

bool
storage_is_used(const char *role, int32 stream_id)
{
	NameData name = storage_table_name(role, stream_id);
	LOCKTAG tag;

	SET_LOCKTAG_RELATION(tag, MyDatabaseId,
						 get_relname_relid(NameStr(name), storage_namespace()));
	return compat_lock_held(&tag, AccessShareLock) ||
		   compat_lock_held(&tag, RowExclusiveLock);
}

bool
storage_try_add_column(const TableDef *def, int32 stream_id, const char *column)
{
	return storage_is_complete(def, stream_id) ||
		   storage_try_alter(def, stream_id, AccessExclusiveLock,
							 psprintf("ALTER TABLE %%1$s ADD %s", column));
}

/*
 * The strongest lock would also have to wait for a vacuum of the TOAST table.
 */
static bool
try_lock(Oid relid, LOCKMODE mode)
{
	Relation table = table_open(relid, AccessShareLock);
	Oid toast = table->rd_rel->reltoastrelid;

	table_close(table, AccessShareLock);
	return (!OidIsValid(toast) ||
			ConditionalLockRelationOid(toast, ShareUpdateExclusiveLock)) &&
		   (mode != AccessExclusiveLock || storage_is_idle(relid)) &&
		   ConditionalLockRelationOid(relid, mode);
}

bool
storage_try_alter(const TableDef *def, int32 stream_id, LOCKMODE mode,
				  const char *statements)
{
	NameData name = storage_table_name(def->name, stream_id);
	Caller caller;

	if (!try_lock(get_relname_relid(NameStr(name), storage_namespace()), mode))
		return false;
	caller = begin_ddl();
	run(psprintf(statements, NameStr(name)));
	end_ddl(caller);
	return true;
}

static char *
unmarked_name(const TableDef *def, int32 stream_id, const char *suffix)
{
	NameData table = storage_table_name(def->name, stream_id);

	return psprintf("%s_%s", NameStr(table), suffix);
}

bool
storage_index_is_marked(const TableDef *def, int32 stream_id,
						const char *suffix)
{
	return !OidIsValid(get_relname_relid(unmarked_name(def, stream_id, suffix),
										 storage_namespace()));
}

bool
storage_mark_index(const TableDef *def, int32 stream_id, const char *suffix,
				   bool wait)
{
	char *name = unmarked_name(def, stream_id, suffix);
	Caller caller;
	Oid index;

	if (storage_index_is_marked(def, stream_id, suffix))
		return true;
	PreventCommandIfReadOnly("a change to a stream");

	/* After a wait, this looks the name up again. */
	caller = begin_ddl();
	index = RangeVarGetRelidExtended(
		makeRangeVar(STORAGE_SCHEMA, name, -1), ShareUpdateExclusiveLock,
		RVR_MISSING_OK | (wait ? 0 : RVR_SKIP_LOCKED), NULL, NULL);
	if (OidIsValid(index))
		RenameRelationInternal(index, psprintf("%s" INDEX_MARK, name), true,
							   true);
	end_ddl(caller);
	CommandCounterIncrement();
	return storage_index_is_marked(def, stream_id, suffix);
}

/* Whether a table has no pages, but its indexes have many. */
static bool
is_empty_but_bloated(Relation table)
{
	return RelationGetNumberOfBlocks(table) == 0 &&
		   total_size(RelationGetRelid(table)) > EMPTY_TABLE_BYTES;
}

/* With no row in it, TRUNCATE takes nothing from any snapshot. */
static void
renew_if_bloated(Oid relid)
{
	Relation table = table_open(relid, AccessShareLock);
	NameData name = table->rd_rel->relname;
	bool renew = is_empty_but_bloated(table) &&
				 try_lock(relid, AccessExclusiveLock) &&
				 is_empty_but_bloated(table);

	table_close(table, AccessShareLock);
	if (renew)
	{
		Caller caller = begin_ddl();

		run(psprintf("TRUNCATE ONLY %s", quote_identifier(NameStr(name))));
		end_ddl(caller);
	}
}

void
storage_renew_empty(int32 stream_id)
{
	List *tables = storage_tables(stream_id);
	ListCell *cell;

	PushActiveSnapshot(GetTransactionSnapshot());
	foreach (cell, tables)
		renew_if_bloated(lfirst_oid(cell));
	PopActiveSnapshot();
}
