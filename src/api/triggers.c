/*
 * triggers.c
 *	  Event triggers, which keep streams in step with ordinary DDL.
 *
 * The catalog knows a relation by its OID and takes the name and owner from
 * pg_class, so renames and changes of schema or owner need nothing from here.
 */
#include "postgres.h"

#include "catalog/pg_extension_d.h"
#include "catalog/pg_inherits.h"
#include "commands/event_trigger.h"
#include "commands/extension.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"

#include "glue/compat.h"
#include "ingest/control.h"
#include "store/catalog/relation.h"
#include "store/table/replication.h"
#include "store/table/table.h"
#include "store/table/table_ddl.h"

PG_FUNCTION_INFO_V1(counter_rate_after_alter);
PG_FUNCTION_INFO_V1(counter_rate_after_drop);
PG_FUNCTION_INFO_V1(counter_rate_after_publication);
PG_FUNCTION_INFO_V1(counter_rate_before_drop_extension);

static EventTriggerData *
trigger_data(FunctionCallInfo fcinfo)
{
	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("function was not called as an event trigger"));
	return (EventTriggerData *) fcinfo->context;
}

/*
 * Checking the result, not the command, covers every way there is to reach a
 * column, such as through a parent table.
 */
static void
check_columns(Oid relid)
{
	const Stream *stream = stream_open(relid, AccessShareLock, true);

	if (stream != NULL && !relation_matches(stream))
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot change the columns of stream \"%s\"", stream->name),
			errhint("Use counter_rate.alter_stream to add a label, or a "
					"view to show other columns."));
}

Datum
counter_rate_after_alter(PG_FUNCTION_ARGS)
{
	ListCell *altered;
	ListCell *heir;

	(void) trigger_data(fcinfo);
	foreach (altered, relations_altered())
		foreach (heir, find_all_inheritors(lfirst_oid(altered), NoLock, NULL))
			check_columns(lfirst_oid(heir));
	PG_RETURN_VOID();
}

Datum
counter_rate_after_drop(PG_FUNCTION_ARGS)
{
	ListCell *cell;

	(void) trigger_data(fcinfo);
	foreach (cell, relations_dropped())
	{
		Oid relid = lfirst_oid(cell);
		int32 id = stream_id(relid);

		if (id == 0)
			continue;
		if (get_rel_name(relid) != NULL)
			check_columns(relid);
		else
		{
			stream_delete(relid);
			control_stream_dropped(relid, id);
			storage_drop(id);
		}
	}
	PG_RETURN_VOID();
}

Datum
counter_rate_after_publication(PG_FUNCTION_ARGS)
{
	CreatePublicationStmt *create =
		castNode(CreatePublicationStmt, trigger_data(fcinfo)->parsetree);

	if (create->for_all_tables && stream_list() != NIL)
		publication_warn(create->pubname, "the tables of every stream");
	PG_RETURN_VOID();
}

/*
 * Workers lock a stream's relation and then its storage.  DROP EXTENSION would
 * take them in any order, and so might deadlock, unless the relations go first.
 */
Datum
counter_rate_before_drop_extension(PG_FUNCTION_ARGS)
{
	DropStmt *drop = castNode(DropStmt, trigger_data(fcinfo)->parsetree);
	ListCell *cell;

	if (drop->behavior == DROP_CASCADE &&
		list_member(drop->objects, makeString("counter_rate")) &&
		compat_owns_extension(get_extension_oid("counter_rate", false),
							  GetUserId()))
		foreach (cell, stream_list())
			LockRelationOid(lfirst_oid(cell), AccessExclusiveLock);
	PG_RETURN_VOID();
}
