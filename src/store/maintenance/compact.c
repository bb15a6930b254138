/*
 * compact.c
 *	  Adding samples to the main table, so that its chunks stay long.
 *
 * A chunk is rewritten only if that makes it half as long again, or if it is
 * still short, or for late samples that are an eighth of it.  So a sample is
 * rewritten a bounded number of times, however it arrives.  Only the daily
 * flush and seal_stream pay a chunk for fewer late samples.
 */
#include "postgres.h"

#include "store/maintenance/compact.h"

/* Fewer samples than this do not pay for a row of their own. */
#define WORTH_A_CHUNK 4096

/* A chunk of up to this many samples is joined with any beside it. */
#define SHORT_CHUNK 8192

#define LATE_SHARE 8

size_t
chunk_splitter_next(ChunkSplitter *splitter, const CrSample **samples)
{
	CrBuffer *buffer = splitter->samples;
	CrTime first = 0;
	CrTime last = 0;
	size_t count = 0;

	buffer->size = 0;
	for (;;)
	{
		if (splitter->left == 0)
		{
			const CrBlock *block =
				splitter->cursor ? cr_cursor_next(splitter->cursor) : NULL;

			if (block == NULL)
			{
				splitter->cursor = NULL;
				return count;
			}
			splitter->next = cr_cursor_samples(splitter->cursor);
			splitter->left = block->count;
		}

		/* A block is within one hour, so within one week. */
		if (count == 0)
			first = splitter->next->time;
		else if (chunk_ends(count, first, last, splitter->next->time))
			return count;
		last = splitter->next[splitter->left - 1].time;
		cr_write_bytes(buffer, splitter->next,
					   splitter->left * sizeof(CrSample));
		*samples = (const CrSample *) buffer->data;
		count += splitter->left;
		splitter->left = 0;
	}
}

/* Chunks that follow one another, to be rewritten with some new samples. */
typedef struct ChunkRange
{
	List *chunks;
	CrTime first_time;
	CrTime last_time;
	int64 samples;
} ChunkRange;

static void
take_in(ChunkRange *range, Chunk *chunk)
{
	range->chunks = lappend(range->chunks, chunk);
	range->first_time = Min(range->first_time, chunk->first_time);
	range->last_time = Max(range->last_time, chunk->last_time);
	range->samples += chunk->samples;
}

static bool
join(ChunkRange *range, Chunk *chunk)
{
	if (chunk == NULL ||
		chunk_limit(chunk->first_time) != chunk_limit(range->first_time) ||
		range->samples + chunk->samples > CHUNK_FULL ||
		chunk->samples > Max(SHORT_CHUNK, 2 * range->samples))
		return false;
	take_in(range, chunk);
	return true;
}

static void
rewrite(Chunks *chunks, int64 series, const ChunkRange *range,
		const CrSample *samples, size_t count)
{
	CrCursor *cursor = cr_cursor_create(chunks->kind);
	CrBuffer buffer = {0};
	ChunkSplitter splitter = {.cursor = cursor, .samples = &buffer};
	ListCell *cell;

	cr_cursor_reset(cursor, CR_TIME_MIN, CR_TIME_MAX, false);
	cr_cursor_add_samples(cursor, samples, count);
	foreach (cell, range->chunks)
	{
		/* Its TOAST stays readable until we commit. */
		if (!chunk_delete(chunks, lfirst(cell)))
			elog(ERROR, "a chunk was deleted concurrently");
		chunk_feed(lfirst(cell), cursor);
	}
	while ((count = chunk_splitter_next(&splitter, &samples)) > 0)
		chunk_insert(chunks, series, samples, count);
	cr_cursor_free(cursor);
	cr_free(buffer.data);
}

bool
compact_into_chunks(Chunks *chunks, int64 series, const CrSample *samples,
					size_t count, bool force)
{
	ChunkRange range = {NIL, samples[0].time, samples[count - 1].time,
						(int64) count};
	List *overlapped;
	ListCell *cell;

	if (!force && count < WORTH_A_CHUNK)
		return false;
	overlapped =
		chunks_find(chunks, series, range.first_time, range.last_time, false);
	foreach (cell, overlapped)
		take_in(&range, lfirst(cell));
	if (!force && range.samples > (int64) count * (LATE_SHARE + 1))
		return false;

	while (join(&range, chunk_before(chunks, series, range.first_time)) ||
		   join(&range, chunk_from(chunks, series, range.last_time + 1)))
		continue;

	if (range.chunks == NIL)
		chunk_insert(chunks, series, samples, count);
	else
		rewrite(chunks, series, &range, samples, count);
	return true;
}
