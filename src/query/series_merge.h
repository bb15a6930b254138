/*
 * series_merge.h
 *	  The samples of several series in one time order, in bounded memory.
 *
 * Unlike a cursor, it keeps a sample that two series have in common twice, as
 * the relation has two rows for it.
 */
#ifndef QUERY_SERIES_MERGE_H
#define QUERY_SERIES_MERGE_H

#include "store/samples/reader.h"

/* One or more samples in order. */
typedef struct SampleBatch
{
	size_t count;
	CrTime first_time;
	CrTime last_time;

	/* Either a cursor's current block, perhaps undecoded, or samples. */
	CrCursor *cursor;
	const CrBlock *block;
	const CrSample *samples;
} SampleBatch;

static inline const CrSample *
sample_batch_samples(const SampleBatch *batch)
{
	return batch->block ? cr_cursor_samples(batch->cursor) : batch->samples;
}

typedef struct SeriesMerge SeriesMerge;

/* All calls allocate in the current memory context. */
extern SeriesMerge *series_merge_begin(Reader *reader, Series *const *series,
									   int count);
extern void series_merge_end(SeriesMerge *merge);

/* The time of the earliest sample left, or DT_NOEND if there is none. */
extern CrTime series_merge_peek(SeriesMerge *merge);

/*
 * Take some of the samples before "limit", or return NULL if none is left.
 * They last until the next call.
 */
extern const SampleBatch *series_merge_take(SeriesMerge *merge, CrTime limit);

#endif
