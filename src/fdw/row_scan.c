/*
 * row_scan.c
 *	  A plan node that gives a row for each selected sample.
 *
 * Rows come a series at a time, and within it in time order.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "fdw/downsampled_scan.h"
#include "fdw/row_scan.h"
#include "fdw/selection.h"
#include "glue/value.h"

typedef struct RowScan
{
	Selection selection;
	bool reads_value;

	int next_series;
	CrCursor *cursor;
	TupleTableSlot *series; /* the cursor's */
	const CrSample *next;	/* in the cursor's current block */
	const CrSample *end;
} RowScan;

void
row_scan_begin(ForeignScanState *node)
{
	ForeignScan *plan = (ForeignScan *) node->ss.ps.plan;
	RowScan *scan = palloc0(sizeof(RowScan));

	selection_init(&scan->selection, &node->ss.ps,
				   RelationGetRelid(node->ss.ss_currentRelation),
				   plan->fdw_exprs);
	scan->reads_value = boolVal(linitial(plan->fdw_private));
	scan->selection.latest = boolVal(lsecond(plan->fdw_private));
	node->fdw_state = scan;
}

void
row_scan_stop(ForeignScanState *node)
{
	RowScan *scan = node->fdw_state;

	if (scan->cursor != NULL)
		reader_release(scan->selection.reader, scan->cursor);
	scan->cursor = NULL;
}

/* Decode the next block of this series or a later one, if there is any. */
static bool
next_block(RowScan *scan)
{
	Selection *selection = &scan->selection;
	const CrBlock *block;

	while (scan->cursor == NULL ||
		   (block = cr_cursor_next(scan->cursor)) == NULL)
	{
		Series *series;

		CHECK_FOR_INTERRUPTS();
		if (scan->cursor != NULL)
			reader_release(selection->reader, scan->cursor);
		scan->cursor = NULL;
		if (scan->next_series == list_length(selection->series))
			return false;
		series = list_nth(selection->series, scan->next_series++);
		scan->cursor = series_open_rows(selection->reader, series);
		if (selection->latest)
			cr_cursor_keep_latest(scan->cursor);
		scan->series = selection_focus(selection, series)->ecxt_scantuple;
	}
	scan->next = cr_cursor_samples(scan->cursor);
	scan->end = scan->next + block->count;
	return true;
}

TupleTableSlot *
row_scan_next(ForeignScanState *node)
{
	RowScan *scan = node->fdw_state;
	const Columns *columns = scan->selection.columns;
	TupleTableSlot *slot = ExecClearTuple(node->ss.ss_ScanTupleSlot);
	int count = columns->desc->natts;
	int ts = columns->index[COLUMN_TS];
	int value = columns->index[COLUMN_VALUE];

	if (unlikely(!scan->selection.begun))
	{
		selection_begin(&scan->selection);
		warn_of_downsampled_rows(&scan->selection, NULL);
		scan->next_series = 0;
		scan->next = scan->end = NULL;
	}
	if (scan->next == scan->end)
	{
		MemoryContext caller = MemoryContextSwitchTo(scan->selection.context);
		bool found = next_block(scan);

		MemoryContextSwitchTo(caller);
		if (!found)
			return slot;
	}

	/* Nodes above may overwrite the slot's arrays, by materialising it. */
	memcpy(slot->tts_values, scan->series->tts_values, count * sizeof(Datum));
	memcpy(slot->tts_isnull, scan->series->tts_isnull, count * sizeof(bool));
	slot->tts_values[ts] = TimestampTzGetDatum(scan->next->time);
	slot->tts_isnull[ts] = false;
	if (scan->reads_value)
	{
		slot->tts_values[value] = stored_value_to_datum(
			scan->next->value, columns->stream->value_type);
		slot->tts_isnull[value] = false;
	}
	scan->next++;
	return ExecStoreVirtualTuple(slot);
}
