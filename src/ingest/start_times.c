/*
 * start_times.c
 *	  The zeros that the setting zero.at.start adds where counters began.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "common/pg_prng.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "ingest/format/sink.h"
#include "ingest/start_times.h"
#include "store/samples/reader.h"

/* Past either of these, the starts that have been seen are forgotten. */
#define MAX_SEEN 1000000
#define MAX_MEMORY_AGE (4 * START_MAX_AGE)

/* A zero that is due, unless the series has a sample from "start" to "time". */
typedef struct Candidate
{
	int64 series_id;
	CrTime start;
	CrTime time;
	Slice key;
} Candidate;

typedef struct SeenStart
{
	uint64 hash;   /* of a series' key and its start time */
	uint64 round;  /* in which it was first seen */
	int candidate; /* its place in that round's list, or -1 */
	char status;   /* for simplehash */
} SeenStart;

#define SH_PREFIX seen
#define SH_ELEMENT_TYPE SeenStart
#define SH_KEY_TYPE uint64
#define SH_KEY hash
#define SH_HASH_KEY(table, key) ((uint32) (key))
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

struct StartTimes
{
	MemoryContext memory;
	uint64 seed;
	seen_hash *seen; /* NULL if none is */
	TimestampTz seen_since;

	/* A round lasts until the zeros are written. */
	uint64 round;
	MemoryContext round_memory;
	List *candidates;
};

StartTimes *
start_times_create(void)
{
	StartTimes *starts = palloc0(sizeof(StartTimes));

	starts->memory = CurrentMemoryContext;
	starts->seed = pg_prng_uint64(&pg_global_prng_state);
	starts->round_memory =
		AllocSetContextCreate(CurrentMemoryContext, "counter_rate start times",
							  ALLOCSET_DEFAULT_SIZES);
	return starts;
}

static int
add_candidate(StartTimes *starts, Slice key, CrTime start, CrTime time)
{
	MemoryContext caller = MemoryContextSwitchTo(starts->round_memory);
	Candidate *candidate = palloc(sizeof(Candidate));

	key.data = memcpy(palloc(key.size), key.data, key.size);
	*candidate = (Candidate){series_key_id(key), start, time, key};
	starts->candidates = lappend(starts->candidates, candidate);
	MemoryContextSwitchTo(caller);
	return list_length(starts->candidates) - 1;
}

/*
 * A start at or after its sample is noted too.  The next sample may follow it,
 * but the counter was running before.
 */
void
start_times_note(StartTimes *starts, Slice key, CrTime start, CrTime time)
{
	uint64 hash = hash_bytes_extended((const uint8 *) key.data, key.size,
									  starts->seed + (uint64) start);
	SeenStart *seen;
	bool found;

	if (starts->seen == NULL)
	{
		starts->seen = seen_create(starts->memory, 64, NULL);
		starts->seen_since = GetCurrentTimestamp();
	}
	seen = seen_insert(starts->seen, hash, &found);
	if (!found)
	{
		seen->round = starts->round;
		seen->candidate =
			start < time ? add_candidate(starts, key, start, time) : -1;
	}
	else if (seen->round == starts->round && seen->candidate >= 0)
	{
		Candidate *candidate = list_nth(starts->candidates, seen->candidate);

		candidate->time = Min(candidate->time, time);
	}
}

/* A scrape that failed while the target was starting leaves a stale mark. */
static bool
is_first_sample(const Candidate *candidate, CrCursor *cursor, CrKind kind)
{
	const CrBlock *block;

	while ((block = cr_cursor_next(cursor)) != NULL &&
		   block->first.time < candidate->time)
	{
		const CrSample *samples;

		if (block->last.time < candidate->start)
			continue;
		samples = cr_cursor_samples(cursor);
		for (size_t i =
				 cr_samples_earlier(samples, block->count, candidate->start);
			 i < block->count && samples[i].time < candidate->time; i++)
			if (samples[i].time == candidate->start ||
				!cr_value_is_stale(kind, samples[i].value))
				return false;
	}
	return true;
}

static Reader *
read_candidates(List *candidates, const Stream *stream, Snapshot snapshot,
				List **series)
{
	SeriesFilter filter = {.ids =
							   palloc(sizeof(int64) * list_length(candidates))};
	CrTime since = CR_TIME_MAX;
	CrTime until = CR_TIME_MIN;
	ListCell *cell;

	foreach (cell, candidates)
	{
		const Candidate *candidate = lfirst(cell);

		filter.ids[filter.id_count++] = candidate->series_id;
		since = Min(since, candidate->start);
		until = Max(until, candidate->time);
	}
	filter.id_count = series_ids_sort(filter.ids, filter.id_count);
	*series = series_find(stream, snapshot, &filter);
	return reader_begin(stream, snapshot, *series, since, until, false);
}

/* The candidates that get their zero. */
static List *
choose_candidates(List *candidates, const Stream *stream)
{
	List *chosen = NIL;
	List *found;
	Reader *reader;
	ListCell *cell;

	PushActiveSnapshot(GetLatestSnapshot());
	reader = read_candidates(candidates, stream, GetActiveSnapshot(), &found);
	foreach (cell, candidates)
	{
		Candidate *candidate = lfirst(cell);
		const Series *series = series_with_id(found, candidate->series_id);
		CrCursor *cursor;

		CHECK_FOR_INTERRUPTS();
		if (series == NULL)
			continue;
		cursor = reader_open(reader, series);
		if (candidate->start < candidate->time &&
			is_first_sample(candidate, cursor, stream->kind))
			chosen = lappend(chosen, candidate);
		reader_release(reader, cursor);
	}
	reader_end(reader);
	PopActiveSnapshot();
	return chosen;
}

static int64
write_zeros(StartTimes *starts, const Stream *stream, Batch *batch,
			int64 segment)
{
	MemoryContext caller = MemoryContextSwitchTo(starts->round_memory);
	List *chosen = choose_candidates(starts->candidates, stream);
	int64 written = 0;
	ListCell *cell;

	MemoryContextSwitchTo(caller);
	batch_begin(batch, segment);
	foreach (cell, chosen)
	{
		const Candidate *candidate = lfirst(cell);

		written += batch_add(batch, candidate->key,
							 (CrSample){.time = candidate->start}) == NULL;
	}
	batch_end(batch);
	starts->candidates = NIL;
	MemoryContextReset(starts->round_memory);
	return written;
}

int64
start_times_write(StartTimes *starts, const Stream *stream, Batch *batch,
				  int64 segment)
{
	int64 written = starts->candidates == NIL
						? 0
						: write_zeros(starts, stream, batch, segment);

	starts->round++;
	if (starts->seen != NULL &&
		(starts->seen->members > MAX_SEEN ||
		 GetCurrentTimestamp() > starts->seen_since + MAX_MEMORY_AGE))
	{
		seen_destroy(starts->seen);
		starts->seen = NULL;
	}
	return written;
}
