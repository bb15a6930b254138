/*
 * sample_buffer.c
 *	  Samples of many series, gathered in memory and handed back in order.
 *
 * Samples are appended as they come, each with the place of its series, and
 * one pass of a counting sort groups them.  That keeps a series' own order,
 * which is nearly always right already.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "utils/memutils.h"

#include "store/samples/sample_buffer.h"

typedef struct Slot
{
	int64 id;
	uint32 place; /* of the series, in the order of arrival */
	char status;
} Slot;

/* Neighbouring numbers get neighbouring slots, but long ranges scatter. */
static inline uint32
hash_id(int64 id)
{
	return (murmurhash32((uint32) (id >> 2)) << 2) | (id & 3);
}

#define SH_PREFIX slots
#define SH_ELEMENT_TYPE Slot
#define SH_KEY_TYPE int64
#define SH_KEY id
#define SH_HASH_KEY(table, key) hash_id(key)
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

#define ST_SORT sort_series
#define ST_ELEMENT_TYPE BufferedSeries
#define ST_COMPARE(a, b) (((a)->id > (b)->id) - ((a)->id < (b)->id))
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

struct SampleBuffer
{
	MemoryContext memory;
	slots_hash *slots;
	BufferedSeries *series;
	size_t series_count;
	size_t series_capacity;
	CrSample *samples;
	CrSample *grouped;
	uint32 *places;
	size_t count;
	size_t capacity;
};

#define FIRST_CAPACITY 16

SampleBuffer *
sample_buffer_create(void)
{
	MemoryContext memory = AllocSetContextCreate(CurrentMemoryContext,
												 "counter_rate sample buffer",
												 ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	SampleBuffer *buffer = palloc0(sizeof(SampleBuffer));

	buffer->memory = memory;
	buffer->slots = slots_create(memory, FIRST_CAPACITY, NULL);
	buffer->series_capacity = buffer->capacity = FIRST_CAPACITY;
	buffer->series = palloc(FIRST_CAPACITY * sizeof(BufferedSeries));
	buffer->samples = palloc(FIRST_CAPACITY * sizeof(CrSample));
	buffer->grouped = palloc(FIRST_CAPACITY * sizeof(CrSample));
	buffer->places = palloc(FIRST_CAPACITY * sizeof(uint32));
	MemoryContextSwitchTo(caller);
	return buffer;
}

void
sample_buffer_free(SampleBuffer *buffer)
{
	MemoryContextDelete(buffer->memory);
}

uint32
sample_buffer_new_series(SampleBuffer *buffer, int64 id, void *tag)
{
	if (buffer->series_count == buffer->series_capacity)
	{
		buffer->series_capacity *= 2;
		buffer->series = repalloc_huge(
			buffer->series, buffer->series_capacity * sizeof(BufferedSeries));
	}
	buffer->series[buffer->series_count] =
		(BufferedSeries){.id = id, .tag = tag};
	return buffer->series_count++;
}

uint32
sample_buffer_series(SampleBuffer *buffer, int64 id)
{
	bool found;
	Slot *slot = slots_insert(buffer->slots, id, &found);

	if (!found)
		slot->place = sample_buffer_new_series(buffer, id, NULL);
	return slot->place;
}

void
sample_buffer_prefetch(const SampleBuffer *buffer, int64 id)
{
	__builtin_prefetch(
		&buffer->slots->data[hash_id(id) & buffer->slots->sizemask]);
}

static void
grow(SampleBuffer *buffer, size_t needed)
{
	size_t capacity = Max(needed, buffer->capacity + buffer->capacity / 2);

	buffer->samples =
		repalloc_huge(buffer->samples, capacity * sizeof(CrSample));
	buffer->places = repalloc_huge(buffer->places, capacity * sizeof(uint32));
	pfree(buffer->grouped);
	buffer->grouped =
		MemoryContextAllocHuge(buffer->memory, capacity * sizeof(CrSample));
	buffer->capacity = capacity;
}

void
sample_buffer_add(SampleBuffer *buffer, uint32 series, const CrSample *samples,
				  size_t count)
{
	if (count > buffer->capacity - buffer->count)
		grow(buffer, buffer->count + count);
	for (size_t i = 0; i < count; i++)
	{
		buffer->samples[buffer->count + i] = samples[i];
		buffer->places[buffer->count + i] = series;
	}
	buffer->count += count;
}

size_t
sample_buffer_size(const SampleBuffer *buffer)
{
	return buffer->count;
}

BufferedSeries *
sample_buffer_entries(SampleBuffer *buffer, int *count)
{
	*count = (int) buffer->series_count;
	return buffer->series;
}

BufferedSeries *
sample_buffer_sort(SampleBuffer *buffer, int *count)
{
	uint32 *ends = palloc0(buffer->series_count * sizeof(uint32));
	uint32 start = 0;
	int kept = 0;

	for (size_t i = 0; i < buffer->count; i++)
		ends[buffer->places[i]]++;
	for (size_t i = 0; i < buffer->series_count; i++)
	{
		buffer->series[i].samples = buffer->grouped + start;
		buffer->series[i].count = ends[i];
		ends[i] = start;
		start += buffer->series[i].count;
	}
	for (size_t i = 0; i < buffer->count; i++)
		buffer->grouped[ends[buffer->places[i]]++] = buffer->samples[i];
	pfree(ends);

	for (size_t i = 0; i < buffer->series_count; i++)
	{
		BufferedSeries series = buffer->series[i];

		series.count = cr_samples_sort(series.samples, series.count);
		if (series.count > 0)
			buffer->series[kept++] = series;
	}
	sort_series(buffer->series, kept);
	*count = kept;
	return buffer->series;
}

void
sample_buffer_clear(SampleBuffer *buffer)
{
	if (buffer->slots->members > 0)
		slots_reset(buffer->slots);
	buffer->series_count = 0;
	buffer->count = 0;
}
