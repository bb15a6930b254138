/*
 * label_cache.c
 *	  The label sets of recent lines: from their text to their part of a key.
 */
#include "postgres.h"

#include "ingest/format/label_cache.h"

/* Few enough for the parts in use to stay in the processor's cache. */
#define SLOT_BITS 8

/* No power of two, or the starts of all slots would compete for that cache. */
#define SLOT_BYTES (2048 + 64)

struct LabelCacheSlot
{
	uint64 round; /* it is empty unless this is the cache's */
	uint16 text_size;
	uint16 labels_size;
	char bytes[SLOT_BYTES - sizeof(uint64) -
			   2 * sizeof(uint16)]; /* the one, then the other */
};

struct LabelCache
{
	uint64 round;
	LabelCacheSlot slots[1 << SLOT_BITS];
};

LabelCache *
label_cache_create(void)
{
	LabelCache *cache = palloc(sizeof(LabelCache));

	cache->round = 1;
	for (size_t i = 0; i < lengthof(cache->slots); i++)
		cache->slots[i].round = 0;
	return cache;
}

void
label_cache_begin_message(LabelCache *cache, uint64 given_changes)
{
	/* Round 0 is that of slots that were never used. */
	cache->round = given_changes + 1;
}

static inline uint64
mix_word(uint64 hash, const char *p)
{
	return ((hash << 23) | (hash >> 41)) + load_eight(p);
}

/* A collision costs only a miss, so the hash can be weak and unseeded. */
LabelCacheSlot *
label_cache_slot(LabelCache *cache, Slice text)
{
	LabelCacheSlot *slot;
	uint64 hash = 0;

	if (text.size < 8)
	{
		char padded[8] = {0};

		hash = mix_word(hash, memcpy(padded, text.data, text.size));
	}
	else
	{
		for (int i = 0; i < text.size - 8; i += 8)
			hash = mix_word(hash, text.data + i);
		hash = mix_word(hash, slice_end(text) - 8);
	}
	slot = &cache->slots[((hash ^ (hash >> 32)) *
						  UINT64CONST(0x9E3779B97F4A7C15)) >>
						 (64 - SLOT_BITS)];
	if (slot->round != cache->round)
	{
		slot->round = cache->round;
		slot->text_size = 0;
	}
	return slot;
}

Slice
label_cache_get(const LabelCacheSlot *slot, Slice text)
{
	Assert(text.size > 0);
	if (!slice_is(text, (Slice){slot->bytes, slot->text_size}))
		return (Slice){0};
	return (Slice){slot->bytes + text.size, slot->labels_size};
}

void
label_cache_put(LabelCacheSlot *slot, Slice text, Slice key_labels)
{
	if (text.size + key_labels.size > (int) sizeof(slot->bytes))
		return;
	slot->text_size = (uint16) text.size;
	slot->labels_size = (uint16) key_labels.size;
	memcpy(slot->bytes, text.data, text.size);
	memcpy(slot->bytes + text.size, key_labels.data, key_labels.size);
}
