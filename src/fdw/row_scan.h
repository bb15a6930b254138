/*
 * row_scan.h
 *	  A plan node that gives a row for each selected sample.
 */
#ifndef FDW_ROW_SCAN_H
#define FDW_ROW_SCAN_H

#include "nodes/execnodes.h"

extern void row_scan_begin(ForeignScanState *node);
extern TupleTableSlot *row_scan_next(ForeignScanState *node);

/* Let go of what the current pass holds; selection_end must follow. */
extern void row_scan_stop(ForeignScanState *node);

#endif
