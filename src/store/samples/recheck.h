/*
 * recheck.h
 *	  Whether a sample that a DELETE has read is still there to be deleted.
 */
#ifndef STORE_SAMPLES_RECHECK_H
#define STORE_SAMPLES_RECHECK_H

#include "utils/snapshot.h"

#include "core/sample.h"
#include "store/catalog/stream.h"

/*
 * Note, and tell, that this transaction deletes samples, from any stream.  What
 * it inserts from then on must be queued as TASK_CORRECTED.
 */
extern void recheck_note_deleting(void);
extern bool recheck_is_deleting(void);

typedef struct Recheck Recheck;

/*
 * Prepare for samples that were read under the snapshot.  The caller holds
 * LOCK_RUNS.  The result is NULL if no deletion has come in between.
 */
extern Recheck *recheck_begin(const Stream *stream, Snapshot snapshot);

/*
 * Return false if the sample has been deleted since, and raise a serialization
 * failure if there is no telling.  Quickest by series, and in order of time.
 */
extern bool recheck_sample(Recheck *recheck, int64 series, CrSample sample);
extern void recheck_end(Recheck *recheck);

#endif
