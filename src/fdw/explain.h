/*
 * explain.h
 *	  What EXPLAIN says about a scan of a stream.
 */
#ifndef FDW_EXPLAIN_H
#define FDW_EXPLAIN_H

#include "foreign/fdwapi.h"

extern void explain_scan(ForeignScanState *node, struct ExplainState *es);

#endif
