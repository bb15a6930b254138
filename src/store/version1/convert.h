/*
 * convert.h
 *	  Rewriting rows of version 1 as runs.
 *
 * The caller holds LOCK_RUNS.  Each row is deleted in the transaction that
 * writes its samples anew, so every snapshot has them once.
 */
#ifndef STORE_VERSION1_CONVERT_H
#define STORE_VERSION1_CONVERT_H

#include "store/samples/batch.h"
#include "store/samples/maintenance_state.h"
#include "store/samples/page_query.h"

/*
 * Convert the rows that a query by ids finds.  Return false if another
 * transaction has done that to one since ours took its snapshot.
 */
extern bool convert_for_deletion(const Stream *stream, const PageQuery *query);

/*
 * Convert rows with about "limit" samples, or at last remove that many old
 * series.  Samples before "cutoff" are dropped.  The batch is only for this.
 * Return false if the series must wait for another transaction.
 */
extern bool convert_some(const Stream *stream, Batch *batch, CrTime cutoff,
						 int64 limit, MaintenanceState *state);

#endif
