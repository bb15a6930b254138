/*
 * relation_origin.c
 *	  The table whose metrics and values a relation shows, through any views.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_inherits.h"
#include "rewrite/rewriteHandler.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "query/relation_origin.h"

Oid
column_origin(Oid relid, const char *name)
{
	AttrNumber number = get_attnum(relid, name);
	List *views = NIL; /* they can be made to refer to each other */

	while (number > 0 && get_rel_relkind(relid) == RELKIND_VIEW &&
		   !list_member_oid(views, relid))
	{
		Relation view = relation_open(relid, AccessShareLock);
		const TargetEntry *column =
			list_nth(get_view_query(view)->targetList, number - 1);

		views = lappend_oid(views, relid);
		relid = column->resorigtbl;
		number = column->resorigcol;
		relation_close(view, NoLock);
	}
	return number > 0 && number == get_attnum(relid, name) ? relid : InvalidOid;
}

RelationOrigin
relation_origin(Oid relid)
{
	RelationOrigin origin = {column_origin(relid, "value")};
	ListCell *cell;

	if (!OidIsValid(origin.relid) ||
		origin.relid != column_origin(relid, "metric"))
		return (RelationOrigin){InvalidOid};
	LockRelationOid(origin.relid, AccessShareLock);
	origin.stream = stream_open(origin.relid, AccessShareLock, true);
	foreach (cell, find_all_inheritors(origin.relid, NoLock, NULL))
		origin.is_remote |=
			get_rel_relkind(lfirst_oid(cell)) == RELKIND_FOREIGN_TABLE &&
			stream_id(lfirst_oid(cell)) == 0;
	return origin;
}
