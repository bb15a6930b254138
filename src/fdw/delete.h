/*
 * delete.h
 *	  DELETE on a stream's relation.
 */
#ifndef FDW_DELETE_H
#define FDW_DELETE_H

#include "foreign/fdwapi.h"

#include "store/catalog/stream.h"

/* Row by row, for any statement. */
extern void delete_add_targets(PlannerInfo *root, Index varno,
							   Relation relation);
extern List *delete_plan(PlannerInfo *root);
extern void delete_begin(ModifyTableState *node, ResultRelInfo *target,
						 List *private);
extern TupleTableSlot *delete_row(EState *estate, ResultRelInfo *target,
								  TupleTableSlot *slot, TupleTableSlot *row);

/* Whether delete_begin, rather than insert_begin, has begun on a target. */
extern bool delete_is_target(const ResultRelInfo *target);

/* Write what is pending. */
extern void delete_finish(ResultRelInfo *target);

/* Without making rows, when all conditions are pushed and none is returned. */
extern bool delete_plan_direct(PlannerInfo *root, ModifyTable *plan,
							   Index varno, int subplan_index);
extern TupleTableSlot *delete_direct(ForeignScanState *node);

#endif
