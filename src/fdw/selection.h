/*
 * selection.h
 *	  The series and the range of time that a plan's pushed conditions select.
 */
#ifndef FDW_SELECTION_H
#define FDW_SELECTION_H

#include "nodes/execnodes.h"

#include "fdw/condition.h"
#include "query/rescan_reader.h"

/*
 * The fdw_state of each of our plan nodes begins with one of these.  A node
 * makes one pass over it, and another after each rescan.
 */
typedef struct Selection
{
	Columns *columns;
	List *conditions; /* of Condition */

	/*
	 * Set this if the node evaluates something that can fail on a series.  As
	 * with a table, a series without a selected row must not raise an error.
	 */
	bool omit_empty;

	/* Set this if the node keeps only the latest samples of each cursor. */
	bool latest;

	/* These describe the current pass. */
	bool begun;
	MemoryContext context;
	List *series;	/* of Series, found by rising id */
	Reader *reader; /* over those series and the range; or NULL, if none */

	SeriesQuery query;

	PlanState *node;
	bool is_checked; /* downsampled_scan.h has nothing more to say */

	/* The rest is private. */
	bool is_rescan;
	RescanReader *rescans;
	List *operands;		   /* one for each condition that has any */
	List *value_tests;	   /* of LabelTest */
	ExprState *safe_qual;  /* other series conditions that cannot fail */
	ExprState *other_qual; /* and those that can */
	ExprContext *econtext;
	int64 past_series;
	CrCursorStats past_blocks;
} Selection;

extern void selection_init(Selection *selection, PlanState *node, Oid relid,
						   List *clauses);

/* Start a pass with the parameters' current values. */
extern void selection_begin(Selection *selection);

/* The same in two steps, between which the series may be put in order. */
extern void selection_find(Selection *selection);
extern void selection_read(Selection *selection);

/* End the pass, if any, and free its context.  Its cursors are released. */
extern void selection_end(Selection *selection);

/* After the end of the last pass. */
extern void selection_close(Selection *selection);

/*
 * A context in which expressions see this series as the relation's row.  It
 * and its per-tuple memory last until the next call.
 */
extern ExprContext *selection_focus(Selection *selection, const Series *series);

/* The totals of all passes so far. */
extern int64 selection_stats(const Selection *selection, CrCursorStats *blocks);

#endif
