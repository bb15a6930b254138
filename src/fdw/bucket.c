/*
 * bucket.c
 *	  A call of time_bucket in a query, as a calendar.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "fdw/bucket.h"

/* Ours is known by its symbol, whatever its schema and its namesakes. */
bool
bucket_is_ours(const FuncExpr *call)
{
	char *library;
	char *symbol;

	fmgr_symbol(call->funcid, &library, &symbol);
	return library != NULL &&
		   (strcmp(symbol, "counter_rate_time_bucket") == 0 ||
			strcmp(symbol, "counter_rate_time_bucket_zone") == 0);
}

List *
bucket_init(const FuncExpr *call, PlanState *node)
{
	return ExecInitExprList(list_delete_nth_cell(list_copy(call->args), 1),
							node);
}

/* The arguments are a width, perhaps a zone, and perhaps an origin. */
Calendar *
bucket_calendar(List *arguments, ExprContext *econtext)
{
	Interval *width = NULL;
	char *zone = NULL;
	TimestampTz origin;
	bool has_origin = false;
	ListCell *cell;

	foreach (cell, arguments)
	{
		ExprState *argument = lfirst(cell);
		Oid type = exprType((Node *) argument->expr);
		bool isnull;
		Datum value = ExecEvalExprSwitchContext(argument, econtext, &isnull);

		/* Only after a zone does a NULL origin mean the default. */
		if (isnull && zone != NULL)
			break;
		if (isnull)
			return NULL;
		if (type == INTERVALOID)
			width = DatumGetIntervalP(value);
		else if (type == TEXTOID)
			zone = TextDatumGetCString(value);
		else
		{
			origin = DatumGetTimestampTz(value);
			has_origin = true;
		}
	}
	return calendar_create(width, zone, has_origin ? &origin : NULL);
}
