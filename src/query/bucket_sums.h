/*
 * bucket_sums.h
 *	  Figures of several series added up for each bucket, in bounded memory.
 */
#ifndef QUERY_BUCKET_SUMS_H
#define QUERY_BUCKET_SUMS_H

#include "core/sample.h"

typedef struct BucketSums BucketSums;

/* Add one entry to another of the same bucket. */
typedef void (*BucketCombine)(void *arg, void *into, const void *entry);

/*
 * Entries are structs of "size" bytes that begin with their bucket, a CrTime.
 * The sums allocate in the memory context of their creation.
 */
extern BucketSums *bucket_sums_create(size_t size, BucketCombine combine,
									  void *arg);

/*
 * An entry of a bucket, to be added to before the next call.  A new one is
 * otherwise all zeros.  A series at a time, by rising bucket, is the fastest.
 */
extern void *bucket_sums_entry(BucketSums *sums, CrTime bucket);

/*
 * The total of the next bucket that has an entry.  After the last it is NULL,
 * and the sums are empty and can be used again.
 */
extern const void *bucket_sums_next(BucketSums *sums);

/* Empty them early, which gives up any temporary file. */
extern void bucket_sums_clear(BucketSums *sums);

#endif
