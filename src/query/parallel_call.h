/*
 * parallel_call.h
 *	  One call of a set-returning function, shared with parallel workers.
 *
 * The function's work is in PARALLEL_PARTS parts, whose rows follow one
 * another.  A worker makes the same call in the same snapshot, and is given
 * other parts.  The result has the rows of all, as if one process had made
 * them.
 */
#ifndef QUERY_PARALLEL_CALL_H
#define QUERY_PARALLEL_CALL_H

#include "fmgr.h"

#define PARALLEL_PARTS 32

typedef struct ParallelCall ParallelCall;

/*
 * Begin before whatever every process must do for itself, as that is timed.
 * The function is parallel safe, and has called InitMaterializedSRF.  With a
 * NULL "fcinfo" this process does all the work.
 */
extern ParallelCall *parallel_call_begin(FunctionCallInfo fcinfo);

/*
 * Whether this is a worker's copy of the call, which should repeat no warning.
 */
extern bool parallel_call_is_copy(const ParallelCall *call);

/*
 * The part whose rows to add next, or -1 when the result is complete.  Once
 * called, it must be called until then.  The parts so far have been "done" of
 * "total" like items of work.
 */
extern int parallel_call_next(ParallelCall *call, int done, int total);

#endif
