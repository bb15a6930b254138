/*
 * omitted_options.h
 *	  The warning for an aggregate that leaves out its stream's options.
 */
#ifndef FDW_OMITTED_OPTIONS_H
#define FDW_OMITTED_OPTIONS_H

#include "nodes/execnodes.h"

/*
 * Warn if a counter aggregate anywhere in the query takes this scan's values
 * and no options, although the scan can read a metric that has some.  The scan
 * has been initialized.
 */
extern void warn_of_omitted_options(ForeignScanState *node);

#endif
