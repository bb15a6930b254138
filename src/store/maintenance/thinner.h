/*
 * thinner.h
 *	  What a merge does to each series when its output is downsampled.
 */
#ifndef STORE_MAINTENANCE_THINNER_H
#define STORE_MAINTENANCE_THINNER_H

#include "store/samples/runs.h"

/* Series that are not to be thinned, by rising number. */
typedef struct Exempt
{
	int64 *numbers;
	int count;
} Exempt;

/*
 * A series with several numbers is thinned only in a day where one has all its
 * samples, as none would see the others' steps.  Call this once the merge's
 * inputs are chosen.
 */
extern Exempt thinner_find_exempt(const Stream *stream, Day day);

typedef struct Thinner Thinner;

/*
 * For one step of a merge into "output".  Unless the stream's setting still
 * asks for that run's width, all samples are kept.
 */
extern Thinner *thinner_begin(const Stream *stream, Table *pages,
							  const SortedRun *output, Exempt exempt);

/* Return the bytes of the omissions that it has written. */
extern int64 thinner_end(Thinner *thinner);

/* Series come by rising number.  First give it all their stored omissions. */
extern void thinner_add_omissions(Thinner *thinner, int64 key,
								  const CrFragment *fragment);
extern void thinner_begin_series(Thinner *thinner, int64 number);

/*
 * Then thin their samples in place, and return how many are kept.  They may
 * come in parts, between any two that this allows.
 */
extern size_t thinner_thin(Thinner *thinner, CrSample *samples, size_t count);
extern bool thinner_may_cut(const Thinner *thinner, CrTime before,
							CrTime after);
extern void thinner_end_series(Thinner *thinner);

#endif
