/*
 * bucket.h
 *	  A call of time_bucket in a query, as a calendar.
 */
#ifndef FDW_BUCKET_H
#define FDW_BUCKET_H

#include "nodes/execnodes.h"

#include "glue/calendar.h"

/*
 * Whether this calls our time_bucket, given a timestamptz as second argument.
 */
extern bool bucket_is_ours(const FuncExpr *call);

/* Prepare the arguments other than the time, for bucket_calendar. */
extern List *bucket_init(const FuncExpr *call, PlanState *node);

/* The calendar that they ask for now, or NULL if they make the bucket NULL. */
extern Calendar *bucket_calendar(List *arguments, ExprContext *econtext);

#endif
