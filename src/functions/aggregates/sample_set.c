/*
 * sample_set.c
 *	  Samples that come in any order, kept compactly and read back sorted.
 *
 * A set that fits in work_mem is sorted there.  A larger one is passed on as it
 * is decoded if it proves to be in order, and is otherwise merged from runs.
 * Sparing that merge saves 17% of the CPU time of counter_increase over one
 * group of a million rows in order.
 */
#include "postgres.h"

#include <math.h>

#include "port/pg_bitutils.h"

#include "core/bytes.h"
#include "functions/aggregates/merger.h"
#include "functions/aggregates/sample_set.h"

#define DECODER_BUFFER_SIZE 4096

/* No value has a double's sign bit, so it marks a number of millionths. */
#define IN_MILLIONTHS (UINT64CONST(1) << 63)

/* Numbers from here on are, but for huge integers, the bits of doubles. */
#define LEAST_DOUBLE_BITS (UINT64CONST(1) << 61)

typedef struct Decoder
{
	SpillBufferReader *reader;
	CrKind kind;

	/* Of the last record. */
	uint64 time;
	uint64 distance;
	uint64 value;

	/* Records are read by whole words, which may reach past the last one. */
	size_t next;
	size_t filled;
	uint8 buffer[DECODER_BUFFER_SIZE + sizeof(uint64)];
} Decoder;

/* Passes on what the merger gives, less the repeats from different runs. */
typedef struct RepeatFilter
{
	SampleSink sink;
	void *arg;
	CrSample last;
} RepeatFilter;

static const uint64 low_bytes[] = {
	0,
	UINT64CONST(0xFF),
	UINT64CONST(0xFFFF),
	UINT64CONST(0xFFFFFF),
	UINT64CONST(0xFFFFFFFF),
	UINT64CONST(0xFFFFFFFFFF),
	UINT64CONST(0xFFFFFFFFFFFF),
	UINT64CONST(0xFFFFFFFFFFFFFF),
	UINT64CONST(0xFFFFFFFFFFFFFFFF),
};

/* From 1 to 8. */
static inline unsigned
bytes_needed(uint64 number)
{
	return pg_leftmost_one_pos64(number | 1) / 8 + 1;
}

static inline CrValue
decode_float(unsigned tag, uint64 number)
{
	if (!(tag & TAG_FLOAT))
		return (CrValue){.real = (double) number};
	if (number & IN_MILLIONTHS)
		return (CrValue){.real =
							 (double) (int64) (number ^ IN_MILLIONTHS) / 1e6};
	return (CrValue){.whole = number};
}

/*
 * Choose the number that stands for a float, and return the tag for it.  A
 * whole number changes least, then millionths, then the bits.  A switch is a
 * great change, so there is no going back from the form of the "last" number.
 */
static unsigned
encode_float(CrValue value, uint64 last, uint64 *number)
{
	int64 whole = double_as_whole(value.real);

	if (last < LEAST_DOUBLE_BITS && whole >= 0)
	{
		*number = whole;
		return 0;
	}
	if ((last < LEAST_DOUBLE_BITS || last >= IN_MILLIONTHS) && value.real < 1e9)
	{
		*number = IN_MILLIONTHS | (int64) rint(value.real * 1e6);
		if (decode_float(TAG_FLOAT, *number).whole == value.whole)
			return TAG_FLOAT;
	}
	*number = value.whole;
	return TAG_FLOAT;
}

/* Write a long record, and return its end. */
static inline uint8 *
write_changes(uint8 *record, unsigned tag, uint64 of_distance, uint64 of_value)
{
	uint64 time_code = cr_zigzag(of_distance);
	uint64 value_code = cr_zigzag(of_value);
	unsigned time_size = time_code == 0 ? 0 : bytes_needed(time_code);
	unsigned value_size = bytes_needed(value_code);

	*record++ = tag | Min(time_size, TIME_IN_8_BYTES) << TAG_TIME_SHIFT |
				(value_size - 1) << TAG_VALUE_SHIFT;
	cr_store_word(record, time_code);
	record += time_size < TIME_IN_8_BYTES ? time_size : 8;
	cr_store_word(record, value_code);
	return record + value_size;
}

void
sample_set_add(SpillPool *pool, MemoryContext owner, SampleSet *set,
			   CrKind kind, CrSample sample)
{
	uint64 value = sample.value.whole;
	unsigned tag = 0;

	if (kind == CR_FLOAT)
	{
		const SpillBufferHead *head = set->buffer.head;

		set->floats = true;
		tag = encode_float(sample.value, head ? head->notes[NOTE_VALUE] : 0,
						   &value);
	}
	if (tag == 0 && sample_set_add_short(set, sample.time, value))
		return;

	SpillBufferHead *head =
		spill_buffer_reserve(pool, owner, &set->buffer, MAX_RECORD_SIZE);
	uint8 *record = head->write;

	if (head->notes[NOTE_TIME] == 0)
	{
		record[0] = tag | TIME_ABSOLUTE << TAG_TIME_SHIFT;
		cr_store_word(record + 1, sample.time);
		cr_store_word(record + 9, value);
		head->write = record + MAX_RECORD_SIZE;
	}
	else
	{
		uint64 distance = TIME_NOTE(sample.time) - head->notes[NOTE_TIME];

		head->write =
			write_changes(record, tag, distance - head->notes[NOTE_DISTANCE],
						  value - head->notes[NOTE_VALUE]);
		head->notes[NOTE_DISTANCE] = distance;
	}
	head->notes[NOTE_TIME] = TIME_NOTE(sample.time);
	head->notes[NOTE_VALUE] = value;
	set->count++;
}

static void
decoder_start(Decoder *decoder, SpillPool *pool, const SampleSet *set)
{
	memset(decoder, 0, offsetof(Decoder, buffer));
	decoder->reader = spill_buffer_open(pool, &set->buffer);
	decoder->kind = sample_set_kind(set);
}

/* Top up the buffer; return the offset before which all records are whole. */
static size_t
decoder_fill(Decoder *decoder)
{
	size_t kept = decoder->filled - decoder->next;

	memmove(decoder->buffer, decoder->buffer + decoder->next, kept);
	decoder->next = 0;
	decoder->filled =
		kept + spill_buffer_read(decoder->reader, decoder->buffer + kept,
								 DECODER_BUFFER_SIZE - kept);
	memset(decoder->buffer + decoder->filled, 0, sizeof(uint64));
	return spill_buffer_remaining(decoder->reader) == 0
			   ? decoder->filled
			   : decoder->filled - MAX_RECORD_SIZE;
}

/* Decode up to "capacity" records that begin before "limit" in the buffer. */
static size_t
decode_buffer(Decoder *decoder, size_t limit, CrSample *samples,
			  size_t capacity)
{
	const uint8 *record = decoder->buffer + decoder->next;
	const uint8 *end = decoder->buffer + limit;
	uint64 time = decoder->time;
	uint64 distance = decoder->distance;
	uint64 value = decoder->value;
	bool floats = decoder->kind == CR_FLOAT;
	size_t count = 0;

	for (; count < capacity && record < end; count++)
	{
		unsigned tag = *record++;
		unsigned time_size = (tag >> TAG_TIME_SHIFT) & 7;

		if (tag & TAG_SHORT)
		{
			time += distance;
			value += (tag | (unsigned) *record++ << 8) >> 1;
			tag = 0;
		}
		else if (time_size == TIME_ABSOLUTE)
		{
			time = cr_load_word(record);
			distance = 0;
			value = cr_load_word(record + 8);
			record += 16;
		}
		else
		{
			unsigned value_size = (tag >> TAG_VALUE_SHIFT) + 1;

			time_size = time_size < TIME_IN_8_BYTES ? time_size : 8;
			distance +=
				cr_unzigzag(cr_load_word(record) & low_bytes[time_size]);
			time += distance;
			record += time_size;
			value += cr_unzigzag(cr_load_word(record) & low_bytes[value_size]);
			record += value_size;
		}
		samples[count].time = (CrTime) time;
		samples[count].value =
			floats ? decode_float(tag, value) : (CrValue){.whole = value};
	}
	decoder->next = record - decoder->buffer;
	decoder->time = time;
	decoder->distance = distance;
	decoder->value = value;
	return count;
}

/* Return how many samples were read: fewer than "capacity" only at the end. */
static size_t
decode(Decoder *decoder, CrSample *samples, size_t capacity)
{
	size_t count = 0;

	while (count < capacity && (decoder->next < decoder->filled ||
								spill_buffer_remaining(decoder->reader)))
		count += decode_buffer(decoder, decoder_fill(decoder), samples + count,
							   capacity - count);
	return count;
}

/* Would sorting "capacity" samples at a time put them all in order? */
static bool
runs_are_disjoint(Decoder *decoder, CrSample *samples, size_t capacity)
{
	CrSample greatest = {.time = PG_INT64_MIN};
	size_t count;

	while ((count = decode(decoder, samples, capacity)) > 0)
	{
		CrSample bound = greatest;

		for (size_t i = 0; i < count; i++)
		{
			if (cr_sample_before(samples[i], bound))
				return false;
			if (cr_sample_before(greatest, samples[i]))
				greatest = samples[i];
		}
	}
	return true;
}

static void
drop_repeats(void *arg, void *records, size_t count)
{
	RepeatFilter *filter = arg;
	CrSample *samples = records;
	CrSample last = filter->last;
	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
		if (!cr_sample_equal(samples[i], last))
			samples[kept++] = last = samples[i];
	filter->last = last;
	if (kept > 0)
		filter->sink(filter->arg, samples, kept);
}

static void
read_large_set(SpillPool *pool, const SampleSet *set, SampleSink sink,
			   void *arg)
{
	RepeatFilter filter = {sink, arg, {.time = PG_INT64_MIN}};
	size_t capacity = merger_run_length(sizeof(CrSample));
	CrSample *samples = palloc(capacity * sizeof(CrSample));
	Merger *merger = NULL;
	Decoder decoder;
	size_t count;

	decoder_start(&decoder, pool, set);
	if (!runs_are_disjoint(&decoder, samples, capacity))
		merger = merger_create(sizeof(CrSample));

	decoder_start(&decoder, pool, set);
	while ((count = decode(&decoder, samples, capacity)) > 0)
	{
		count = cr_samples_sort(samples, count);
		if (merger)
			merger_add_run(merger, samples, count);
		else
			drop_repeats(&filter, samples, count);
	}
	pfree(samples);
	if (merger)
		merger_finish(merger, drop_repeats, &filter);
}

void
sample_set_read(SpillPool *pool, const SampleSet *set, SampleSink sink,
				void *arg)
{
	size_t count = set->count;

	if (count > merger_run_length(sizeof(CrSample)))
		read_large_set(pool, set, sink, arg);
	else if (count > 0)
	{
		CrSample *samples = palloc(count * sizeof(CrSample));
		Decoder decoder;

		decoder_start(&decoder, pool, set);
		count = decode(&decoder, samples, count);
		sink(arg, samples, cr_samples_sort(samples, count));
		pfree(samples);
	}
}
