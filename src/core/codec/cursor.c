/*
 * cursor.c
 *	  The union of series, fragments and loose samples, a block at a time.
 *
 * The inputs wait in a heap, by their next sample.  A series is opened only
 * when its first time comes up and closed after its last, so memory goes by how
 * many inputs overlap.  If the top input is at a block with statistics that
 * ends before any other input begins, that block is passed on as it is.
 * Otherwise runs of samples are moved from the top input to the output, until
 * they make a block.
 *
 * Passing blocks on makes the hourly counter_increase over a sealed stream 3.4
 * times as fast, in CPU time, as decoding them all for a sort.  A search of the
 * inputs in place of the heap makes the daily one over two years of chunks 1.6
 * times as slow.  The server's binaryheap is out of core's reach.
 */
#include "core/codec/cursor.h"
#include "core/codec/series_reader.h"

#define NO_ENTRY SIZE_MAX

#define SPARSE_BLOCK_SAMPLES 48

typedef struct Input
{
	CrSeriesRef ref; /* for loose samples, only the times; the size is 0 */

	/* The samples that are next: loose ones, or of the current entry. */
	const CrSample *next;
	size_t left;

	/* For a fragment, "ref" has its times and argument, and a size of 1. */
	bool is_fragment;
	CrFragment *(*load)(void *arg);
	CrFragment *loaded;

	/* The rest is for an open input, which has one of these two. */
	CrSeriesReader *reader;
	CrFragmentBlock *blocks;
	CrKind kind;
	size_t entries;
	size_t number;		  /* of the current entry */
	const CrBlock *entry; /* NULL until the input is positioned */
	size_t decoded;		  /* which entry is in "samples" */
	CrBuffer samples;
} Input;

/*
 * No sample that the input has left is before "head", which has the next one's
 * time.
 */
typedef struct Waiting
{
	CrSample head;
	Input *input;
} Waiting;

struct CrCursor
{
	CrKind kind;
	CrTime since;
	CrTime until;
	CrTime asked_until; /* "until" moves on to the later neighbour */
	bool neighbours;
	bool started;

	CrView view;
	uint64_t shown; /* the view hides or changes no value up to these bits */
	CrHidden hidden;

	CrBuffer inputs; /* of Input */
	CrBuffer heap;	 /* of Waiting */
	size_t waiting;

	/* The top input, while its entry is the current block. */
	Input *passed;

	/*
	 * Otherwise the current block, followed by samples that it had no room
	 * for.
	 */
	CrBuffer output;
	CrTime limit; /* no sample in the output is later */
	CrBlock block;
	CrSample newest; /* the last that was passed on, output or hidden */
	CrTime newest_shown;

	CrOmissions (*load_omissions)(void *arg); /* NULL once they are set */
	void *omissions_arg;
	CrOmissions omissions;

	CrCursorStats stats;
};

static inline Waiting *
heap_of(const CrCursor *cursor)
{
	return (Waiting *) cursor->heap.data;
}

static inline size_t
sample_count(const CrBuffer *buffer)
{
	return buffer->size / sizeof(CrSample);
}

CrCursor *
cr_cursor_create(CrKind kind)
{
	CrCursor *cursor = cr_alloc(sizeof(*cursor));

	*cursor = (CrCursor){.kind = kind};
	cr_cursor_reset(cursor, CR_TIME_MIN, CR_TIME_MAX, false);
	return cursor;
}

static void
close_input(Input *input)
{
	if (input->reader != NULL)
		cr_series_close(input->reader);
	else if (input->blocks == NULL)
		return;
	cr_free(input->blocks);
	cr_free(input->loaded);
	cr_free(input->samples.data);
	input->reader = NULL;
	input->blocks = NULL;
}

void
cr_cursor_reset(CrCursor *cursor, CrTime since, CrTime until, bool neighbours)
{
	for (size_t i = 0; i < cursor->inputs.size / sizeof(Input); i++)
		close_input((Input *) cursor->inputs.data + i);
	cursor->since = since;
	cursor->until = cursor->asked_until = until;
	cursor->neighbours = neighbours;
	cursor->view = CR_VIEW_STORED;
	cursor->shown = UINT64_MAX;
	cursor->hidden = (CrHidden){.stale_time = INT64_MIN};
	cursor->started = false;
	cursor->inputs.size = cursor->output.size = cursor->waiting = 0;
	cursor->load_omissions = NULL;
	cursor->omissions.count = 0;
	cursor->passed = NULL;
	cursor->block.count = 0;
	cursor->newest.time = cursor->newest_shown = INT64_MIN;
}

void
cr_cursor_set_view(CrCursor *cursor, CrView view, bool is_signed)
{
	CrValueType type = cursor->kind == CR_FLOAT ? CR_DOUBLE
					   : is_signed				? CR_SIGNED
												: CR_UNSIGNED;

	cursor->view = view;
	if (view == CR_VIEW_COUNTER || (view == CR_VIEW_ROWS && type == CR_DOUBLE))
		cursor->shown = cr_counter_limit(type);
	else
		cursor->shown = UINT64_MAX;
}

const CrHidden *
cr_cursor_hidden(const CrCursor *cursor)
{
	return &cursor->hidden;
}

/* Whether the view takes a value for no sample at all. */
static inline bool
is_no_sample(const CrCursor *cursor, CrValue value)
{
	if (value.whole <= cursor->shown)
		return false;
	return cursor->view == CR_VIEW_ROWS ? cr_value_is_stale(cursor->kind, value)
										: cr_value_is_nan(cursor->kind, value);
}

void
cr_cursor_free(CrCursor *cursor)
{
	cr_cursor_reset(cursor, 0, 0, false);
	cr_free(cursor->inputs.data);
	cr_free(cursor->heap.data);
	cr_free(cursor->output.data);
	cr_free(cursor);
}

void
cr_cursor_add_ref(CrCursor *cursor, const CrSeriesRef *ref)
{
	Input input = {.ref = *ref, .decoded = NO_ENTRY};

	cr_require(ref->size > 0, "it ends too early");
	cr_write_bytes(&cursor->inputs, &input, sizeof(input));
}

void
cr_cursor_add_bytes(CrCursor *cursor, const uint8_t *data, size_t size)
{
	CrSeriesInfo info;

	cr_series_info(data, size, &info);
	cr_cursor_add_ref(cursor, &(CrSeriesRef){info.first_time, info.last_time,
											 size, NULL, (void *) data});
}

void
cr_cursor_add_fragment(CrCursor *cursor, const CrFragmentRef *ref)
{
	Input input = {.ref = {ref->first_time, ref->last_time, 1, NULL, ref->arg},
				   .is_fragment = true,
				   .load = ref->load,
				   .decoded = NO_ENTRY};

	cr_write_bytes(&cursor->inputs, &input, sizeof(input));
}

void
cr_cursor_add_samples(CrCursor *cursor, const CrSample *samples, size_t count)
{
	if (count == 0)
		return;

	Input input = {.ref = {.first_time = samples[0].time,
						   .last_time = samples[count - 1].time},
				   .next = samples,
				   .left = count};

	cr_write_bytes(&cursor->inputs, &input, sizeof(input));
}

static CrSeriesInfo
open_fragment(CrKind kind, Input *input)
{
	if (input->load != NULL)
		input->loaded = input->load(input->ref.arg);
	input->blocks = cr_fragment_blocks(
		input->loaded ? input->loaded : input->ref.arg, kind, &input->entries);
	return (CrSeriesInfo){
		.kind = kind,
		.first_time = input->blocks->block.first.time,
		.last_time = input->blocks[input->entries - 1].block.last.time};
}

static inline const CrBlock *
entry_of(Input *input, size_t number)
{
	return input->is_fragment ? &input->blocks[number].block
							  : &cr_series_entry(input->reader, number)->block;
}

/* The number of the last entry that starts before "time", or else 0. */
static size_t
find_entry(Input *input, CrTime time)
{
	size_t number = 0;

	if (!input->is_fragment)
		return cr_series_find(input->reader, time);
	while (number + 1 < input->entries &&
		   input->blocks[number + 1].block.first.time < time)
		number++;
	return number;
}

static void
open_input(CrCursor *cursor, Input *input)
{
	CrSeriesInfo info;

	if (input->reader != NULL || input->blocks != NULL)
		return;
	if (input->is_fragment)
		info = open_fragment(cursor->kind, input);
	else
		input->reader =
			cr_series_open(&input->ref, cursor->until, &info, &input->entries);
	input->kind = info.kind;
	cr_require(info.first_time == input->ref.first_time &&
				   info.last_time == input->ref.last_time,
			   "its times are not those that it is filed under");
	cr_require(info.kind == cursor->kind || info.kind == CR_WHOLE,
			   "it holds floats in place of whole numbers");
}

/* Have an entry's samples, of the cursor's kind, in input->samples. */
static const CrSample *
decode(CrCursor *cursor, Input *input, size_t number)
{
	if (input->decoded == number)
		return (CrSample *) input->samples.data;

	size_t count = entry_of(input, number)->count;
	CrSample *samples;

	input->samples.size = 0;
	samples =
		(CrSample *) cr_buffer_room(&input->samples, count * sizeof(CrSample));
	if (input->is_fragment)
		cr_fragment_samples(&input->blocks[number], samples);
	else
		cr_series_decode(input->reader, cr_series_entry(input->reader, number),
						 samples);
	if (input->kind != cursor->kind)
	{
		/* Large values of one time may round to the same float. */
		for (size_t i = 0; i < count; i++)
			samples[i].value.real = (double) samples[i].value.whole;
		count = cr_samples_sort(samples, count);
	}
	input->samples.size = count * sizeof(CrSample);
	input->decoded = number;
	cursor->stats.decoded++;
	return samples;
}

/* The time of the last of these samples before the range, or INT64_MIN. */
static CrTime
last_before(const CrCursor *cursor, const CrSample *samples, size_t count)
{
	count = cr_samples_earlier(samples, count, cursor->since);
	while (count > 0 && is_no_sample(cursor, samples[count - 1].value))
		count--;
	return count > 0 ? samples[count - 1].time : INT64_MIN;
}

/* The same for an input that begins before the range. */
static CrTime
time_before(CrCursor *cursor, Input *input)
{
	CrTime time = INT64_MIN;

	if (input->ref.size == 0)
		return last_before(cursor, input->next, input->left);

	/* Only fragments can hold what a view hides. */
	if (input->ref.last_time < cursor->since &&
		!(input->is_fragment && cursor->kind == CR_FLOAT &&
		  cursor->view != CR_VIEW_STORED))
		return input->ref.last_time;
	open_input(cursor, input);
	for (size_t number = find_entry(input, cursor->since) + 1;
		 time == INT64_MIN && number-- > 0;)
	{
		const CrBlock *block = entry_of(input, number);
		const CrSample *samples;

		if (block->last.time < cursor->since &&
			!is_no_sample(cursor, block->last.value))
			return block->last.time;
		samples = decode(cursor, input, number);
		time = last_before(cursor, samples, sample_count(&input->samples));
	}
	return time;
}

static void
sift_down(CrCursor *cursor, size_t at)
{
	Waiting *heap = heap_of(cursor);

	for (size_t child; (child = 2 * at + 1) < cursor->waiting; at = child)
	{
		Waiting parent = heap[at];

		if (child + 1 < cursor->waiting)
			child += cr_sample_before(heap[child + 1].head, heap[child].head);
		if (!cr_sample_before(heap[child].head, parent.head))
			break;
		heap[at] = heap[child];
		heap[child] = parent;
	}
}

/* The time of the last sample before the range, or INT64_MIN. */
static CrTime
find_time_before(CrCursor *cursor)
{
	Input *inputs = (Input *) cursor->inputs.data;
	size_t count = cursor->inputs.size / sizeof(Input);
	Input *likeliest = NULL;
	CrTime before;

	for (size_t i = 0; i < count; i++)
		if (inputs[i].ref.first_time < cursor->since &&
			(!likeliest || inputs[i].ref.last_time > likeliest->ref.last_time))
			likeliest = &inputs[i];
	if (likeliest == NULL)
		return INT64_MIN;
	before = time_before(cursor, likeliest);
	for (size_t i = 0; i < count; i++)
		if (&inputs[i] != likeliest &&
			inputs[i].ref.first_time < cursor->since &&
			inputs[i].ref.last_time > before)
		{
			CrTime time = time_before(cursor, &inputs[i]);

			before = time > before ? time : before;
		}
	return before;
}

CrTime
cr_cursor_latest_time(CrCursor *cursor, CrTime until)
{
	CrTime since = cursor->since;
	CrTime latest;

	cursor->since = (until < CR_TIME_MAX ? until : CR_TIME_MAX) + 1;
	latest = find_time_before(cursor);
	cursor->since = since;
	return latest;
}

void
cr_cursor_keep_latest(CrCursor *cursor)
{
	CrTime latest = cr_cursor_latest_time(cursor, cursor->until);

	if (latest != INT64_MIN && (cursor->neighbours || latest >= cursor->since))
		cursor->since = cursor->until = latest;
	cursor->neighbours = false;
}

static void
start(CrCursor *cursor)
{
	Input *inputs = (Input *) cursor->inputs.data;
	size_t count = cursor->inputs.size / sizeof(Input);
	Waiting *heap =
		(Waiting *) cr_buffer_room(&cursor->heap, count * sizeof(Waiting));
	CrTime before = cursor->neighbours ? find_time_before(cursor) : INT64_MIN;

	if (before != INT64_MIN)
		cursor->since = before;

	for (size_t i = 0; i < count; i++)
		if (inputs[i].ref.last_time >= cursor->since)
			heap[cursor->waiting++] =
				(Waiting){inputs[i].left > 0
							  ? *inputs[i].next
							  : (CrSample){.time = inputs[i].ref.first_time},
						  &inputs[i]};
	for (size_t i = cursor->waiting / 2; i-- > 0;)
		sift_down(cursor, i);
	cursor->started = true;
}

/* Put the top input back in its place, at its next sample or else its entry. */
static inline void
requeue(CrCursor *cursor, Input *input)
{
	heap_of(cursor)->head = input->left > 0
								? *input->next
								: (CrSample){.time = input->entry->first.time};
	sift_down(cursor, 0);
}

/* Move the top input to its next entry, or drop it if it has none. */
static inline void
advance(CrCursor *cursor, Input *input)
{
	if (++input->number < input->entries)
	{
		input->entry = entry_of(input, input->number);
		requeue(cursor, input);
		return;
	}
	close_input(input);
	heap_of(cursor)[0] = heap_of(cursor)[--cursor->waiting];
	sift_down(cursor, 0);
}

/* Pass over some of the top input's samples. */
static void
consume(CrCursor *cursor, Input *input, size_t count)
{
	input->next += count;
	input->left -= count;
	if (input->left > 0)
		requeue(cursor, input);
	else
		advance(cursor, input);
}

/* Open the top input, at the entry where the range begins. */
static void
position(CrCursor *cursor, Input *input)
{
	open_input(cursor, input);
	input->number = find_entry(input, cursor->since);
	input->entry = entry_of(input, input->number);
	cursor->stats.skipped += input->number;
	if (input->entry->last.time >= cursor->since)
		requeue(cursor, input);
	else
	{
		cursor->stats.skipped++;
		advance(cursor, input);
	}
}

/* When the next of the other inputs begins. */
static inline CrTime
rival_time(const CrCursor *cursor)
{
	const Waiting *heap = heap_of(cursor);

	if (cursor->waiting < 2)
		return INT64_MAX;
	if (cursor->waiting > 2 && heap[2].head.time < heap[1].head.time)
		return heap[2].head.time;
	return heap[1].head.time;
}

static inline bool
has_usable_stats(const CrCursor *cursor, const Input *input)
{
	bool as_counter = cursor->view == CR_VIEW_COUNTER;

	if (input->is_fragment && input->blocks[input->number].has_levels)
		return !as_counter;
	return input->entry->monotonic && input->kind == cursor->kind &&
		   (!as_counter || input->entry->last.value.whole <= cursor->shown);
}

static inline bool
can_pass(const CrCursor *cursor, const Input *input)
{
	const CrBlock *block = input->entry;

	return has_usable_stats(cursor, input) &&
		   block->first.time >= cursor->since &&
		   block->first.time > cursor->newest.time &&
		   block->last.time <= cursor->until &&
		   block->last.time < rival_time(cursor);
}

static const CrBlock *
pass(CrCursor *cursor, Input *input)
{
	cursor->passed = input;
	cursor->newest = input->entry->last;
	cursor->newest_shown = cursor->newest.time;
	cursor->stats.summarised += input->decoded != input->number;
	return input->entry;
}

/*
 * Get at the samples of the top input's entry. An end alone needs no decoding.
 */
static void
expand(CrCursor *cursor, Input *input)
{
	const CrBlock *block = input->entry;
	bool only_last = block->last.time == cursor->since;
	bool only_first =
		block->first.time == cursor->until &&
		(!cursor->neighbours || cursor->until > cursor->asked_until);

	if ((only_first || only_last) && has_usable_stats(cursor, input))
	{
		input->next = only_last ? &block->last : &block->first;
		input->left = 1;
		cursor->stats.summarised += input->decoded != input->number;
	}
	else
	{
		input->next = decode(cursor, input, input->number);
		input->left = sample_count(&input->samples);
	}
	requeue(cursor, input);
}

/* Output a 0 for a -0, in its place before the other values of its time. */
static void
output_zero(CrCursor *cursor, CrTime time)
{
	CrSample zero = {.time = time};
	size_t count = sample_count(&cursor->output);
	size_t at;
	CrSample *samples;

	cr_buffer_room(&cursor->output, sizeof(zero));
	samples = (CrSample *) cursor->output.data;
	at = cr_samples_earlier(samples, count, time);
	if (at < count && samples[at].value.whole == 0)
		return;
	memmove(samples + at + 1, samples + at, (count - at) * sizeof(zero));
	samples[at] = zero;
	cursor->output.size += sizeof(zero);
}

static void
output_through_view(CrCursor *cursor, CrSample sample)
{
	CrHidden *hidden = &cursor->hidden;

	if (cr_value_is_stale(cursor->kind, sample.value))
		hidden->stale_time = sample.time;
	if (is_no_sample(cursor, sample.value))
		return;
	cursor->newest_shown = sample.time;
	if (sample.value.whole <= cursor->shown || cursor->view == CR_VIEW_ROWS)
		cr_write_bytes(&cursor->output, &sample, sizeof(sample));
	else if (cursor->kind == CR_FLOAT && sample.value.whole == CR_SIGN_BIT)
		output_zero(cursor, sample.time);
	else if (!hidden->has_invalid)
	{
		hidden->has_invalid = true;
		hidden->invalid = sample;
	}
}

static inline void
output_samples(CrCursor *cursor, const Input *input, size_t count)
{
	const CrSample *samples = input->next;
	size_t plain = count;

	if (cursor->shown != UINT64_MAX &&
		!(input->entry && input->entry->monotonic &&
		  samples[count - 1].value.whole <= cursor->shown))
		for (plain = 0;
			 plain < count && samples[plain].value.whole <= cursor->shown;)
			plain++;
	cr_write_bytes(&cursor->output, samples, plain * sizeof(CrSample));
	if (plain > 0)
		cursor->newest_shown = samples[plain - 1].time;
	while (plain < count)
		output_through_view(cursor, samples[plain++]);
	cursor->newest = samples[count - 1];
}

/*
 * Move the top input's next sample to the output, and any that surely follow
 * it.
 */
static void
take_run(CrCursor *cursor, Input *input, CrTime limit)
{
	size_t room = CR_BLOCK_MAX_SAMPLES + 1 - sample_count(&cursor->output);
	CrTime stop = (limit < cursor->until ? limit : cursor->until) + 1;
	CrTime rival = rival_time(cursor);
	size_t count = 1;

	if (cr_sample_before(cursor->newest, *input->next))
	{
		stop = rival < stop ? rival : stop;
		if (input->left > 1 && input->next[1].time < stop)
			count = cr_samples_earlier(
				input->next, input->left < room ? input->left : room, stop);
		output_samples(cursor, input, count);
	}
	consume(cursor, input, count);
}

/* All that the inputs have left is after the range. */
static void
finish(CrCursor *cursor)
{
	for (; cursor->waiting > 0; cursor->waiting--)
	{
		Input *input = heap_of(cursor)[cursor->waiting - 1].input;

		if (input->entry != NULL)
			cursor->stats.skipped +=
				input->entries - input->number - (input->left > 0);
		close_input(input);
	}
}

/*
 * The latest time for a block that begins with these samples.  A counter's
 * sparse hours, such as downsampled ones, are too small to be blocks each.
 */
static inline CrTime
block_limit(const CrCursor *cursor, const CrSample *samples, size_t count)
{
	CrTime limit = cr_block_limit(samples->time);

	if (cursor->view != CR_VIEW_COUNTER || count < SPARSE_BLOCK_SAMPLES ||
		cr_elapsed(samples->time,
				   samples[CR_STATISTICS_MIN_SAMPLES - 1].time) <=
			2 * CR_BLOCK_SPAN)
		return limit;
	return samples[SPARSE_BLOCK_SAMPLES - 1].time;
}

/*
 * Fill the output up to a block's end, or return an input whose entry can
 * pass.
 */
static Input *
gather(CrCursor *cursor)
{
	while (cursor->waiting > 0 &&
		   sample_count(&cursor->output) <= CR_BLOCK_MAX_SAMPLES)
	{
		Input *input = heap_of(cursor)->input;
		CrTime time = heap_of(cursor)->head.time;
		bool empty = cursor->output.size == 0;

		if (time > cursor->until && time >= cursor->since)
		{
			if (cursor->neighbours &&
				cursor->newest_shown <= cursor->asked_until)
				cursor->until = time;
			else
				finish(cursor);
		}
		else if (!empty && time > cursor->limit)
			break;
		else if (input->left > 0 && time < cursor->since)
			consume(
				cursor, input,
				cr_samples_earlier(input->next, input->left, cursor->since));
		else if (input->left > 0)
		{
			if (empty)
				cursor->limit = block_limit(cursor, input->next, input->left);
			take_run(cursor, input, cursor->limit);
		}
		else if (input->entry == NULL)
			position(cursor, input);
		else if (can_pass(cursor, input))
			return empty ? input : NULL;
		else
			expand(cursor, input);
	}
	return NULL;
}

const CrBlock *
cr_cursor_next(CrCursor *cursor)
{
	CrBuffer *output = &cursor->output;
	size_t used = cursor->block.count * sizeof(CrSample);
	Input *input;

	if (!cursor->started)
		start(cursor);
	if (cursor->passed != NULL)
		advance(cursor, cursor->passed);
	if (used > 0)
	{
		output->size -= used;
		memmove(output->data, output->data + used, output->size);
	}
	cursor->passed = NULL;
	cursor->block.count = 0;

	input = gather(cursor);
	if (input != NULL)
		return pass(cursor, input);
	if (output->size == 0)
		return NULL;

	const CrSample *samples = (CrSample *) output->data;
	size_t count = sample_count(output);

	cr_check_interrupts();
	cr_block_describe(
		cursor->kind, samples,
		count <= CR_BLOCK_MAX_SAMPLES ? count : cr_block_extent(samples, count),
		&cursor->block);
	return &cursor->block;
}

const CrSample *
cr_cursor_samples(CrCursor *cursor)
{
	Input *input = cursor->passed;

	if (input == NULL)
		return (CrSample *) cursor->output.data;
	cursor->stats.summarised -= input->decoded != input->number;
	return decode(cursor, input, input->number);
}

bool
cr_cursor_levels(const CrCursor *cursor, CrLevels *levels, CrTime *before_last)
{
	const Input *input = cursor->passed;
	const CrBlock *block = input ? input->entry : &cursor->block;

	if (block->monotonic && block->count > 1 && block->changes == 0)
	{
		cr_levels_of_constant(cursor->kind, block->first.value, block->count,
							  levels);
		*before_last = block->before_last.time;
		return true;
	}
	if (input == NULL || !input->is_fragment ||
		!cr_fragment_levels(&input->blocks[input->number], cursor->kind,
							levels))
		return false;
	*before_last =
		(CrTime) ((uint64_t) block->last.time -
				  cr_clock_steps(&input->blocks[input->number].clock).last);
	return true;
}

void
cr_cursor_set_omissions(CrCursor *cursor, CrOmissions (*load)(void *arg),
						void *arg)
{
	cursor->load_omissions = load;
	cursor->omissions_arg = arg;
}

CrOmissions
cr_cursor_omissions(CrCursor *cursor)
{
	if (cursor->load_omissions != NULL)
		cursor->omissions = cursor->load_omissions(cursor->omissions_arg);
	cursor->load_omissions = NULL;
	return cursor->omissions;
}

CrCursorStats
cr_cursor_stats(const CrCursor *cursor)
{
	return cursor->stats;
}
