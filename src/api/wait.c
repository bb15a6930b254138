/*
 * wait.c
 *	  wait_for_stream and seal_stream.
 */
#include "postgres.h"

#include "executor/execdesc.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "tcop/pquery.h"
#include "utils/acl.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "ingest/wait.h"
#include "store/catalog/stream.h"

/* A running query's snapshot is registered by its QueryDesc and its EState. */
#define QUERY_REGISTRATIONS 2

PG_FUNCTION_INFO_V1(counter_rate_wait_for_stream);
PG_FUNCTION_INFO_V1(counter_rate_seal_stream);

/*
 * Whether the client's statement is a SELECT of this call and nothing else, and
 * no cursor is open.  Only a client's statement has a portal without a name.
 */
static bool
is_whole_statement(FunctionCallInfo fcinfo)
{
	Plan *plan;

	if (ActivePortal == NULL || ActivePortal->name[0] != '\0' ||
		ActivePortal->queryDesc == NULL || !ThereAreNoReadyPortals())
		return false;
	plan = ActivePortal->queryDesc->plannedstmt->planTree;
	return IsA(plan, Result) && outerPlan(plan) == NULL &&
		   list_length(plan->targetlist) == 1 &&
		   (Node *) linitial_node(TargetEntry, plan->targetlist)->expr ==
			   fcinfo->flinfo->fn_expr;
}

/*
 * Whether the statement's snapshot is the only one, and nothing else shares it.
 * An open large object, for one, keeps a snapshot until the transaction ends.
 */
static bool
has_only_snapshot(const QueryDesc *query)
{
	InvalidateCatalogSnapshot();
	return ThereAreNoPriorRegisteredSnapshots() &&
		   GetActiveSnapshot() == query->snapshot &&
		   query->snapshot->regd_count == QUERY_REGISTRATIONS;
}

/* The arguments are the stream and the timeout. */
static WaitRequest
read_request(FunctionCallInfo fcinfo)
{
	Datum deadline = DirectFunctionCall2(
		timestamptz_pl_interval, TimestampTzGetDatum(GetCurrentTimestamp()),
		PG_GETARG_DATUM(1));

	return (WaitRequest){.relid = PG_GETARG_OID(0),
						 .deadline = DatumGetTimestampTz(deadline),
						 .snapshot_is_spent =
							 is_whole_statement(fcinfo) &&
							 has_only_snapshot(ActivePortal->queryDesc)};
}

Datum
counter_rate_wait_for_stream(PG_FUNCTION_ARGS)
{
	Oid relid = PG_GETARG_OID(0);

	if (pg_class_aclmask(relid, GetUserId(), ACL_SELECT | ACL_INSERT,
						 ACLMASK_ANY) == 0)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FOREIGN_TABLE,
					   get_rel_name(relid));
	PG_RETURN_BOOL(wait_until_consumed(read_request(fcinfo)));
}

Datum
counter_rate_seal_stream(PG_FUNCTION_ARGS)
{
	PreventCommandIfReadOnly("seal_stream()");
	stream_check_owner(PG_GETARG_OID(0));
	PG_RETURN_BOOL(wait_until_sealed(read_request(fcinfo)));
}
