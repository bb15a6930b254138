/*
 * series_cache.c
 *	  The series that a writer has met, by key.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "core/bytes.h"
#include "store/series/series_cache.h"

/* Series lie side by side in blocks, as palloc would round each up by half. */
#define LARGEST_BLOCK (1024 * 1024)

typedef struct Slot
{
	CachedSeries *series;
	uint32 hash;
	char status;
} Slot;

/* A search passes no series, and leaves its key in the private data. */
static inline bool
is_sought(const CachedSeries *series, const Slice *key)
{
	return series->size == key->size &&
		   memcmp(series->key, key->data, key->size) == 0;
}

static inline uint32
hash_key(const Slice *key)
{
	return cr_hash_bytes((const uint8 *) key->data, key->size);
}

#define SH_PREFIX keys
#define SH_ELEMENT_TYPE Slot
#define SH_KEY_TYPE CachedSeries *
#define SH_KEY series
#define SH_HASH_KEY(table, key) hash_key((table)->private_data)
#define SH_EQUAL(table, a, b) is_sought(a, (table)->private_data)
#define SH_STORE_HASH
#define SH_GET_HASH(table, slot) (slot)->hash
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

void
series_cache_init(SeriesCache *cache)
{
	cache->memory = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate series", ALLOCSET_DEFAULT_SIZES);
	series_cache_clear(cache);
}

void
series_cache_clear(SeriesCache *cache)
{
	MemoryContextReset(cache->memory);
	*cache = (SeriesCache){.memory = cache->memory,
						   .keys = keys_create(cache->memory, 16, NULL)};
}

static CachedSeries *
follow_with(SeriesCache *cache, CachedSeries *series)
{
	if (cache->latest != NULL)
		cache->latest->follower = series;
	return cache->latest = series;
}

CachedSeries *
series_cache_search(SeriesCache *cache, Slice key)
{
	Slot *slot;

	cache->keys->private_data = &key;
	slot = keys_lookup(cache->keys, NULL);
	cache->keys->private_data = NULL;
	return slot ? follow_with(cache, slot->series) : NULL;
}

CachedSeries *
series_cache_add(SeriesCache *cache, const CachedSeries *series, Slice key)
{
	size_t size = MAXALIGN(sizeof(CachedSeries) + key.size);
	CachedSeries *copy;
	bool found;

	if (size > cache->room_left)
	{
		cache->room_left = size + Min(cache->bytes, LARGEST_BLOCK);
		cache->room = MemoryContextAlloc(cache->memory, cache->room_left);
	}
	copy = (CachedSeries *) cache->room;
	cache->room += size;
	cache->room_left -= size;
	cache->bytes += size;

	*copy = *series;
	copy->size = key.size;
	memcpy(copy->key, key.data, key.size);
	cache->keys->private_data = &key;
	keys_insert(cache->keys, NULL, &found)->series = copy;
	cache->keys->private_data = NULL;
	return follow_with(cache, copy);
}
