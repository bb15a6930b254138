/*
 * value_calls.c
 *	  Finding the aggregates that a statement applies to a scan's values.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"

#include "fdw/selection.h"
#include "fdw/value_calls.h"

typedef struct Search
{
	const Columns *columns;
	const Plan *scan;
	List *subplans;	  /* of the statement */
	const Plan *plan; /* whose expressions are being read */
	bool (*test)(const ValueCall *call);
	Oid aggregate; /* the one that was found */
} Search;

/* The nodes that give a node its rows, but for the inner side of a join. */
static List *
outer_inputs(const Plan *plan)
{
	if (IsA(plan, Append))
		return ((const Append *) plan)->appendplans;
	if (IsA(plan, MergeAppend))
		return ((const MergeAppend *) plan)->mergeplans;
	if (IsA(plan, SubqueryScan))
		return list_make1(((const SubqueryScan *) plan)->subplan);
	return plan->lefttree ? list_make1(plan->lefttree) : NIL;
}

/* Whether an expression is made from the scan's column "value". */
static bool
uses_value(Node *node, void *arg)
{
	Search below = *(Search *) arg;
	const Plan *plan = below.plan;
	const Var *var = (Var *) node;
	List *inputs;
	ListCell *cell;

	if (node == NULL)
		return false;
	if (!IsA(node, Var))
		return expression_tree_walker(node, uses_value, arg);
	if (plan == below.scan)
		return var->varno != INDEX_VAR &&
			   columns_role(below.columns, var->varattno) == COLUMN_VALUE;

	check_stack_depth();
	if (IsA(plan, CteScan))
		inputs = list_make1(
			list_nth(below.subplans, ((const CteScan *) plan)->ctePlanId - 1));
	else if (var->varno == INNER_VAR)
		inputs = list_make1(plan->righttree);
	else if (var->varno == OUTER_VAR || IsA(plan, SubqueryScan))
		inputs = outer_inputs(plan);
	else
		return false;
	foreach (cell, inputs)
	{
		TargetEntry *column;

		below.plan = lfirst(cell);
		column = get_tle_by_resno(below.plan->targetlist, var->varattno);
		if (column != NULL && uses_value((Node *) column->expr, &below))
			return true;
	}
	return false;
}

static bool
is_wanted_call(Search *search, Oid function, List *arguments)
{
	ListCell *cell;

	search->aggregate = function;
	foreach (cell, arguments)
		if (uses_value(lfirst(cell), search))
			return search->test(
				&(ValueCall){function, arguments, foreach_current_index(cell)});
	return false;
}

static bool
expression_has_call(Node *node, void *search)
{
	List *arguments = NIL;
	ListCell *cell;

	if (node == NULL)
		return false;
	if (IsA(node, WindowFunc) && ((WindowFunc *) node)->winagg)
		return is_wanted_call(search, ((WindowFunc *) node)->winfnoid,
							  ((WindowFunc *) node)->args);
	if (!IsA(node, Aggref))
		return expression_tree_walker(node, expression_has_call, search);
	foreach (cell, ((Aggref *) node)->args)
		if (!lfirst_node(TargetEntry, cell)->resjunk)
			arguments =
				lappend(arguments, lfirst_node(TargetEntry, cell)->expr);
	return is_wanted_call(search, ((Aggref *) node)->aggfnoid, arguments);
}

/* Search these nodes, of which some may be NULL, and all below them. */
static bool
plans_have_call(Search *search, List *plans)
{
	ListCell *cell;

	check_stack_depth();
	foreach (cell, plans)
	{
		const Plan *plan = lfirst(cell);
		List *expressions;

		if (plan == NULL)
			continue;
		expressions = plan == search->scan
						  ? ((const ForeignScan *) plan)->fdw_scan_tlist
						  : list_make2(plan->targetlist, plan->qual);
		search->plan = plan;
		if (expression_has_call((Node *) expressions, search) ||
			plans_have_call(search, outer_inputs(plan)) ||
			plans_have_call(search, list_make1(plan->righttree)))
			return true;
	}
	return false;
}

Oid
find_value_call(ForeignScanState *node, bool (*test)(const ValueCall *call))
{
	const PlannedStmt *statement = node->ss.ps.state->es_plannedstmt;
	Search search = {((Selection *) node->fdw_state)->columns, node->ss.ps.plan,
					 statement->subplans, .test = test};
	List *plans =
		list_concat(list_make1(statement->planTree), statement->subplans);

	return plans_have_call(&search, plans) ? search.aggregate : InvalidOid;
}
