/*
 * sample_buffer.c
 *	  Samples of many series, gathered in memory and handed back in order.
 *
 * Samples are appended as they come, each with the number of its series, and
 * one pass of a counting sort groups them.  That keeps a series' own order,
 * which is nearly always right already.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "store/samples/sample_buffer.h"

typedef struct Slot
{
	int64 id;
	uint32 number; /* of the series, in the order of arrival */
	char status;
} Slot;

/* Ids are hashes already. */
#define SH_PREFIX slots
#define SH_ELEMENT_TYPE Slot
#define SH_KEY_TYPE int64
#define SH_KEY id
#define SH_HASH_KEY(table, key) ((uint32) (key))
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

#define ST_SORT sort_series
#define ST_ELEMENT_TYPE PileSeries
#define ST_COMPARE(a, b) (((a)->id > (b)->id) - ((a)->id < (b)->id))
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

struct Pile
{
	MemoryContext memory;
	slots_hash *slots;
	PileSeries *series;
	size_t series_count;
	size_t series_capacity;
	CrSample *samples;
	CrSample *grouped;
	uint32 *numbers;
	size_t count;
	size_t capacity;
};

#define FIRST_CAPACITY 16

Pile *
pile_create(void)
{
	MemoryContext memory = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate pile", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	Pile *pile = palloc0(sizeof(Pile));

	pile->memory = memory;
	pile->slots = slots_create(memory, FIRST_CAPACITY, NULL);
	pile->series_capacity = pile->capacity = FIRST_CAPACITY;
	pile->series = palloc(FIRST_CAPACITY * sizeof(PileSeries));
	pile->samples = palloc(FIRST_CAPACITY * sizeof(CrSample));
	pile->grouped = palloc(FIRST_CAPACITY * sizeof(CrSample));
	pile->numbers = palloc(FIRST_CAPACITY * sizeof(uint32));
	MemoryContextSwitchTo(caller);
	return pile;
}

void
pile_free(Pile *pile)
{
	MemoryContextDelete(pile->memory);
}

uint32
pile_new_series(Pile *pile, int64 id, void *tag)
{
	if (pile->series_count == pile->series_capacity)
	{
		pile->series_capacity *= 2;
		pile->series = repalloc_huge(pile->series, pile->series_capacity *
													   sizeof(PileSeries));
	}
	pile->series[pile->series_count] = (PileSeries){.id = id, .tag = tag};
	return pile->series_count++;
}

uint32
pile_series(Pile *pile, int64 id)
{
	bool found;
	Slot *slot = slots_insert(pile->slots, id, &found);

	if (!found)
		slot->number = pile_new_series(pile, id, NULL);
	return slot->number;
}

void
pile_prefetch(const Pile *pile, int64 id)
{
	__builtin_prefetch(&pile->slots->data[(uint32) id & pile->slots->sizemask]);
}

static void
grow(Pile *pile, size_t needed)
{
	size_t capacity = Max(needed, pile->capacity + pile->capacity / 2);

	pile->samples = repalloc_huge(pile->samples, capacity * sizeof(CrSample));
	pile->numbers = repalloc_huge(pile->numbers, capacity * sizeof(uint32));
	pfree(pile->grouped);
	pile->grouped =
		MemoryContextAllocHuge(pile->memory, capacity * sizeof(CrSample));
	pile->capacity = capacity;
}

void
pile_add(Pile *pile, uint32 series, const CrSample *samples, size_t count)
{
	if (count > pile->capacity - pile->count)
		grow(pile, pile->count + count);
	for (size_t i = 0; i < count; i++)
	{
		pile->samples[pile->count + i] = samples[i];
		pile->numbers[pile->count + i] = series;
	}
	pile->count += count;
}

size_t
pile_size(const Pile *pile)
{
	return pile->count;
}

PileSeries *
pile_sort(Pile *pile, int *count)
{
	uint32 *ends = palloc0(pile->series_count * sizeof(uint32));
	uint32 start = 0;
	int kept = 0;

	for (size_t i = 0; i < pile->count; i++)
		ends[pile->numbers[i]]++;
	for (size_t i = 0; i < pile->series_count; i++)
	{
		pile->series[i].samples = pile->grouped + start;
		pile->series[i].count = ends[i];
		ends[i] = start;
		start += pile->series[i].count;
	}
	for (size_t i = 0; i < pile->count; i++)
		pile->grouped[ends[pile->numbers[i]]++] = pile->samples[i];
	pfree(ends);

	for (size_t i = 0; i < pile->series_count; i++)
	{
		PileSeries series = pile->series[i];

		series.count = cr_samples_sort(series.samples, series.count);
		if (series.count > 0)
			pile->series[kept++] = series;
	}
	sort_series(pile->series, kept);
	*count = kept;
	return pile->series;
}

void
pile_clear(Pile *pile)
{
	if (pile->slots->members > 0)
		slots_reset(pile->slots);
	pile->series_count = 0;
	pile->count = 0;
}
