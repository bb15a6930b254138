/*
 * value_calls.h
 *	  Finding the aggregates that a statement applies to a scan's values.
 *
 * The finished plan is searched, and not the query, so that a value is followed
 * through views, subqueries, joins and partitions in one way, and a prepared
 * statement is searched each time that it runs.
 */
#ifndef FDW_VALUE_CALLS_H
#define FDW_VALUE_CALLS_H

#include "nodes/execnodes.h"

/* A call of an aggregate, also as a window function, and its argument list. */
typedef struct ValueCall
{
	Oid function;
	List *arguments; /* of Expr */
	int position;	 /* of the first that is made from the column "value" */
} ValueCall;

/* The function of the first such call that passes a test, or InvalidOid. */
extern Oid find_value_call(ForeignScanState *node,
						   bool (*test)(const ValueCall *call));

#endif
