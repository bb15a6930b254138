/*
 * label_cache.h
 *	  The label sets of recent lines: from their text to their part of a key.
 *
 * A page repeats few label sets under many metrics, such as one for each disk.
 * Of the 127 counters of a node_exporter, four in five find theirs here, which
 * about halves the time to parse them.  The cache has a fixed size, so it adds
 * nothing to the memory for a series.
 */
#ifndef INGEST_FORMAT_LABEL_CACHE_H
#define INGEST_FORMAT_LABEL_CACHE_H

#include "ingest/format/slice.h"

typedef struct LabelCache LabelCache;
typedef struct LabelCacheSlot LabelCacheSlot;

extern LabelCache *label_cache_create(void);

/*
 * Call this before each message, with Parser.given_changes.  The labels that
 * come beside a message are in its keys, so other ones empty the cache.
 */
extern void label_cache_begin_message(LabelCache *cache, uint64 given_changes);

/* The one slot that can hold this text. */
extern LabelCacheSlot *label_cache_slot(LabelCache *cache, Slice text);

/* What was put there for this very text, until the next put; or NULL data. */
extern Slice label_cache_get(const LabelCacheSlot *slot, Slice text);

/* Replace what the slot holds, unless the two are too long for it. */
extern void label_cache_put(LabelCacheSlot *slot, Slice text, Slice key_labels);

#endif
