/*
 * samples.h
 *	  Writing a stream's samples: staging, backfill, sealing and maintenance.
 */
#ifndef STORE_SAMPLES_SAMPLES_H
#define STORE_SAMPLES_SAMPLES_H

#include "store/catalog/stream.h"
#include "store/series/series_key.h"

/* Make the tables that hold a new stream's series and samples. */
extern void samples_create_storage(const Stream *stream);

/* Whether the current user may SELECT from a relation; false if it is gone. */
extern bool samples_may_read(Oid relid);

/*
 * A batch collects samples and writes them in the caller's transaction.  It
 * lives in the memory context of its creation and remembers series from one
 * transaction to the next; after an abort it must be thrown away.
 */
typedef struct Batch Batch;

/* As a batch's segment: write straight to the main table. */
#define BATCH_BACKFILL (-1)

extern Batch *batch_create(const Stream *stream);
extern void batch_begin(Batch *batch, int64 segment);

/* Return NULL, or why the sample is refused, such as series.limit. */
extern const char *batch_add(Batch *batch, Slice key, CrSample sample);

/* Write what is left.  batch_begin may follow, in this or a later transaction.
 */
extern void batch_end(Batch *batch);

/* Told how many of a segment's samples are built. */
typedef void (*BuildProgress)(int64 done);

/* Move a segment from staging to the main table, in the caller's transaction.
 */
extern void samples_seal(const Stream *stream, int64 segment,
						 BuildProgress progress);

/* Whether maintenance_run(relid, false) has work.  Cheap enough to poll. */
extern bool maintenance_is_due(const Stream *stream);

/*
 * Compact, apply retention, forget series without samples, and vacuum.  Call
 * it outside a transaction: it runs many short ones.  "thorough" compacts all
 * that can be and gives space back, as seal_stream promises.  Between
 * transactions it asks "yield", and returns false if it stopped for that. While
 * a DELETE is open it does nothing but vacuum, and if thorough returns false.
 */
extern bool maintenance_run(Oid relid, bool thorough, bool (*yield)(void));

#endif
