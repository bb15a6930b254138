/*
 * renumber.c
 *	  Giving numbers to the series of version 1.
 *
 * A series keeps its number for life, and shares its times only with those
 * whose numbers are near.  Version 1 did not keep the order of arrival, so the
 * series of one scrape are told by their labels instead.  They are numbered by
 * a hash of those, a range of hashes in each step.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "store/samples/maintenance_state.h"
#include "store/series/dictionary.h"
#include "store/version1/renumber.h"

#define SERIES_PER_STEP 65536
#define HASHES (INT64CONST(1) << 32)

typedef struct OldSeries
{
	uint32 target;
	Slice key;
} OldSeries;

/* A hash of the label that usually names a scrape's target, or else of all. */
static uint32
hash_target(Slice key)
{
	size_t metric = strlen(key.data) + 1;
	const char *name;
	const char *value = key.data;

	while (series_key_next(key, &name, &value))
		if (strcmp(name, "instance") == 0 || strcmp(name, "host") == 0)
			return hash_bytes((const uint8 *) value, (int) strlen(value));
	return hash_bytes((const uint8 *) key.data + metric,
					  key.size - (int) metric);
}

static int
compare_series(const void *a, const void *b)
{
	const OldSeries *x = a;
	const OldSeries *y = b;

	if (x->target != y->target)
		return x->target < y->target ? -1 : 1;
	return slice_compare(x->key, y->key);
}

static OldSeries *
read_series(const Stream *stream, int64 from, int64 to, size_t *count)
{
	DictionaryScan *scan = dictionary_open(stream, AccessShareLock, NULL);
	CrBuffer found = {0};

	cr_buffer_room(&found, 0);
	dictionary_start_old(scan, 0);
	while (dictionary_next(scan))
	{
		uint32 target = hash_target(scan->old_key);

		if (target >= from && target < to)
			cr_write_bytes(
				&found,
				&(OldSeries){target, series_key_from_utf8(scan->old_key)},
				sizeof(OldSeries));
	}
	dictionary_close(scan);
	*count = found.size / sizeof(OldSeries);
	qsort(found.data, *count, sizeof(OldSeries), compare_series);
	return (OldSeries *) found.data;
}

bool
renumber_some(const Stream *stream, Batch *batch)
{
	MaintenanceTasks done = maintenance_queue_read(stream, TASK_RENUMBER, 0, 1);
	int64 from = done.count > 0 ? done.subjects[0] : 0;
	int64 steps;
	int64 to;
	OldSeries *series;
	size_t count;

	if (from >= HASHES)
		return false;
	steps = (int64) dictionary_estimate(stream, NULL) / SERIES_PER_STEP + 1;
	to = from + HASHES / steps + 1;
	series = read_series(stream, from, to, &count);
	batch_begin(batch, BATCH_MOVE);
	for (size_t i = 0; i < count; i++)
		cr_require(batch_add_series(batch, series[i].key) == NULL,
				   "two series have the same id");
	batch_end(batch);

	maintenance_queue_delete(stream, &done);
	maintenance_queue_add(stream, TASK_RENUMBER, &to, 1);
	return true;
}

void
renumber_finish(const Stream *stream)
{
	MaintenanceTasks done = maintenance_queue_read(stream, TASK_RENUMBER, 0, 1);

	maintenance_queue_delete(stream, &done);
}
