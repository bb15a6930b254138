/*
 * merge.c
 *	  Merging runs of one day into one.
 *
 * A merge goes through the series by rising number, in as many steps as it
 * takes.  Between two steps, the series below some number are in the new run,
 * and the rest in the old runs.  A merge that had to make way for a seal is
 * taken up where it stopped, or a long one would never end.
 *
 * A downsampled run is two inputs, its samples and its omissions, so that a
 * series' omissions move in the same step as its samples.
 */
#include "postgres.h"

#include "datatype/timestamp.h"
#include "lib/binaryheap.h"
#include "utils/memutils.h"

#include "store/maintenance/forget.h"
#include "store/maintenance/merge.h"
#include "store/maintenance/thinner.h"
#include "store/samples/fragment_set.h"
#include "store/samples/omissions.h"

/* Looking at a fragment counts as moving this many samples. */
#define FRAGMENT_COST 4

#define SHORTEST_STEP (STEP_SAMPLES / 16)

/* A series with more samples goes through a cursor, a part at a time. */
#define DECODED_BYTES (128 * 1024 * sizeof(CrSample))

typedef struct Input
{
	SortedRun run;
	TableScan *scan;
	bool of_omissions; /* it then follows the input of that run's samples */
	bool has_page;
	CrSamplePage page; /* in the scan's row */
	int64 bytes;
	size_t next; /* its next fragment; the row is deleted with the first */
	int64 key;	 /* that fragment's series' number */
} Input;

typedef struct RunMerge
{
	Maintenance *maintenance;
	SortedRun output;
	int64 from; /* the key at which the next step starts */
	Input *inputs;
	int input_count;
	Exempt exempt; /* from thinning; its numbers are NULL until it is known */

	/* During a step. */
	binaryheap *heap; /* of the inputs that have a page, lowest key first */
	Table *pages;
	PageWriter writer;
	Thinner *thinner; /* NULL unless the output is downsampled */
	FragmentSet set;
	MemoryContext scratch; /* of the set's cursor */
	bool emptied;		   /* all of some series' samples had expired */
	int64 work;
} RunMerge;

static void
load_page(Input *input)
{
	PageRow row;

	input->next = 0;
	input->has_page = storage_next(input->scan);
	if (!input->has_page)
		return;
	row = page_row(input->scan);
	input->has_page = input->of_omissions || row.first_key < FIRST_OMISSION_KEY;
	if (!input->has_page)
		return;
	page_open(&row, &input->page);
	input->bytes = page_row_bytes(&row);
	input->key = key_number(input->page.first_key);
}

static int
compare_inputs(Datum a, Datum b, void *arg)
{
	int64 x = ((const Input *) DatumGetPointer(a))->key;
	int64 y = ((const Input *) DatumGetPointer(b))->key;

	/* Fragments of one series keep the runs' order, mostly that of time. */
	return x != y ? (x < y) - (x > y) : (a < b) - (a > b);
}

/* The input with the lowest key, or NULL at the end. */
static inline Input *
first_input(RunMerge *merge)
{
	return binaryheap_empty(merge->heap)
			   ? NULL
			   : (Input *) DatumGetPointer(binaryheap_first(merge->heap));
}

static void
take_fragment(RunMerge *merge, Input *input)
{
	CrFragment fragment = cr_sample_page_fragment(&input->page, input->next);

	if (input->of_omissions)
		thinner_add_omissions(merge->thinner,
							  cr_sample_page_key(&input->page, input->next),
							  &fragment);
	else if (merge->set.loose.size < DECODED_BYTES)
		cr_fragment_decode(&fragment, merge->set.kind, &merge->set.loose);
	else
	{
		MemoryContext step = MemoryContextSwitchTo(merge->scratch);

		fragment_set_add(&merge->set, &fragment);
		MemoryContextSwitchTo(step);
	}
	merge->work += FRAGMENT_COST;

	if (input->next++ == 0)
	{
		storage_delete(merge->pages, &input->scan->tid);
		merge->maintenance->state.garbage += input->bytes;
	}
	if (input->next == input->page.count)
		load_page(input);
	else
		input->key = key_number(cr_sample_page_key(&input->page, input->next));
	if (input->has_page)
		binaryheap_replace_first(merge->heap, PointerGetDatum(input));
	else
		binaryheap_remove_first(merge->heap);
}

/* Write those that have not expired, and return how many. */
static size_t
write_samples(RunMerge *merge, CrSample *samples, size_t count)
{
	CrTime cutoff = merge->maintenance->expiry.cutoff;
	size_t expired = count > 0 && samples->time < cutoff
						 ? cr_samples_earlier(samples, count, cutoff)
						 : 0;
	size_t kept = count - expired;

	if (merge->thinner != NULL)
		kept = thinner_thin(merge->thinner, samples + expired, kept);
	cr_page_writer_add(merge->writer.pages, merge->from, samples + expired,
					   kept);
	merge->work += (int64) count;
	return kept;
}

/* Whether to write the samples that are gathered before a block is added. */
static bool
ends_part(const RunMerge *merge, const CrBuffer *part, const CrBlock *block)
{
	CrTime last = ((const CrSample *) (part->data + part->size))[-1].time;
	bool is_full = part->size >= DECODED_BYTES;

	if (merge->thinner != NULL)
		return is_full &&
			   thinner_may_cut(merge->thinner, last, block->first.time);
	return is_full || block->first.time > cr_block_limit(last);
}

/* A cursor may cut an hour where the inputs did, so gather whole hours. */
static size_t
write_cursor(RunMerge *merge)
{
	MemoryContext step = MemoryContextSwitchTo(merge->scratch);
	CrCursor *cursor = fragment_set_finish(&merge->set);
	CrBuffer hour = {0};
	const CrBlock *block;
	size_t written = 0;

	do
	{
		block = cr_cursor_next(cursor);
		if (hour.size > 0 && (block == NULL || ends_part(merge, &hour, block)))
		{
			written += write_samples(merge, (CrSample *) hour.data,
									 hour.size / sizeof(CrSample));
			hour.size = 0;
		}
		if (block == NULL)
			break;
		cr_write_bytes(&hour, cr_cursor_samples(cursor),
					   block->count * sizeof(CrSample));
	} while (true);
	MemoryContextSwitchTo(step);
	MemoryContextReset(merge->scratch);
	merge->set.cursor = NULL;
	return written;
}

static void
merge_series(RunMerge *merge)
{
	CrBuffer *loose = &merge->set.loose;
	CrSample *samples;
	size_t written;
	Input *input;

	loose->size = 0;
	while ((input = first_input(merge)) != NULL && input->key == merge->from)
		take_fragment(merge, input);
	if (merge->thinner != NULL)
		thinner_begin_series(merge->thinner, merge->from);
	samples = (CrSample *) loose->data;
	written = merge->set.cursor
				  ? write_cursor(merge)
				  : write_samples(merge, samples,
								  cr_samples_sort(
									  samples, loose->size / sizeof(CrSample)));
	if (merge->thinner != NULL)
		thinner_end_series(merge->thinner);
	merge->emptied |= written == 0;
}

/* Put what is left of an input's sample page back into its run. */
static void
put_back(RunMerge *merge, const Input *input)
{
	CrBuffer *samples = &merge->set.loose;
	PageWriter writer;

	page_writer_begin(&writer, merge->pages, input->run.id, merge->set.kind);
	for (size_t i = input->next; i < input->page.count; i++)
	{
		samples->size = 0;
		page_decode(&input->page, i, merge->set.kind, samples);
		cr_page_writer_add(writer.pages, cr_sample_page_key(&input->page, i),
						   (CrSample *) samples->data,
						   samples->size / sizeof(CrSample));
	}
	page_writer_end(&writer);
}

static void
begin_thinning(RunMerge *merge)
{
	const Stream *stream = merge->maintenance->stream;
	Exempt *exempt = &merge->exempt;

	if (exempt->numbers == NULL)
	{
		size_t size;

		*exempt = thinner_find_exempt(stream, run_day(merge->output.id));
		size = exempt->count * sizeof(int64);
		exempt->numbers =
			memcpy(MemoryContextAlloc(merge->maintenance->memory, size),
				   exempt->numbers, size);
	}
	merge->thinner =
		thinner_begin(stream, merge->pages, &merge->output, *exempt);
}

static void
begin_step(RunMerge *merge)
{
	const Stream *stream = merge->maintenance->stream;

	merge->pages = storage_open(&pages_table, stream->id, RowExclusiveLock);
	page_writer_begin(&merge->writer, merge->pages, merge->output.id,
					  stream->kind);
	merge->heap = binaryheap_allocate(merge->input_count, compare_inputs, NULL);
	merge->scratch = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate merge", ALLOCSET_DEFAULT_SIZES);
	merge->set = (FragmentSet){stream->kind};
	cr_buffer_room(&merge->set.loose, 0);
	merge->emptied = false;
	merge->work = 0;
	if (merge->output.width > 0)
		begin_thinning(merge);

	for (int i = 0; i < merge->input_count; i++)
	{
		Input *input = &merge->inputs[i];

		input->scan = run_scan(
			merge->pages, NULL, input->run.id,
			input->of_omissions ? omission_key(merge->from, 0) : merge->from);
		load_page(input);
		if (input->has_page)
			binaryheap_add(merge->heap, PointerGetDatum(input));
	}
}

/* Return whether any series are left. */
static bool
end_step(RunMerge *merge)
{
	const Stream *stream = merge->maintenance->stream;
	bool more = false;

	run_take_pages(&merge->output, &merge->writer);
	if (merge->thinner != NULL)
		merge->output.bytes += thinner_end(merge->thinner);
	for (int i = 0; i < merge->input_count; i++)
	{
		Input *input = &merge->inputs[i];
		bool is_left =
			input->has_page ||
			(input->run.width > 0 && !input->of_omissions && input[1].has_page);

		if (input->has_page && input->next > 0)
			put_back(merge, input);
		storage_end_scan(input->scan);
		more |= is_left;
		if (input->of_omissions)
			continue;
		if (!is_left)
			run_delete(stream, input->run.id);
		else if (input->run.target == NO_TARGET)
		{
			input->run.target = merge->output.id;
			run_replace(stream, &input->run);
		}
	}
	storage_close(merge->pages);
	if (merge->emptied)
		forget_sweep_all(stream);
	merge->output.target = more ? merge->output.id : NO_TARGET;
	if (merge->output.samples > 0)
		run_replace(stream, &merge->output);
	return more;
}

/*
 * A whole step takes about as long as a build, and the temporary segment has no
 * room for both.  So a build that comes during a step cuts it short.  One that
 * was waiting already does not, or a busy stream's runs would pile up.
 */
static bool
take_step(RunMerge *merge)
{
	bool may_cut = !merge->maintenance->yield();
	Input *input;

	begin_step(merge);
	while ((input = first_input(merge)) != NULL)
	{
		merge->from = input->key;
		if (merge->work >= STEP_SAMPLES ||
			(may_cut && merge->work >= SHORTEST_STEP &&
			 merge->maintenance->yield()))
			break;
		merge_series(merge);
	}
	return end_step(merge);
}

static void
add_input(RunMerge *merge, const SortedRun *run)
{
	merge->inputs[merge->input_count++] = (Input){*run};
	if (run->width > 0)
		merge->inputs[merge->input_count++] =
			(Input){*run, .of_omissions = true};
}

void
merge_run(Maintenance *maintenance, const SortedRun *runs, int count,
		  int64 width)
{
	Input inputs[2 * (MERGE_MAX_RUNS + 1)];
	RunMerge merge = {.maintenance = maintenance,
					  .output = run_new(run_day(runs->id)),
					  .inputs = inputs};
	TimestampTz written_at = CR_TIME_MIN;
	bool more = true;

	if (runs[0].target != NO_TARGET)
		merge.output.id = runs[0].target;
	for (int i = 0; i < count; i++)
	{
		if (runs[i].id == merge.output.id)
			merge.output = runs[i];
		else
			add_input(&merge, &runs[i]);
		width = Max(width, runs[i].width);
		written_at = Max(written_at, runs[i].written_at);
	}
	merge.output.written_at = written_at;
	merge.output.width = width;

	while (more && maintenance_begin(maintenance))
	{
		more = take_step(&merge);
		maintenance->worked = true;
		maintenance_commit(maintenance);
	}
	if (merge.exempt.numbers != NULL)
		pfree(merge.exempt.numbers);
}
