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
	uint16 text_size; /* 0 in a slot that was never used */
	uint16 labels_size;
	char bytes[SLOT_BYTES - 2 * sizeof(uint16)]; /* the one, then the other */
};

struct LabelCache
{
	LabelCacheSlot slots[1 << SLOT_BITS];
};

LabelCache *
label_cache_create(void)
{
	LabelCache *cache = palloc(sizeof(LabelCache));

	for (size_t i = 0; i < lengthof(cache->slots); i++)
		cache->slots[i].text_size = 0;
	return cache;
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
	return &cache->slots[((hash ^ (hash >> 32)) *
						  UINT64CONST(0x9E3779B97F4A7C15)) >>
						 (64 - SLOT_BITS)];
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
