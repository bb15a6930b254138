/*
 * delete.c
 *	  DELETE on a stream's relation.
 *
 * A row is identified by its series, time and value, which stay the same when
 * a seal or a compaction moves it.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/appendinfo.h"
#include "utils/hsearch.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "fdw/delete.h"
#include "fdw/plan.h"
#include "fdw/selection.h"
#include "glue/value.h"
#include "store/samples/delete.h"
#include "store/samples/samples.h"

typedef struct Victim
{
	int64 series_id;
	CrSample sample;
} Victim;

typedef struct Deletion
{
	CmdType operation; /* first, as in every ri_FdwState of ours */
	Columns *columns;
	SampleDelete *deletion;

	/* Where the plan's rows have the identity, and the row to return. */
	AttrNumber junk[COLUMN_LABEL];
	AttrNumber whole_row;

	HTAB *seen; /* of Victim, if a join can repeat a row */
} Deletion;

static const ColumnRole identity[] = {COLUMN_SERIES_ID, COLUMN_TS,
									  COLUMN_VALUE};

/* Partitions of one table may share a name only for the very same Var. */
static char *
junk_name(const Columns *columns, ColumnRole role)
{
	return psprintf("stream_%s_%d", columns_name(columns, columns->index[role]),
					columns->index[role]);
}

void
delete_add_targets(PlannerInfo *root, Index varno, Relation relation)
{
	Columns *columns =
		columns_open(RelationGetRelid(relation), RowExclusiveLock);

	for (size_t i = 0; i < lengthof(identity); i++)
	{
		int index = columns->index[identity[i]];
		Form_pg_attribute column = TupleDescAttr(columns->desc, index);

		add_row_identity_var(root,
							 makeVar(varno, index + 1, column->atttypid,
									 column->atttypmod, InvalidOid, 0),
							 varno, junk_name(columns, identity[i]));
	}
	/* Row triggers get theirs under the name "wholerow", from the server. */
	if (root->parse->returningList != NIL ||
		(relation->trigdesc && relation->trigdesc->trig_delete_after_row))
		add_row_identity_var(
			root,
			makeVar(varno, InvalidAttrNumber, RECORDOID, -1, InvalidOid, 0),
			varno, "stream_row");
}

/* The result is one Boolean: whether the plan can give a row twice. */
List *
delete_plan(PlannerInfo *root)
{
	Relids joined = bms_copy(root->all_baserels);
	ListCell *cell;

	foreach (cell, root->join_info_list)
	{
		SpecialJoinInfo *join = lfirst(cell);

		if (join->jointype == JOIN_SEMI || join->jointype == JOIN_ANTI)
			joined = bms_del_members(joined, join->syn_righthand);
	}
	return list_make1(makeBoolean(bms_membership(joined) == BMS_MULTIPLE));
}

void
delete_begin(ModifyTableState *node, ResultRelInfo *target, List *private)
{
	Deletion *deletion = palloc0(sizeof(Deletion));
	List *tlist = outerPlanState(node)->plan->targetlist;

	deletion->operation = CMD_DELETE;
	deletion->columns = columns_open(RelationGetRelid(target->ri_RelationDesc),
									 RowExclusiveLock);
	samples_lock_for_writing(deletion->columns->stream);
	deletion->deletion = sample_delete_begin(deletion->columns->stream,
											 node->ps.state->es_snapshot);
	for (size_t i = 0; i < lengthof(identity); i++)
	{
		char *name = junk_name(deletion->columns, identity[i]);

		deletion->junk[identity[i]] = ExecFindJunkAttributeInTlist(tlist, name);
		if (!AttributeNumberIsValid(deletion->junk[identity[i]]))
			elog(ERROR, "could not find junk column \"%s\"", name);
	}
	deletion->whole_row = ExecFindJunkAttributeInTlist(tlist, "stream_row");
	if (boolVal(linitial(private)))
	{
		HASHCTL control = {.keysize = sizeof(Victim),
						   .entrysize = sizeof(Victim),
						   .hcxt = CurrentMemoryContext};

		deletion->seen =
			hash_create("counter_rate deleted rows", 1024, &control,
						HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	}
	target->ri_FdwState = deletion;
}

static Datum
junk_value(TupleTableSlot *row, AttrNumber number)
{
	bool isnull;
	Datum datum = ExecGetJunkAttribute(row, number, &isnull);

	if (isnull)
		elog(ERROR, "a row to delete has no identity");
	return datum;
}

TupleTableSlot *
delete_row(EState *estate, ResultRelInfo *target, TupleTableSlot *slot,
		   TupleTableSlot *row)
{
	Deletion *deletion = target->ri_FdwState;
	MemoryContext caller =
		MemoryContextSwitchTo(GetPerTupleMemoryContext(estate));
	const AttrNumber *junk = deletion->junk;
	bool repeated = false;
	bool deleted;
	Victim victim;

	victim.series_id = DatumGetInt64(junk_value(row, junk[COLUMN_SERIES_ID]));
	victim.sample.time = DatumGetTimestampTz(junk_value(row, junk[COLUMN_TS]));
	victim.sample.value =
		stored_value_from_datum(junk_value(row, junk[COLUMN_VALUE]),
								deletion->columns->stream->value_type);
	if (deletion->seen != NULL)
		hash_search(deletion->seen, &victim, HASH_ENTER, &repeated);
	deleted =
		!repeated && sample_delete_add(deletion->deletion, victim.series_id,
									   &victim.sample, 1) > 0;
	if (deleted && AttributeNumberIsValid(deletion->whole_row))
		ExecStoreHeapTupleDatum(junk_value(row, deletion->whole_row), slot);
	MemoryContextSwitchTo(caller);
	return deleted ? slot : NULL;
}

bool
delete_is_target(const ResultRelInfo *target)
{
	const CmdType *operation = target->ri_FdwState;

	return operation != NULL && *operation == CMD_DELETE;
}

void
delete_finish(ResultRelInfo *target)
{
	Deletion *deletion = target->ri_FdwState;

	sample_delete_end(deletion->deletion);
}

bool
delete_plan_direct(PlannerInfo *root, ModifyTable *plan, Index varno,
				   int subplan_index)
{
	ForeignScan *scan = (ForeignScan *) outerPlan(plan);

	/* Only a statement that does nothing else. */
	if (!enable_pushdown || plan->operation != CMD_DELETE || !plan->canSetTag ||
		root->parent_root != NULL || root->parse->hasModifyingCTE ||
		plan->returningLists != NIL || !IsA(scan, ForeignScan) ||
		scan->scan.scanrelid != varno || scan->scan.plan.qual != NIL)
		return false;
	scan->operation = CMD_DELETE;
	scan->resultRelation = varno;
	return true;
}

/* Stale marks go too, but only rows are counted. */
static uint64
delete_samples(SampleDelete *deletion, CrKind kind, int64 series_id,
			   const CrSample *samples, size_t count)
{
	uint64 rows = 0;

	for (size_t start = 0, end = 0; start < count; start = end)
	{
		bool stale = cr_value_is_stale(kind, samples[start].value);
		uint64 deleted;

		while (end < count &&
			   cr_value_is_stale(kind, samples[end].value) == stale)
			end++;
		deleted = sample_delete_add(deletion, series_id, samples + start,
									end - start);
		rows += stale ? 0 : deleted;
	}
	return rows;
}

TupleTableSlot *
delete_direct(ForeignScanState *node)
{
	Selection *selection = node->fdw_state;
	TupleTableSlot *none = ExecClearTuple(node->ss.ss_ScanTupleSlot);
	MemoryContext caller;
	SampleDelete *deletion;
	uint64 count = 0;
	ListCell *cell;

	if (selection->begun)
		return none;
	samples_lock_for_writing(selection->columns->stream);
	selection_begin(selection);
	if (selection->series == NIL)
		return none;

	caller = MemoryContextSwitchTo(selection->context);
	deletion = sample_delete_begin(selection->columns->stream,
								   node->ss.ps.state->es_snapshot);
	foreach (cell, selection->series)
	{
		Series *series = lfirst(cell);
		CrCursor *cursor = reader_open(selection->reader, series);
		const CrBlock *block;

		CHECK_FOR_INTERRUPTS();
		while ((block = cr_cursor_next(cursor)) != NULL)
			count += delete_samples(deletion, selection->columns->stream->kind,
									series->id, cr_cursor_samples(cursor),
									block->count);
		reader_release(selection->reader, cursor);
	}
	sample_delete_end(deletion);
	MemoryContextSwitchTo(caller);

	node->ss.ps.state->es_processed += count;
	if (node->ss.ps.instrument != NULL)
		node->ss.ps.instrument->tuplecount += count;
	return none;
}
