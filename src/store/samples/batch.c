/*
 * batch.c
 *	  Taking samples in: from keys to series, and on to staging or a run.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "store/samples/batch.h"
#include "store/samples/maintenance_state.h"
#include "store/samples/recheck.h"
#include "store/samples/runs.h"
#include "store/samples/sample_locks.h"
#include "store/samples/staging.h"
#include "store/series/numbering.h"

/*
 * Series that have ended must leave the cache.  So it is emptied when it is
 * past the first size and of that age, and at once past the second size.
 */
#define CACHE_SMALL_BYTES (32 * 1024 * 1024)
#define CACHE_MAX_AGE USECS_PER_HOUR
#define CACHE_MAX_BYTES (1024 * 1024 * 1024)

struct Batch
{
	Stream stream; /* its numbers only */
	int64 segment;
	bool new_segment;
	SampleBuffer *buffer; /* each series' tag is its CachedSeries */
	uint32 round;		  /* grows whenever the buffer is emptied */
	MemoryContext scratch;

	SeriesCache cache;
	TimestampTz cache_begun;
	Numbering *numbering;
};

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
	series_cache_init(&batch->cache);
	batch->cache_begun = GetCurrentTimestamp();
	batch->numbering = numbering_create(&batch->stream);
	return batch;
}

void
batch_begin(Batch *batch, int64 segment)
{
	Assert(sample_buffer_size(batch->buffer) == 0);
	batch->new_segment |= segment != batch->segment;
	batch->segment = segment;
}

/* Tell the DELETEs that overlap with ours; see recheck.c. */
static void
note_corrected(const Stream *stream, const BufferedSeries *series, int count)
{
	int64 *ids = palloc(count * sizeof(int64));

	for (int i = 0; i < count; i++)
		ids[i] = ((const CachedSeries *) series[i].tag)->id;
	maintenance_queue_add(stream, TASK_CORRECTED, ids, count);
}

/*
 * No series is forgotten while we hold the lock.  After that our samples keep
 * ours, even before they are committed: see forget.c.
 */
static void
write_out(Batch *batch, BufferedSeries *series, int count)
{
	const Stream *stream = &batch->stream;
	MemoryContext caller = MemoryContextSwitchTo(batch->scratch);

	sample_lock(stream->relid, LOCK_SERIES, ShareLock, true);
	PushActiveSnapshot(GetLatestSnapshot());
	numbering_enter(batch->numbering, series, count);
	series = sample_buffer_sort(batch->buffer, &count);
	if (batch->segment == BATCH_MOVE)
		runs_write(stream, series, count, RUN_MOVED);
	else if (batch->segment == BATCH_BACKFILL)
		runs_write(stream, series, count, GetCurrentTimestamp());
	else
		staging_write(stream, batch->segment, batch->new_segment, series,
					  count);
	sample_unlock(stream->relid, LOCK_SERIES, ShareLock);
	if (batch->segment != BATCH_MOVE && recheck_is_deleting())
		note_corrected(stream, series, count);
	PopActiveSnapshot();

	batch->new_segment = false;
	MemoryContextSwitchTo(caller);
	MemoryContextReset(batch->scratch);
}

static bool
is_cache_due(const Batch *batch)
{
	return batch->cache.bytes > CACHE_SMALL_BYTES &&
		   (batch->cache.bytes > CACHE_MAX_BYTES ||
			GetCurrentTimestamp() - batch->cache_begun > CACHE_MAX_AGE);
}

static void
clear_cache(Batch *batch)
{
	series_cache_clear(&batch->cache);
	batch->cache_begun = GetCurrentTimestamp();
}

static pg_noinline const char *
cache_series(Batch *batch, Slice key, CachedSeries **result)
{
	CachedSeries series = {0};
	MemoryContext caller;
	const char *problem;

	if (is_cache_due(batch))
	{
		batch_end(batch);
		clear_cache(batch);
	}
	caller = MemoryContextSwitchTo(batch->scratch);
	problem = numbering_look_up(batch->numbering, key,
								batch->segment != BATCH_MOVE, &series);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(batch->scratch);
	if (problem == NULL)
		*result = series_cache_add(&batch->cache, &series, key);
	return problem;
}

/* Set a series' place in the buffer, or return why it is refused. */
static pg_attribute_always_inline const char *
place_series(Batch *batch, Slice key, uint32 *place)
{
	CachedSeries *cached = series_cache_find(&batch->cache, key);
	const char *problem;

	if (cached == NULL && (problem = cache_series(batch, key, &cached)) != NULL)
		return problem;
	if (cached->round != batch->round)
	{
		cached->round = batch->round;
		cached->place = sample_buffer_new_series(batch->buffer, 0, cached);
	}
	*place = cached->place;
	return NULL;
}

const char *
batch_add_series(Batch *batch, Slice key)
{
	uint32 place;

	return place_series(batch, key, &place);
}

const char *
batch_add(Batch *batch, Slice key, CrSample sample)
{
	uint32 place;
	const char *problem = place_series(batch, key, &place);

	if (problem != NULL)
		return problem;
	sample_buffer_add(batch->buffer, place, &sample, 1);
	if (sample_buffer_size(batch->buffer) >= SAMPLE_BUFFER_FULL)
		batch_end(batch);
	return NULL;
}

void
batch_end(Batch *batch)
{
	int count;
	BufferedSeries *series = sample_buffer_entries(batch->buffer, &count);

	if (count > 0)
		write_out(batch, series, count);
	sample_buffer_clear(batch->buffer);
	numbering_end_round(batch->numbering);

	/* A round that came again would be taken for the present one. */
	if (++batch->round == 0)
	{
		clear_cache(batch);
		batch->round = 1;
	}
}
