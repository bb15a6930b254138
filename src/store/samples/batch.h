/*
 * batch.h
 *	  Taking samples in: from keys to series, and on to staging or a run.
 */
#ifndef STORE_SAMPLES_BATCH_H
#define STORE_SAMPLES_BATCH_H

#include "core/sample.h"
#include "store/catalog/stream.h"
#include "store/series/series_key.h"

/*
 * A batch collects samples and writes them in the caller's transaction.  It
 * lives in the memory context of its creation and remembers series from one
 * transaction to the next; after an abort it must be thrown away.
 */
typedef struct Batch Batch;

/* As a batch's segment: write straight to a run. */
#define BATCH_BACKFILL (-1)

/* The same for samples that the stream has already, in another place. */
#define BATCH_MOVE (-2)

extern Batch *batch_create(const Stream *stream);
extern void batch_begin(Batch *batch, int64 segment);

/* Return NULL, or why the sample is refused, such as series.limit. */
extern const char *batch_add(Batch *batch, Slice key, CrSample sample);

/* The same without a sample, just to have the series numbered. */
extern const char *batch_add_series(Batch *batch, Slice key);

/* Write what is left.  batch_begin may follow, also in a later transaction. */
extern void batch_end(Batch *batch);

#endif
