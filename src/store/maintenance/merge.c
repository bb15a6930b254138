/*
 * merge.c
 *	  Merging runs into one, and moving long stretches on to chunks.
 *
 * A merge goes through the series by rising id, in as many steps as it takes.
 * Between two steps, the series below some id are in the new run or in
 * chunks, and the rest in the old runs.  A merge that had to make way for a
 * seal is taken up where it stopped, or a long one would never end.
 */
#include "postgres.h"

#include "lib/binaryheap.h"
#include "utils/memutils.h"

#include "store/maintenance/compact.h"
#include "store/maintenance/merge.h"

/* Looking at a series counts as moving this many samples. */
#define SERIES_COST 50

typedef struct Input
{
	SortedRun run;
	TableScan *scan;
	SamplePage page; /* a copy of the scan's row; without data at the end */
	int next;		 /* its next fragment; the row is deleted with the first */
} Input;

typedef struct RunMerge
{
	Maintenance *maintenance;
	bool flush;
	SortedRun output;
	int64 from; /* the series at which the next step starts */

	/* During a step. */
	MemoryContext memory;
	Input *inputs;
	int input_count;
	binaryheap *heap; /* of the inputs that have a page, lowest series first */
	Table *pages;
	Chunks *chunks;
	PageWriter *writer;
	CrBuffer samples;
	CrBuffer emptied; /* ids of series whose samples had all expired */
	int64 work;
} RunMerge;

static void
load_page(RunMerge *merge, Input *input)
{
	MemoryContext caller = MemoryContextSwitchTo(merge->memory);

	cr_free(input->page.data);
	input->page.data = NULL;
	input->next = 0;
	if (storage_next(input->scan))
	{
		input->page = page_from_row(input->scan);
		page_keep(&input->page);
	}
	MemoryContextSwitchTo(caller);
}

static int64
next_series(Datum input_pointer)
{
	const Input *input = (const Input *) DatumGetPointer(input_pointer);

	return page_series(&input->page, input->next);
}

static int
compare_inputs(Datum a, Datum b, void *arg)
{
	int64 x = next_series(a);
	int64 y = next_series(b);

	/* Fragments of one series keep the runs' order, mostly that of time. */
	return x != y ? (x < y) - (x > y) : (a < b) - (a > b);
}

/* Set merge->from to the lowest series in any input, if there is one. */
static bool
find_next_series(RunMerge *merge)
{
	if (binaryheap_empty(merge->heap))
		return false;
	merge->from = next_series(binaryheap_first(merge->heap));
	return true;
}

static void
feed_series(RunMerge *merge, int64 series, CrCursor *cursor)
{
	CrBuffer fragments = {0};

	while (!binaryheap_empty(merge->heap) &&
		   next_series(binaryheap_first(merge->heap)) == series)
	{
		Input *input = (Input *) DatumGetPointer(binaryheap_first(merge->heap));
		Fragment fragment = page_fragment(&input->page, input->next);

		if (input->next++ == 0)
			storage_delete(merge->pages, &input->scan->tid);
		fragment_keep(&fragment);
		cr_write_bytes(&fragments, &fragment, sizeof(fragment));
		if (input->next == input->page.count)
			load_page(merge, input);
		if (input->page.data != NULL)
			binaryheap_replace_first(merge->heap, PointerGetDatum(input));
		else
			binaryheap_remove_first(merge->heap);
	}
	fragments_feed((Fragment *) fragments.data,
				   (int) (fragments.size / sizeof(Fragment)),
				   merge->chunks->kind, cursor);
}

static void
merge_series(RunMerge *merge, int64 series)
{
	MaintenanceState *state = &merge->maintenance->state;
	CrCursor *cursor = cr_cursor_create(merge->chunks->kind);
	ChunkSplitter splitter = {.cursor = cursor, .samples = &merge->samples};
	CrTime written_week = DT_NOBEGIN;
	int64 work = merge->work;
	const CrSample *samples;
	size_t count;

	cr_cursor_reset(cursor, merge->maintenance->expiry.cutoff, CR_TIME_MAX,
					false);
	feed_series(merge, series, cursor);
	while ((count = chunk_splitter_next(&splitter, &samples)) > 0)
	{
		if (chunk_limit(samples[0].time) == written_week)
			chunks_refresh(merge->chunks);
		if (compact_into_chunks(merge->chunks, series, samples, count,
								merge->flush))
		{
			written_week = chunk_limit(samples[0].time);
			state->oldest = Min(state->oldest, samples[0].time);
		}
		else
			run_add(&merge->output, merge->writer, series, samples, count);
		merge->work += (int64) count;
	}
	if (merge->work == work)
		cr_write_bytes(&merge->emptied, &series, sizeof(series));
	merge->work += SERIES_COST;
}

/* Put what is left of an input's sample page back into its run. */
static void
put_back(RunMerge *merge, const Input *input)
{
	PageWriter *writer = page_writer_begin(merge->pages, input->run.id,
										   merge->chunks->kind, false);

	for (int i = input->next; i < input->page.count; i++)
	{
		Fragment fragment = page_fragment(&input->page, i);

		page_writer_copy(writer, &fragment);
	}
	page_writer_end(writer);
}

static void
begin_step(RunMerge *merge)
{
	const Stream *stream = merge->maintenance->stream;

	merge->memory = CurrentMemoryContext;
	merge->pages = storage_open(&pages_table, stream->id, RowExclusiveLock);
	merge->chunks = maintenance_open_chunks(merge->maintenance);
	merge->writer =
		page_writer_begin(merge->pages, merge->output.id, stream->kind, false);
	merge->heap = binaryheap_allocate(merge->input_count, compare_inputs, NULL);
	merge->work = 0;

	/* Once allocated, they grow in this context. */
	merge->samples = merge->emptied = (CrBuffer){0};
	cr_buffer_room(&merge->samples, 0);
	cr_buffer_room(&merge->emptied, 0);

	for (int i = 0; i < merge->input_count; i++)
	{
		Input *input = &merge->inputs[i];

		input->scan = run_scan(merge->pages, NULL, input->run.id, merge->from);
		input->page.data = NULL;
		load_page(merge, input);
		if (input->page.data != NULL)
			binaryheap_add(merge->heap, PointerGetDatum(input));
	}
}

/* Return whether any series are left. */
static bool
end_step(RunMerge *merge)
{
	const Stream *stream = merge->maintenance->stream;
	bool more = false;

	merge->output.bytes += page_writer_end(merge->writer);
	for (int i = 0; i < merge->input_count; i++)
	{
		Input *input = &merge->inputs[i];

		storage_end_scan(input->scan);
		if (input->page.data == NULL)
		{
			run_delete(stream, input->run.id);
			continue;
		}
		more = true;
		if (input->next > 0)
			put_back(merge, input);
		if (input->run.target == NO_TARGET)
		{
			input->run.target = merge->output.id;
			run_replace(stream, &input->run);
		}
	}
	storage_close(merge->pages);
	maintenance_close_chunks(merge->maintenance, merge->chunks);
	maintenance_queue_add(stream, TASK_SERIES, (int64 *) merge->emptied.data,
						  (int) (merge->emptied.size / sizeof(int64)));
	merge->output.target = more ? merge->output.id : NO_TARGET;
	if (merge->output.samples > 0)
		run_replace(stream, &merge->output);
	return more;
}

static bool
take_step(RunMerge *merge)
{
	MemoryContext scratch = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate merge", ALLOCSET_DEFAULT_SIZES);

	begin_step(merge);
	while (find_next_series(merge) &&
		   !maintenance_step_is_full(merge->maintenance, merge->chunks,
									 merge->work))
	{
		MemoryContextSwitchTo(scratch);
		merge_series(merge, merge->from);
		MemoryContextSwitchTo(merge->memory);
		MemoryContextReset(scratch);
	}
	return end_step(merge);
}

void
merge_run(Maintenance *maintenance, const SortedRun *runs, int count,
		  bool flush)
{
	Input inputs[MERGE_MAX_RUNS + 1];
	RunMerge merge = {.maintenance = maintenance,
					  .flush = flush,
					  .output = run_new(),
					  .inputs = inputs};
	bool more = true;

	if (runs[0].target != NO_TARGET)
		merge.output.id = runs[0].target;
	for (int i = 0; i < count; i++)
	{
		if (runs[i].id == merge.output.id)
			merge.output = runs[i];
		else
			merge.inputs[merge.input_count++].run = runs[i];
	}
	for (int i = 0; i < count; i++)
		merge.output.since = Min(merge.output.since, runs[i].since);

	while (more && maintenance_begin(maintenance))
	{
		more = take_step(&merge);
		maintenance->worked = true;
		maintenance_commit(maintenance);
	}
}
