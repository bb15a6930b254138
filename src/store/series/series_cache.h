/*
 * series_cache.h
 *	  The series that a writer has met, by key.
 */
#ifndef STORE_SERIES_SERIES_CACHE_H
#define STORE_SERIES_SERIES_CACHE_H

#include "store/series/series_key.h"

typedef struct CachedSeries
{
	struct CachedSeries *follower; /* the one that came after it last time */
	int64 id;
	int64 number; /* NO_NUMBER until the dictionary has it */

	/* That number holds while the maintenance state has this generation. */
	uint32 generation;

	/*
	 * Its place in the writer's sample buffer, if this is the writer's round.
	 */
	uint32 round;
	uint32 place;

	int32 size;
	char key[FLEXIBLE_ARRAY_MEMBER];
} CachedSeries;

typedef struct SeriesCache
{
	CachedSeries *latest; /* to have been found or added */
	size_t bytes;

	/* The rest is private. */
	MemoryContext memory;
	struct keys_hash *keys;
	char *room;
	size_t room_left;
} SeriesCache;

static inline Slice
cached_key(const CachedSeries *series)
{
	return (Slice){series->key, series->size};
}

extern void series_cache_init(SeriesCache *cache);
extern void series_cache_clear(SeriesCache *cache);

extern CachedSeries *series_cache_search(SeriesCache *cache, Slice key);

/*
 * Series come in the same order at every scrape.  So the next is mostly found
 * without a hash, in memory that follows the last one's, however many there
 * are.
 */
static inline CachedSeries *
series_cache_find(SeriesCache *cache, Slice key)
{
	CachedSeries *guess = cache->latest ? cache->latest->follower : NULL;

	if (guess == NULL || guess->size != key.size ||
		memcmp(guess->key, key.data, key.size) != 0)
		return series_cache_search(cache, key);
	__builtin_prefetch(guess->follower);
	return cache->latest = guess;
}

/* Add a copy of a series, with a key that the cache lacks. */
extern CachedSeries *series_cache_add(SeriesCache *cache,
									  const CachedSeries *series, Slice key);

#endif
