/*
 * delete.h
 *	  Deleting samples, wherever they are.
 */
#ifndef STORE_SAMPLES_DELETE_H
#define STORE_SAMPLES_DELETE_H

#include "core/sample.h"
#include "store/catalog/stream.h"

/*
 * Remove samples of one series, staged or sealed, wherever a seal or a
 * compaction has moved them since they were read.  They may come in any order.
 * The stream must outlast the deletion.  Another transaction's deletion is
 * waited for.  Above READ COMMITTED, samples that have moved are a
 * serialization failure.  What this transaction inserts after the active
 * snapshot of sample_delete_begin is spared.
 */
typedef struct SampleDelete SampleDelete;

extern SampleDelete *sample_delete_begin(const Stream *stream);
extern void sample_delete_add(SampleDelete *deletion, int64 series_id,
							  const CrSample *samples, size_t count);
extern void sample_delete_end(SampleDelete *deletion);

#endif
