/*
 * wrapper.c
 *	  The foreign-data wrapper behind every stream's relation.
 *
 * The server has one set of callbacks for two kinds of scan, and for INSERT
 * and DELETE.  This file sends each call to its place.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "parser/parsetree.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "fdw/delete.h"
#include "fdw/explain.h"
#include "fdw/group_plan.h"
#include "fdw/group_scan.h"
#include "fdw/insert.h"
#include "fdw/omitted_options.h"
#include "fdw/plan.h"
#include "fdw/row_scan.h"
#include "fdw/selection.h"
#include "fdw/wrapper.h"

void
wrapper_init(void)
{
	DefineCustomBoolVariable(
		"counter_rate.enable_pushdown",
		"Lets scans of streams apply conditions and compute aggregates.",
		"Results are the same either way.", &enable_pushdown, true, PGC_USERSET,
		GUC_EXPLAIN, NULL, NULL, NULL);
}

static ForeignScan *
plan_scan(PlannerInfo *root, RelOptInfo *rel, Oid relid, ForeignPath *path,
		  List *tlist, List *restrictions, Plan *outer)
{
	return IS_UPPER_REL(rel) ? group_plan_scan(root, path, tlist)
							 : plan_row_scan(rel, tlist, restrictions);
}

static bool
is_parallel_safe(PlannerInfo *root, RelOptInfo *rel, RangeTblEntry *entry)
{
	return true;
}

static bool
is_grouped(const ForeignScanState *node)
{
	return group_plan_is((ForeignScan *) node->ss.ps.plan);
}

/* This reads no storage, so it is the same for a mere EXPLAIN. */
static void
begin_scan(ForeignScanState *node, int flags)
{
	if (is_grouped(node))
		group_scan_begin(node);
	else
		row_scan_begin(node);
	if (!(flags & EXEC_FLAG_EXPLAIN_ONLY))
		warn_of_omitted_options(node);
}

static TupleTableSlot *
iterate_scan(ForeignScanState *node)
{
	return is_grouped(node) ? group_scan_next(node) : row_scan_next(node);
}

/* After this, the next call for a row begins a new pass. */
static void
end_pass(ForeignScanState *node)
{
	if (is_grouped(node))
		group_scan_stop(node);
	else
		row_scan_stop(node);
	selection_end(node->fdw_state);
}

static void
end_scan(ForeignScanState *node)
{
	end_pass(node);
	selection_close(node->fdw_state);
}

static int
supported_changes(Relation relation)
{
	return (1 << CMD_INSERT) | (1 << CMD_DELETE);
}

static void
add_targets(PlannerInfo *root, Index varno, RangeTblEntry *entry,
			Relation relation)
{
	if (root->parse->commandType == CMD_DELETE)
		delete_add_targets(root, varno, relation);
}

static List *
plan_change(PlannerInfo *root, ModifyTable *plan, Index varno, int index)
{
	if (plan->operation == CMD_UPDATE)
		ereport(ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg("cannot update stream \"%s\"",
						get_rel_name(planner_rt_fetch(varno, root)->relid)),
				 errhint("DELETE the samples, and INSERT corrected ones.")));
	return plan->operation == CMD_DELETE ? delete_plan(root) : NIL;
}

static void
begin_change(ModifyTableState *node, ResultRelInfo *target, List *private,
			 int index, int flags)
{
	if (node->operation == CMD_DELETE)
		delete_begin(node, target, private);
	else
		insert_begin(node, target);
}

static void
end_change(EState *estate, ResultRelInfo *target)
{
	if (delete_is_target(target))
		delete_finish(target);
	else
		insert_finish(estate, target);
}

static void
refuse_truncate(List *relations, DropBehavior behavior, bool restart)
{
	ereport(ERROR,
			(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			 errmsg("cannot truncate stream \"%s\"",
					RelationGetRelationName((Relation) linitial(relations))),
			 errhint("Use DELETE, which lets ingestion go on.")));
}

PG_FUNCTION_INFO_V1(counter_rate_wrapper_handler);
Datum
counter_rate_wrapper_handler(PG_FUNCTION_ARGS)
{
	FdwRoutine *routine = makeNode(FdwRoutine);

	routine->GetForeignRelSize = plan_rel_size;
	routine->GetForeignPaths = plan_paths;
	routine->GetForeignUpperPaths = group_plan_paths;
	routine->GetForeignPlan = plan_scan;
	routine->IsForeignScanParallelSafe = is_parallel_safe;
	routine->BeginForeignScan = begin_scan;
	routine->IterateForeignScan = iterate_scan;
	routine->ReScanForeignScan = end_pass;
	routine->EndForeignScan = end_scan;
	routine->ExplainForeignScan = explain_scan;

	routine->IsForeignRelUpdatable = supported_changes;
	routine->AddForeignUpdateTargets = add_targets;
	routine->PlanForeignModify = plan_change;
	routine->BeginForeignModify = begin_change;
	routine->ExecForeignInsert = insert_row;
	routine->ExecForeignDelete = delete_row;
	routine->EndForeignModify = end_change;
	routine->BeginForeignInsert = insert_begin;
	routine->EndForeignInsert = insert_finish;
	routine->ExecForeignTruncate = refuse_truncate;

	routine->PlanDirectModify = delete_plan_direct;
	routine->BeginDirectModify = begin_scan;
	routine->IterateDirectModify = delete_direct;
	routine->EndDirectModify = end_scan;
	routine->ExplainDirectModify = explain_scan;

	PG_RETURN_POINTER(routine);
}
