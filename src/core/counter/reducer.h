/*
 * reducer.h
 *	  From samples in time order to a summary and a verdict, in constant space.
 *
 * Exact repeats, two values at one time (in either order) and zeros=skip are
 * dealt with here.  Nothing is raised: all findings wait in the verdict.
 */
#ifndef CORE_COUNTER_REDUCER_H
#define CORE_COUNTER_REDUCER_H

#include "core/codec/cursor.h"
#include "core/counter/summary.h"
#include "core/counter/validator.h"

/* The members are private.  There are no pointers, so it may be copied. */
typedef struct CrReducer
{
	CrSummary summary; /* lacks the current run's amount and time */
	CrSample run_start;
	CrSample held; /* the newest sample, which a tie may yet replace */
	bool holding;
	CrTime bridged; /* the step that ends at this time is no gap */

	/* Samples that downsampling dropped before the last, and since. */
	uint64_t omitted;
	uint64_t newly_omitted;
	CrValidator validator;
} CrReducer;

extern void cr_reducer_init(CrReducer *reducer, CrKind kind,
							const CrOptions *options);

/* Times never go back, also from call to call.  Arrays are faster. */
extern void cr_reducer_add(CrReducer *reducer, const CrSample *samples,
						   size_t count);

/* The same for downsampled ones, whose steps may stand for shorter steps. */
extern void cr_reducer_add_thinned(CrReducer *reducer, const CrSample *samples,
								   size_t count, CrOmissions omissions);

/*
 * Take a block by its statistics, with exactly the effect of its samples; or
 * return false, having done nothing, if the samples are needed.
 */
extern bool cr_reducer_add_block(CrReducer *reducer, const CrBlock *block);

/* Take the block that the cursor last gave, decoding it only if need be. */
extern void cr_reducer_add_current(CrReducer *reducer, CrCursor *cursor,
								   const CrBlock *block);

/*
 * Go on as CR_FLOAT.  If no value so far was above 2^53, the result is as if
 * all had been floats.
 */
extern void cr_reducer_to_float(CrReducer *reducer);

/* The reducer is unchanged and can take more.  The summary may be empty. */
extern void cr_reducer_finish(const CrReducer *reducer, CrSummary *summary,
							  CrVerdict *verdict);

#endif
