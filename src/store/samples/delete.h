/*
 * delete.h
 *	  Deleting samples, wherever they are.
 */
#ifndef STORE_SAMPLES_DELETE_H
#define STORE_SAMPLES_DELETE_H

#include "utils/snapshot.h"

#include "core/sample.h"
#include "store/catalog/stream.h"

/*
 * Removes samples that were read under a snapshot, wherever a seal or a
 * compaction has moved them since.  The stream and the snapshot must outlast
 * it. Above READ COMMITTED, samples that have moved are a serialization
 * failure. What this transaction inserts after the snapshot is spared.
 *
 * The caller has used samples_lock_for_writing before it began to read.
 */
typedef struct SampleDelete SampleDelete;

extern SampleDelete *sample_delete_begin(const Stream *stream,
										 Snapshot snapshot);

/*
 * Add samples of one series, each once, in any order.  Another transaction's
 * deletion is waited for.  Return how many no other deletion has taken.
 */
extern size_t sample_delete_add(SampleDelete *deletion, int64 series_id,
								const CrSample *samples, size_t count);
extern void sample_delete_end(SampleDelete *deletion);

#endif
