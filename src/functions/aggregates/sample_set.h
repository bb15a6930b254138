/*
 * sample_set.h
 *	  Samples that come in any order, kept compactly and read back sorted.
 *
 * Each is a record on a spill buffer, of one of three forms:
 *
 * - short: two bytes that hold a step below 32768, at the same distance in
 *   time as the last step;
 * - long: a tag byte, the change in that distance, and the change in value,
 *   each with only as many bytes as it needs;
 * - absolute: a tag byte, the time and the value.  Each stretch of records
 *   starts with one, so buffers can be joined.
 *
 * A typical sample takes 2.4 bytes, and would take 16 raw.  Raw samples add 20%
 * to the CPU time of the parallel hourly counter_increase over ten million
 * rows.  The codec is no alternative: it needs sorted batches, which would wait
 * raw, and it takes a further 9 ns to encode and decode a sample.
 */
#ifndef FUNCTIONS_AGGREGATES_SAMPLE_SET_H
#define FUNCTIONS_AGGREGATES_SAMPLE_SET_H

#include "core/sample.h"
#include "functions/aggregates/spill_pool.h"

/* All zeros is an empty set. */
typedef struct SampleSet
{
	SpillBuffer buffer;
	uint64 floats : 1; /* some sample is CR_FLOAT, so all are read as that */
	uint64 marked : 1; /* for the owner's use */
	uint64 count : 62;
} SampleSet;

/* The first byte of a record. */
#define TAG_SHORT 0x01
#define TAG_FLOAT 0x02	  /* the value is not kept as a whole number */
#define TAG_TIME_SHIFT 2  /* three bits: 0 to 5 bytes, or one of these */
#define TAG_VALUE_SHIFT 5 /* three bits: 1 to 8 bytes */
#define TIME_IN_8_BYTES 6
#define TIME_ABSOLUTE 7

#define SHORT_STEP_LIMIT 32768
#define MAX_RECORD_SIZE 17

/* What the buffer's head notes of the last record. */
#define NOTE_TIME 0 /* with the sign bit flipped, so 0 is no finite time */
#define NOTE_DISTANCE 1
#define NOTE_VALUE 2
#define TIME_NOTE(time) ((uint64) (time) ^ (UINT64CONST(1) << 63))

/* Takes the next samples in order, without exact repeats. */
typedef void (*SampleSink)(void *arg, const CrSample *samples, size_t count);

static inline CrKind
sample_set_kind(const SampleSet *set)
{
	return set->floats ? CR_FLOAT : CR_WHOLE;
}

/* Most floats are whole numbers, whose changes are far shorter; else -1. */
static inline int64
double_as_whole(double real)
{
	return real >= 0 && real < 0x1p63 && (double) (int64) real == real
			   ? (int64) real
			   : -1;
}

/* Add a whole number as a short record, or return false having done nothing. */
static pg_attribute_always_inline bool
sample_set_add_short(SampleSet *set, CrTime time, uint64 value)
{
	SpillBufferHead *head = set->buffer.head;

	if (!head || head->end - head->write < 2)
		return false;

	uint8 *record = head->write;
	uint64 step = value - head->notes[NOTE_VALUE];

	if (step >= SHORT_STEP_LIMIT ||
		TIME_NOTE(time) - head->notes[NOTE_TIME] != head->notes[NOTE_DISTANCE])
		return false;
	head->write = record + 2;
	head->notes[NOTE_TIME] = TIME_NOTE(time);
	head->notes[NOTE_VALUE] = value;
	set->count++;
	record[0] = (uint8) (step << 1 | TAG_SHORT);
	record[1] = (uint8) (step >> 7);
	return true;
}

/* The time is finite.  "owner" is the aggregate context that holds the set. */
extern void sample_set_add(SpillPool *pool, MemoryContext owner, SampleSet *set,
						   CrKind kind, CrSample sample);

/*
 * Pass all samples to the sink, as the set's kind, within about work_mem
 * however many there are.  The set is unchanged.
 */
extern void sample_set_read(SpillPool *pool, const SampleSet *set,
							SampleSink sink, void *arg);

#endif
