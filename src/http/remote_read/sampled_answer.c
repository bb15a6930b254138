/*
 * sampled_answer.c
 *	  A remote read answer of the type SAMPLES.
 *
 * It is one protobuf message in one snappy block, and both begin with lengths.
 * So that it need not be held in memory, the samples are read twice: to measure
 * it, and to write it.  A block is a length and then elements that refer only
 * backward, so those of several blocks can be joined under one length.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "http/remote_read/sampled_answer.h"
#include "ingest/format/protobuf.h"
#include "ingest/format/remote_write/compression.h"
#include "ingest/format/remote_write/schema.h"

/* The client must hold it all: about 55 million samples. */
#define MAX_ANSWER_BYTES (1024 * 1024 * 1024)

/* Snappy finds no repeats further apart than this. */
#define PART_BYTES (64 * 1024)

#define BATCH_SAMPLES 256

/* ReadResponse and QueryResult */
#define RESPONSE_RESULTS 1
#define RESULT_SERIES 1

typedef struct Result
{
	ReadSelection *selection;
	int64 size;
	int64 *series_sizes; /* 0 for one without samples */
} Result;

struct SampledAnswer
{
	int64 size;
	int count;
	Result results[FLEXIBLE_ARRAY_MEMBER];
};

typedef struct Output
{
	StringInfoData plain;
	StringInfoData packed;
	RemoteReadWriter writer;
	void *arg;
} Output;

static inline int
varint_size(uint64 number)
{
	return pg_leftmost_one_pos64(number | 1) / 7 + 1;
}

/* With the tag and the length that go before so many bytes. */
static inline int64
field_size(int64 size)
{
	return 1 + varint_size(size) + size;
}

static inline int
sample_size(ReadSample sample)
{
	return 1 + (int) sizeof(double) + 1 + varint_size(sample.time);
}

static void
check_size(int64 size)
{
	if (size > MAX_ANSWER_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("remote read answer exceeds the limit of 1 GiB"),
				errhint("Ask for fewer series or less time, or use a client "
						"that accepts STREAMED_XOR_CHUNKS."));
}

/* "before" is the size of the answer so far. */
static int64
measure_series(ReadSelection *selection, int series, StringInfo labels,
			   int64 before)
{
	ReadSample samples[BATCH_SAMPLES];
	int64 size = 0;
	int count;

	read_selection_open(selection, series);
	while ((count = read_selection_take(selection, samples, BATCH_SAMPLES)) > 0)
	{
		for (int i = 0; i < count; i++)
			size += field_size(sample_size(samples[i]));
		check_size(before + size);
	}
	if (size == 0)
		return 0;
	resetStringInfo(labels);
	read_selection_put_labels(selection, series, labels);
	return labels->len + size;
}

SampledAnswer *
sampled_answer_measure(List *selections)
{
	SampledAnswer *answer = palloc0(offsetof(SampledAnswer, results) +
									sizeof(Result) * list_length(selections));
	StringInfo labels = makeStringInfo();
	ListCell *cell;

	foreach (cell, selections)
	{
		Result *result = &answer->results[answer->count++];
		int count = read_selection_count(lfirst(cell));

		result->selection = lfirst(cell);
		result->series_sizes = palloc(sizeof(int64) * count);
		for (int i = 0; i < count; i++)
		{
			int64 size = measure_series(result->selection, i, labels,
										answer->size + result->size);

			result->series_sizes[i] = size;
			result->size += size > 0 ? field_size(size) : 0;
		}
		answer->size += field_size(result->size);
	}
	return answer;
}

static void
flush(Output *output)
{
	Slice block = snappy_pack(&output->packed,
							  (Slice){output->plain.data, output->plain.len});
	int length = varint_size(output->plain.len);

	if (block.size > length)
		output->writer(output->arg, block.data + length, block.size - length);
	resetStringInfo(&output->plain);
}

static void
put_samples(StringInfo out, const ReadSample *samples, int count)
{
	for (int i = 0; i < count; i++)
	{
		protobuf_put_length(out, SERIES_SAMPLES, sample_size(samples[i]));
		protobuf_put_fixed64(out, SAMPLE_VALUE, samples[i].bits);
		protobuf_put_varint(out, SAMPLE_TIME, samples[i].time);
	}
}

static void
write_series(Output *output, const Result *result, int series)
{
	ReadSample samples[BATCH_SAMPLES];
	int count;

	protobuf_put_length(&output->plain, RESULT_SERIES,
						result->series_sizes[series]);
	read_selection_put_labels(result->selection, series, &output->plain);
	read_selection_open(result->selection, series);
	while ((count = read_selection_take(result->selection, samples,
										BATCH_SAMPLES)) > 0)
	{
		put_samples(&output->plain, samples, count);
		if (output->plain.len >= PART_BYTES)
			flush(output);
	}
}

void
sampled_answer_write(const SampledAnswer *answer, RemoteReadWriter writer,
					 void *arg)
{
	Output output = {.writer = writer, .arg = arg};

	initStringInfo(&output.plain);
	initStringInfo(&output.packed);
	protobuf_append_varint(&output.packed, answer->size);
	writer(arg, output.packed.data, output.packed.len);

	for (int i = 0; i < answer->count; i++)
	{
		const Result *result = &answer->results[i];

		protobuf_put_length(&output.plain, RESPONSE_RESULTS, result->size);
		for (int j = 0; j < read_selection_count(result->selection); j++)
			if (result->series_sizes[j] > 0)
				write_series(&output, result, j);
	}
	flush(&output);
}
