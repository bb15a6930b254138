/*
 * series_merge.c
 *	  The samples of several series in one time order, in bounded memory.
 *
 * Series that follow one another pass through a block at a time.  When there
 * are too many to hold a cursor for each, they are first merged, some at a
 * time, into runs in a temporary file.
 *
 * The server's sort in place of those runs takes 243 ms of CPU time against 55
 * for 300 series of 2,880 samples that overlap, and 46 against 9 for 1,000
 * series of 240 that follow one another.
 */
#include "postgres.h"

#include "datatype/timestamp.h"
#include "miscadmin.h"
#include "storage/buffile.h"

#include "glue/compat.h"
#include "query/series_merge.h"
#include "query/series_set.h"

/* A rough figure for an open cursor, and how many are always allowed. */
#define CURSOR_BYTES (32 * 1024)
#define MIN_CURSORS 16

#define BUFFER_SAMPLES 512

typedef struct Input
{
	SampleBatch rest; /* read and not yet taken; "cursor" is NULL for a run */

	/* Where a run goes on. */
	int file_number;
	off_t offset;
	uint64 unread;
	CrSample *buffer;
} Input;

/* With the server's binaryheap, those 300 series take 111 ms against 55. */
typedef struct HeapNode
{
	CrSample next;
	Input *input;
} HeapNode;

struct SeriesMerge
{
	Reader *reader;
	Input *inputs;
	int input_count;
	BufFile *runs;

	/* Inputs by their next sample.  The first may be used up; see settle. */
	HeapNode *heap;
	int heap_size;
	bool unsettled;

	SampleBatch taken;
	CrSample *interleaved; /* samples that had to be merged one by one */
};

static inline HeapNode
node_of(Input *input)
{
	const SampleBatch *rest = &input->rest;

	return (HeapNode){rest->block ? rest->block->first : *rest->samples, input};
}

/* The order of cr_sample_before, without a branch to mispredict. */
static inline int128
sort_key(const HeapNode *node)
{
	return (int128) ((uint128) node->next.time << 64 | node->next.value.whole);
}

/* Put a node at a place in the heap, or as far below it as it belongs. */
static inline void
sift_down(SeriesMerge *merge, int place, HeapNode node)
{
	HeapNode *heap = merge->heap;
	int size = merge->heap_size;

	for (int child; (child = 2 * place + 1) < size; place = child)
	{
		if (child + 1 < size)
			child += sort_key(&heap[child + 1]) < sort_key(&heap[child]);
		if (sort_key(&node) <= sort_key(&heap[child]))
			break;
		heap[place] = heap[child];
	}
	heap[place] = node;
}

static SampleBatch
batch_of(const CrSample *samples, size_t count)
{
	return (SampleBatch){.count = count,
						 .first_time = samples[0].time,
						 .last_time = samples[count - 1].time,
						 .samples = samples};
}

static bool
refill_from_run(BufFile *runs, Input *input)
{
	size_t count = Min(input->unread, BUFFER_SAMPLES);

	if (count == 0)
		return false;
	if (BufFileSeek(runs, input->file_number, input->offset, SEEK_SET) != 0)
		ereport(ERROR, (errcode_for_file_access(),
						errmsg("could not seek in temporary file")));
	compat_buffile_read(runs, input->buffer, count * sizeof(CrSample));
	BufFileTell(runs, &input->file_number, &input->offset);
	input->unread -= count;
	input->rest = batch_of(input->buffer, count);
	return true;
}

static bool
refill(SeriesMerge *merge, Input *input)
{
	CrCursor *cursor = input->rest.cursor;
	const CrBlock *block;

	CHECK_FOR_INTERRUPTS();
	if (cursor == NULL)
		return refill_from_run(merge->runs, input);
	block = cr_cursor_next(cursor);
	if (block == NULL)
		return false;
	input->rest = (SampleBatch){block->count, block->first.time,
								block->last.time, cursor, block};
	return true;
}

/* Merge some series to the end of the file, as an input of "merge". */
static void
write_run(SeriesMerge *merge, Input *input, Series *const *series, int count)
{
	SeriesMerge *part = series_merge_begin(merge->reader, series, count);
	const SampleBatch *batch;

	BufFileTell(merge->runs, &input->file_number, &input->offset);
	while ((batch = series_merge_take(part, DT_NOEND)) != NULL)
	{
		BufFileWrite(merge->runs, (void *) sample_batch_samples(batch),
					 batch->count * sizeof(CrSample));
		input->unread += batch->count;
	}
	input->buffer = palloc(BUFFER_SAMPLES * sizeof(CrSample));
	series_merge_end(part);
}

SeriesMerge *
series_merge_begin(Reader *reader, Series *const *series, int count)
{
	SeriesMerge *merge = palloc0(sizeof(SeriesMerge));
	size_t cursors = Max((size_t) work_mem * 1024 / CURSOR_BYTES, MIN_CURSORS);
	int fan_in = Min(cursors, (size_t) count);

	merge->reader = reader;
	merge->input_count =
		count <= fan_in ? count : (count + fan_in - 1) / fan_in;
	merge->inputs = palloc0(merge->input_count * sizeof(Input));
	if (count > fan_in)
		merge->runs = BufFileCreateTemp(false);
	for (int i = 0; i < merge->input_count; i++)
	{
		if (merge->runs != NULL)
			write_run(merge, &merge->inputs[i], series + i * fan_in,
					  Min(fan_in, count - i * fan_in));
		else
			merge->inputs[i].rest.cursor = series_open_rows(reader, series[i]);
	}

	merge->heap = palloc(merge->input_count * sizeof(HeapNode));
	for (int i = 0; i < merge->input_count; i++)
		if (refill(merge, &merge->inputs[i]))
			merge->heap[merge->heap_size++] = node_of(&merge->inputs[i]);
	for (int i = merge->heap_size / 2 - 1; i >= 0; i--)
		sift_down(merge, i, merge->heap[i]);
	return merge;
}

void
series_merge_end(SeriesMerge *merge)
{
	for (int i = 0; i < merge->input_count; i++)
	{
		if (merge->runs != NULL)
			pfree(merge->inputs[i].buffer);
		else
			reader_release(merge->reader, merge->inputs[i].rest.cursor);
	}
	if (merge->runs != NULL)
		BufFileClose(merge->runs);
	if (merge->interleaved != NULL)
		pfree(merge->interleaved);
	pfree(merge->heap);
	pfree(merge->inputs);
	pfree(merge);
}

/*
 * Return the input with the earliest sample, or NULL.  An input is refilled
 * here and not when it is used up, as that would overwrite what was taken.
 */
static inline Input *
settle(SeriesMerge *merge)
{
	if (merge->unsettled)
	{
		Input *input = merge->heap[0].input;

		if (input->rest.count > 0 || refill(merge, input))
			sift_down(merge, 0, node_of(input));
		else
			sift_down(merge, 0, merge->heap[--merge->heap_size]);
		merge->unsettled = false;
	}
	return merge->heap_size > 0 ? merge->heap[0].input : NULL;
}

CrTime
series_merge_peek(SeriesMerge *merge)
{
	Input *input = settle(merge);

	return input ? input->rest.first_time : DT_NOEND;
}

/* The earliest time of the other inputs, which the root's children have. */
static inline CrTime
rival_time(const SeriesMerge *merge)
{
	CrTime time = DT_NOEND;

	for (int i = 1; i <= 2 && i < merge->heap_size; i++)
		time = Min(time, merge->heap[i].next.time);
	return time;
}

/* Take samples from the front of the first input, and return them. */
static const CrSample *
take_front(SeriesMerge *merge, SampleBatch *rest, size_t count)
{
	const CrSample *front = sample_batch_samples(rest);

	rest->block = NULL;
	rest->samples = front + count;
	rest->count -= count;
	if (rest->count > 0)
		rest->first_time = rest->samples->time;
	merge->unsettled = true;
	return front;
}

/* Merge sample by sample, while the inputs overlap. */
static SampleBatch
interleave(SeriesMerge *merge, Input *input, CrTime limit)
{
	size_t count = 0;

	if (merge->interleaved == NULL)
		merge->interleaved = palloc(BUFFER_SAMPLES * sizeof(CrSample));
	do
	{
		merge->interleaved[count++] = *take_front(merge, &input->rest, 1);
		input = settle(merge);
	} while (count < BUFFER_SAMPLES && input != NULL &&
			 input->rest.first_time < limit &&
			 input->rest.last_time >= rival_time(merge));
	return batch_of(merge->interleaved, count);
}

const SampleBatch *
series_merge_take(SeriesMerge *merge, CrTime limit)
{
	Input *input = settle(merge);
	SampleBatch *rest;

	if (input == NULL || input->rest.first_time >= limit)
		return NULL;
	rest = &input->rest;
	if (Min(rest->last_time, limit - 1) >= rival_time(merge))
		merge->taken = interleave(merge, input, limit);
	else if (rest->last_time < limit)
	{
		merge->taken = *rest;
		rest->count = 0;
		merge->unsettled = true;
	}
	else
	{
		size_t count =
			cr_samples_earlier(sample_batch_samples(rest), rest->count, limit);

		merge->taken = batch_of(take_front(merge, rest, count), count);
	}
	return &merge->taken;
}
