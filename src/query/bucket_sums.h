/*
 * bucket_sums.h
 *	  The sum of several series' figures for each bucket, in bounded memory.
 *
 * Increases and counts add up.  Covered time does not: a bucket's is the
 * length of the union of what its series cover.
 */
#ifndef QUERY_BUCKET_SUMS_H
#define QUERY_BUCKET_SUMS_H

#include "core/sample.h"

/* A bucket's figures, or one part of them. */
typedef struct PartialSum
{
	CrTime bucket;

	/* A covered stretch; both are NOTHING_COVERED for none. */
	CrTime from;
	CrTime to;

	double increase;
	int64 samples;
	int64 resets;
	int64 discarded;
	int32 series;
	int32 suspect;
} PartialSum;

#define NOTHING_COVERED PG_INT64_MIN

typedef struct BucketSums BucketSums;

/* The sums allocate in the memory context of their creation. */
extern BucketSums *bucket_sums_create(void);

/* Any order will do; a series at a time, by rising bucket, is the fastest. */
extern void bucket_sums_add(BucketSums *sums, const PartialSum *share);

/*
 * Give the total of the next bucket that has any share.  After the last,
 * return false; the sums are then empty and can be used again.
 */
extern bool bucket_sums_next(BucketSums *sums, PartialSum *total,
							 uint64 *covered);

#endif
