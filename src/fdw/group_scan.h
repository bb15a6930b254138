/*
 * group_scan.h
 *	  A plan node that gives a row for each group of the selected samples.
 */
#ifndef FDW_GROUP_SCAN_H
#define FDW_GROUP_SCAN_H

#include "nodes/execnodes.h"

extern void group_scan_begin(ForeignScanState *node);
extern TupleTableSlot *group_scan_next(ForeignScanState *node);

/* Let go of what the current pass holds; selection_end must follow. */
extern void group_scan_stop(ForeignScanState *node);

#endif
