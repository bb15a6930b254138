/*
 * series_seen.c
 *	  When each of a stream's series has its first or its last sample.
 *
 * These are the neighbours of the ends of time.  So they are exact, nothing is
 * written to keep them, and the cost goes by the series and not by the history.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "query/series_seen.h"
#include "query/series_set.h"

typedef struct Sighting
{
	int64 id;
	CrTime time;
} Sighting;

struct SeriesSeen
{
	size_t count;
	Sighting sightings[FLEXIBLE_ARRAY_MEMBER]; /* by rising id */
};

static int
compare_ids(const void *a, const void *b)
{
	int64 x = ((const Sighting *) a)->id;
	int64 y = ((const Sighting *) b)->id;

	return (x > y) - (x < y);
}

static bool
read_end(Reader *reader, const Series *series, bool last, CrTime *time)
{
	CrCursor *cursor = series_open_rows(reader, series);
	const CrBlock *block = cr_cursor_next(cursor);
	bool found = block != NULL;

	for (; block != NULL; block = last ? cr_cursor_next(cursor) : NULL)
		*time = last ? block->last.time : block->first.time;
	reader_release(reader, cursor);
	return found;
}

SeriesSeen *
series_seen_read(const Stream *stream, Snapshot snapshot, bool last)
{
	MemoryContext scratch = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate seen", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	CrTime end = last ? CR_TIME_MAX : CR_TIME_MIN;
	List *all = series_find(stream, snapshot, &(SeriesFilter){0});
	Reader *reader = reader_begin(stream, snapshot, all, end, end, true);
	SeriesSeen *seen = MemoryContextAlloc(
		caller, sizeof(SeriesSeen) + list_length(all) * sizeof(Sighting));
	ListCell *cell;

	seen->count = 0;
	foreach (cell, all)
	{
		const Series *series = lfirst(cell);
		Sighting *sighting = &seen->sightings[seen->count];

		CHECK_FOR_INTERRUPTS();
		sighting->id = series->id;
		seen->count += read_end(reader, series, last, &sighting->time);
	}
	reader_end(reader);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	qsort(seen->sightings, seen->count, sizeof(Sighting), compare_ids);
	return seen;
}

bool
series_seen_find(const SeriesSeen *seen, int64 id, CrTime *time)
{
	const Sighting *found = bsearch(&(Sighting){id}, seen->sightings,
									seen->count, sizeof(Sighting), compare_ids);

	if (found != NULL)
		*time = found->time;
	return found != NULL;
}
