/*
 * explain.c
 *	  What EXPLAIN says about a scan of a stream.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/ruleutils.h"

#include "fdw/explain.h"
#include "fdw/group_plan.h"
#include "fdw/selection.h"
#include "glue/compat.h"

#include COMPAT_EXPLAIN_FORMAT_H
#include COMPAT_EXPLAIN_STATE_H

/*
 * Make an expression stand on its own, over one relation.  A wrapper is not
 * told the nodes above it, so what they pass down is shown as $n.
 */
static Node *
detach(Node *node, void *arg)
{
	if (node == NULL)
		return NULL;
	if (IsA(node, Var))
	{
		Var *var = (Var *) node;

		return (Node *) makeVar(1, var->varattno, var->vartype, var->vartypmod,
								var->varcollid, 0);
	}
	node = expression_tree_mutator(node, detach, arg);
	if (IsA(node, Param))
		((Param *) node)->paramkind = PARAM_EXTERN;
	return node;
}

static void
show_expression(const char *label, void *expression, const Stream *stream,
				ExplainState *es)
{
	List *context = deparse_context_for(stream->name, stream->relid);

	ExplainPropertyText(
		label,
		deparse_expression(detach(expression, NULL), context, false, false),
		es);
}

/* Show the conditions whose kinds are from "first" to "last". */
static void
show_conditions(const char *label, const Selection *selection,
				ConditionKind first, ConditionKind last, ExplainState *es)
{
	List *clauses = NIL;
	ListCell *cell;

	foreach (cell, selection->conditions)
	{
		Condition *condition = lfirst(cell);

		if (condition->kind >= first && condition->kind <= last)
			clauses = lappend(clauses, condition->clause);
	}
	if (clauses != NIL)
		show_expression(label, make_ands_explicit(clauses),
						selection->columns->stream, es);
}

static void
show_grouping(const ForeignScan *plan, const Stream *stream, ExplainState *es)
{
	int key_count = group_plan_key_count(plan);
	List *keys = NIL;
	List *aggregates = NIL;
	ListCell *cell;

	foreach (cell, plan->fdw_scan_tlist)
	{
		Expr *output = lfirst_node(TargetEntry, cell)->expr;

		if (foreach_current_index(cell) < key_count)
			keys = lappend(keys, output);
		else if (IsA(output, Aggref))
			aggregates = lappend(aggregates, output);
	}
	ExplainPropertyText("Stream", stream->name, es);
	if (keys != NIL)
		show_expression("Group Key", keys, stream, es);
	if (aggregates != NIL)
		show_expression("Aggregates", aggregates, stream, es);
}

void
explain_scan(ForeignScanState *node, ExplainState *es)
{
	const ForeignScan *plan = (ForeignScan *) node->ss.ps.plan;
	const Selection *selection = node->fdw_state;

	if (group_plan_is(plan))
		show_grouping(plan, selection->columns->stream, es);
	show_conditions("Time Cond", selection, CONDITION_TIME, CONDITION_TIME, es);
	show_conditions("Series Cond", selection, CONDITION_METRIC,
					CONDITION_CONTAINS, es);
	show_conditions("Series Filter", selection, CONDITION_SERIES,
					CONDITION_SERIES, es);
	if (selection->latest)
		ExplainPropertyText("Samples", "latest of each series", es);
	if (es->analyze)
	{
		CrCursorStats blocks;
		int64 series = selection_stats(selection, &blocks);

		ExplainPropertyInteger("Series Read", NULL, series, es);
		ExplainPropertyUInteger("Blocks Skipped", NULL, blocks.skipped, es);
		ExplainPropertyUInteger("Blocks Summarised", NULL, blocks.summarised,
								es);
		ExplainPropertyUInteger("Blocks Decoded", NULL, blocks.decoded, es);
	}
}
