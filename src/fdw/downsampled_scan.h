/*
 * downsampled_scan.h
 *	  The warning for an aggregate or a DELETE that downsampling has changed.
 */
#ifndef FDW_DOWNSAMPLED_SCAN_H
#define FDW_DOWNSAMPLED_SCAN_H

#include "fdw/selection.h"
#include "glue/calendar.h"

/*
 * Once a pass has found its series.  "calendar" is that of the scan's own
 * buckets, or NULL.  A scan warns only once.
 */
extern void warn_of_downsampled_rows(Selection *selection, Calendar *calendar);

#endif
