/*
 * batch.c
 *	  Taking samples in: from keys to series, and on to staging or a run.
 */
#include "postgres.h"

#include "access/xact.h"
#include "common/hashfn.h"
#include "storage/bufmgr.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "store/samples/batch.h"
#include "store/samples/delete.h"
#include "store/samples/maintenance_state.h"
#include "store/samples/runs.h"
#include "store/samples/sample_locks.h"
#include "store/samples/staging.h"
#include "store/series/dictionary.h"
#include "store/table/concurrency.h"

/* Past this, the series that a batch remembers are forgotten all at once. */
#define CACHE_MAX_BYTES (128 * 1024 * 1024)

/* A dictionary of up to this many pages is counted whenever that matters. */
#define ALWAYS_COUNT_PAGES 128

#define NO_GENERATION (-1)

typedef struct CachedSeries
{
	int64 id;

	/* The dictionary has the series while this generation lasts. */
	int64 generation;

	/* Its number in the sample buffer, if this is the batch's round. */
	int64 round;
	uint32 number;

	Slice key;
	char bytes[FLEXIBLE_ARRAY_MEMBER];
} CachedSeries;

typedef struct CacheSlot
{
	CachedSeries *cached;
	uint32 hash;
	char status;
} CacheSlot;

static inline bool
same_key(Slice a, Slice b)
{
	return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

#define SH_PREFIX cache
#define SH_ELEMENT_TYPE CacheSlot
#define SH_KEY_TYPE CachedSeries *
#define SH_KEY cached
#define SH_HASH_KEY(table, k) \
	hash_bytes((const uint8 *) (k)->key.data, (k)->key.size)
#define SH_EQUAL(table, a, b) same_key((a)->key, (b)->key)
#define SH_STORE_HASH
#define SH_GET_HASH(table, slot) (slot)->hash
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

struct Batch
{
	Stream stream; /* its numbers only */
	int64 segment;
	bool new_segment;
	SampleBuffer *buffer; /* each series' tag is its CachedSeries */
	int64 round;		  /* grows whenever the buffer is emptied */
	MemoryContext scratch;

	MemoryContext cache_memory;
	cache_hash *cache;
	size_t cache_bytes;
	int64 generation; /* the maintenance state's, when we last looked */

	/* The series in the sample buffer that the dictionary lacks. */
	HTAB *unwritten_ids; /* NULL if none */
	int64 unwritten;

	/* For series.limit. */
	int64 counted; /* series in the dictionary, or -1 */
	BlockNumber counted_pages;
	bool counted_now; /* since the last write */
};

static void
reset_cache(Batch *batch)
{
	MemoryContextReset(batch->cache_memory);
	batch->cache = cache_create(batch->cache_memory, 16, NULL);
	batch->cache_bytes = 0;
}

Batch *
batch_create(const Stream *stream)
{
	Batch *batch = palloc0(sizeof(Batch));

	batch->stream =
		(Stream){.id = stream->id,
				 .relid = stream->relid,
				 .kind = stream->kind,
				 .settings.series_limit = stream->settings.series_limit};
	batch->segment = BATCH_BACKFILL;
	batch->buffer = sample_buffer_create();
	batch->round = 1;
	batch->scratch = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate batch", ALLOCSET_DEFAULT_SIZES);
	batch->cache_memory = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate series", ALLOCSET_DEFAULT_SIZES);
	batch->generation = NO_GENERATION;
	batch->counted = -1;
	reset_cache(batch);
	return batch;
}

void
batch_begin(Batch *batch, int64 segment)
{
	Assert(sample_buffer_size(batch->buffer) == 0);
	batch->new_segment |= segment != batch->segment;
	batch->segment = segment;
}

/*
 * Whether the dictionary has a series, and will until we commit.  A backfill's
 * transaction may stay open for hours, so it holds on to just its own series,
 * as a foreign key would.  If one is being forgotten, it enters it anew.
 */
static bool
hold_series(const Batch *batch, TableScan *dictionary, int64 id)
{
	for (bool found = dictionary_seek(dictionary, id); found;
		 found = storage_next(dictionary))
		if (batch->segment != BATCH_BACKFILL ||
			storage_try_lock_row(dictionary, false))
			return true;
	return false;
}

/*
 * Make sure that the dictionary has the series.  A transaction that keeps its
 * snapshot must find them under that too, or it could not read its own samples.
 */
static void
enter_series(Batch *batch, const BufferedSeries *series, int count)
{
	TableScan *latest = NULL;
	TableScan *own = NULL;

	for (int i = 0; i < count; i++)
	{
		CachedSeries *cached = series[i].tag;

		if (cached->generation == batch->generation &&
			batch->segment != BATCH_BACKFILL)
			continue;
		if (latest == NULL)
		{
			latest = dictionary_open(&batch->stream, RowExclusiveLock, NULL);
			if (IsolationUsesXactSnapshot())
				own = dictionary_open(&batch->stream, AccessShareLock,
									  GetTransactionSnapshot());
		}
		if (!hold_series(batch, latest, cached->id) ||
			(own && !dictionary_seek(own, cached->id)))
			dictionary_insert(latest->table, cached->id, cached->key);
		cached->generation = batch->generation;
	}
	if (own)
		storage_finish(own);
	if (latest)
		storage_finish(latest);
}

/* Tell the DELETEs that overlap with ours; see recheck.c. */
static void
note_corrected(const Stream *stream, const BufferedSeries *series, int count)
{
	int64 *ids = palloc(count * sizeof(int64));

	for (int i = 0; i < count; i++)
		ids[i] = series[i].id;
	maintenance_queue_add(stream, TASK_CORRECTED, ids, count);
}

static void
write_out(Batch *batch)
{
	const Stream *stream = &batch->stream;
	MemoryContext caller = MemoryContextSwitchTo(batch->scratch);
	BufferedSeries *series;
	int64 generation;
	int count;

	series = sample_buffer_sort(batch->buffer, &count);

	/* From here to a consumer's commit, no series can be forgotten. */
	if (batch->segment != BATCH_BACKFILL)
		sample_lock(stream->relid, LOCK_SERIES, ShareLock, true);
	generation = maintenance_state_read(stream, NULL).generation;
	if (batch->counted >= 0)
		batch->counted = generation == batch->generation
							 ? batch->counted + batch->unwritten
							 : -1;
	batch->generation = generation;

	PushActiveSnapshot(GetLatestSnapshot());
	enter_series(batch, series, count);
	if (batch->segment == BATCH_BACKFILL)
		run_write(stream, series, count);
	else
		staging_write(stream, batch->segment, batch->new_segment, series,
					  count);
	if (sample_delete_is_uncommitted())
		note_corrected(stream, series, count);
	PopActiveSnapshot();

	batch->new_segment = false;
	MemoryContextSwitchTo(caller);
	MemoryContextReset(batch->scratch);
}

/*
 * Whether one more series stays within the limit.  Far below it, the table's
 * size tells.  Near it, we count, and a big dictionary again only when it has
 * grown by a share.  So writers that work at once can pass the limit a little.
 */
static bool
has_room(Batch *batch, TableScan *dictionary)
{
	int64 limit = batch->stream.settings.series_limit;

	if (!batch->counted_now)
	{
		BlockNumber pages =
			RelationGetNumberOfBlocks(dictionary->table->relation);
		int64 generation;

		if (dictionary_bound(dictionary->table) + batch->unwritten < limit)
			return true;
		generation = maintenance_state_read(&batch->stream, NULL).generation;
		if (batch->counted < 0 || generation != batch->generation ||
			pages <= ALWAYS_COUNT_PAGES ||
			pages > batch->counted_pages + batch->counted_pages / 64)
		{
			batch->counted = dictionary_count(dictionary);
			batch->counted_pages = pages;
			batch->generation = generation;
		}
		batch->counted_now = true;
	}
	return batch->counted + batch->unwritten < limit;
}

/* Return false if the sample buffer has a new series with that id already. */
static bool
note_unwritten(Batch *batch, int64 id)
{
	bool found;

	if (batch->unwritten_ids == NULL)
	{
		HASHCTL control = {.keysize = sizeof(int64),
						   .entrysize = sizeof(int64),
						   .hcxt = batch->cache_memory};

		batch->unwritten_ids =
			hash_create("counter_rate new series", 16, &control,
						HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	}
	hash_search(batch->unwritten_ids, &id, HASH_ENTER, &found);
	batch->unwritten += !found;
	return !found;
}

static const char *const collision =
	"the series has the same id as another; change one of its labels";

/* Fill in the id and generation of a key that is new to the batch. */
static const char *
look_up(Batch *batch, CachedSeries *cached)
{
	const char *problem = NULL;
	TableScan *dictionary;

	if (batch->generation == NO_GENERATION)
		batch->generation =
			maintenance_state_read(&batch->stream, NULL).generation;
	cached->id = series_key_id(cached->key);
	cached->generation = NO_GENERATION;

	dictionary = dictionary_open(&batch->stream, AccessShareLock, NULL);
	if (dictionary_seek(dictionary, cached->id))
	{
		if (!same_key(dictionary_key(dictionary), cached->key))
			problem = collision;
		else if (!IsolationUsesXactSnapshot())
			cached->generation = batch->generation;
	}
	else if (!has_room(batch, dictionary))
		problem = "the stream has as many series as series.limit allows";
	else if (!note_unwritten(batch, cached->id))
		problem = collision;
	storage_finish(dictionary);
	return problem;
}

static pg_noinline const char *
cache_series(Batch *batch, Slice key, CachedSeries **result)
{
	CachedSeries probe = {.key = key};
	size_t size = sizeof(CachedSeries) + key.size;
	MemoryContext caller;
	const char *problem;
	CachedSeries *cached;
	bool found;

	if (batch->cache_bytes > CACHE_MAX_BYTES)
	{
		batch_end(batch);
		reset_cache(batch);
	}

	caller = MemoryContextSwitchTo(batch->scratch);
	problem = look_up(batch, &probe);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(batch->scratch);
	if (problem)
		return problem;

	cached = MemoryContextAlloc(batch->cache_memory, size);
	*cached = probe;
	cached->key.data = memcpy(cached->bytes, key.data, key.size);
	cache_insert(batch->cache, cached, &found);
	batch->cache_bytes += GetMemoryChunkSpace(cached) + 2 * sizeof(CacheSlot);
	*result = cached;
	return NULL;
}

const char *
batch_add(Batch *batch, Slice key, CrSample sample)
{
	CacheSlot *slot = cache_lookup(batch->cache, &(CachedSeries){.key = key});
	CachedSeries *cached = slot ? slot->cached : NULL;
	const char *problem;

	if (cached == NULL && (problem = cache_series(batch, key, &cached)) != NULL)
		return problem;
	if (cached->round != batch->round)
	{
		cached->round = batch->round;
		cached->number =
			sample_buffer_new_series(batch->buffer, cached->id, cached);
	}
	sample_buffer_add(batch->buffer, cached->number, &sample, 1);
	if (sample_buffer_size(batch->buffer) >= SAMPLE_BUFFER_FULL)
		batch_end(batch);
	return NULL;
}

void
batch_end(Batch *batch)
{
	if (sample_buffer_size(batch->buffer) > 0)
		write_out(batch);
	sample_buffer_clear(batch->buffer);
	batch->round++;
	hash_destroy(batch->unwritten_ids);
	batch->unwritten_ids = NULL;
	batch->unwritten = 0;
	batch->counted_now = false;
}
