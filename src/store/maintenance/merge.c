/*
 * merge.c
 *	  Merging layers into one, and moving long stretches on to chunks.
 *
 * A merge goes through the series by rising id, in as many steps as it takes.
 * Between two steps, the series below some id are in the new layer or in
 * chunks, and the rest in the old layers.  A merge that had to make way for a
 * seal is taken up where it stopped, or a long one would never end.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "store/maintenance/merge.h"

/* Looking at a series counts as moving this many samples. */
#define SERIES_COST 50

typedef struct Input
{
	Layer layer;
	TableScan *scan;
	Pack pack; /* a copy of the scan's row; without data at the end */
	int next;  /* its next piece; the row is deleted with the first */
} Input;

typedef struct Merge
{
	Upkeep *upkeep;
	bool flush;
	Layer output;
	int64 from; /* the series at which the next step starts */

	/* During a step. */
	MemoryContext memory;
	Input *inputs;
	int input_count;
	Table *packs;
	Chunks *chunks;
	PackWriter *writer;
	CrBuffer samples;
	CrBuffer emptied; /* ids of series whose samples had all expired */
	int64 work;
} Merge;

static void
load_pack(Merge *merge, Input *input)
{
	MemoryContext caller = MemoryContextSwitchTo(merge->memory);

	cr_free(input->pack.data);
	input->pack.data = NULL;
	input->next = 0;
	if (storage_next(input->scan))
	{
		input->pack = pack_from_row(input->scan);
		pack_keep(&input->pack);
	}
	MemoryContextSwitchTo(caller);
}

/* Set merge->from to the lowest series in any input, if there is one. */
static bool
find_next_series(Merge *merge)
{
	bool found = false;

	for (int i = 0; i < merge->input_count; i++)
	{
		Input *input = &merge->inputs[i];
		int64 series;

		if (input->pack.data == NULL)
			continue;
		series = pack_series(&input->pack, input->next);
		if (!found || series < merge->from)
			merge->from = series;
		found = true;
	}
	return found;
}

static void
feed_series(Merge *merge, int64 series, CrCursor *cursor)
{
	CrBuffer pieces = {0};

	for (int i = 0; i < merge->input_count; i++)
	{
		Input *input = &merge->inputs[i];

		while (input->pack.data &&
			   pack_series(&input->pack, input->next) == series)
		{
			Piece piece = pack_piece(&input->pack, input->next);

			if (input->next++ == 0)
				storage_delete(merge->packs, &input->scan->tid);
			piece_keep(&piece);
			cr_write_bytes(&pieces, &piece, sizeof(piece));
			if (input->next == input->pack.count)
				load_pack(merge, input);
		}
	}
	pieces_feed((Piece *) pieces.data, (int) (pieces.size / sizeof(Piece)),
				merge->chunks->kind, cursor);
}

static void
merge_series(Merge *merge, int64 series)
{
	Ledger *ledger = &merge->upkeep->ledger;
	CrCursor *cursor = cr_cursor_create(merge->chunks->kind);
	Cutter cutter = {.cursor = cursor, .samples = &merge->samples};
	CrTime written_week = DT_NOBEGIN;
	int64 work = merge->work;
	const CrSample *samples;
	size_t count;

	cr_cursor_reset(cursor, merge->upkeep->expiry.cutoff, CR_TIME_MAX, false);
	feed_series(merge, series, cursor);
	while ((count = cutter_next(&cutter, &samples)) > 0)
	{
		if (chunk_limit(samples[0].time) == written_week)
			chunks_refresh(merge->chunks);
		if (compact_into_chunks(merge->chunks, series, samples, count,
								merge->flush))
		{
			written_week = chunk_limit(samples[0].time);
			ledger->oldest = Min(ledger->oldest, samples[0].time);
		}
		else
			layer_add(&merge->output, merge->writer, series, samples, count);
		merge->work += (int64) count;
	}
	if (merge->work == work)
		cr_write_bytes(&merge->emptied, &series, sizeof(series));
	merge->work += SERIES_COST;
}

/* Put what is left of an input's pack back into its layer. */
static void
put_back(Merge *merge, const Input *input)
{
	PackWriter *writer = pack_writer_begin(merge->packs, input->layer.id,
										   merge->chunks->kind, false);

	for (int i = input->next; i < input->pack.count; i++)
	{
		Piece piece = pack_piece(&input->pack, i);

		pack_writer_copy(writer, &piece);
	}
	pack_writer_end(writer);
}

static void
begin_step(Merge *merge)
{
	const Stream *stream = merge->upkeep->stream;

	merge->memory = CurrentMemoryContext;
	merge->packs = storage_open(&packs_table, stream->id, RowExclusiveLock);
	merge->chunks = upkeep_open_chunks(merge->upkeep);
	merge->writer =
		pack_writer_begin(merge->packs, merge->output.id, stream->kind, false);
	merge->work = 0;

	/* Once allocated, they grow in this context. */
	merge->samples = merge->emptied = (CrBuffer){0};
	cr_buffer_room(&merge->samples, 0);
	cr_buffer_room(&merge->emptied, 0);

	for (int i = 0; i < merge->input_count; i++)
	{
		Input *input = &merge->inputs[i];

		input->scan =
			layer_scan(merge->packs, NULL, input->layer.id, merge->from);
		input->pack.data = NULL;
		load_pack(merge, input);
	}
}

/* Return whether any series are left. */
static bool
end_step(Merge *merge)
{
	const Stream *stream = merge->upkeep->stream;
	bool more = false;

	merge->output.bytes += pack_writer_end(merge->writer);
	for (int i = 0; i < merge->input_count; i++)
	{
		Input *input = &merge->inputs[i];

		storage_end_scan(input->scan);
		if (input->pack.data == NULL)
		{
			layer_delete(stream, input->layer.id);
			continue;
		}
		more = true;
		if (input->next > 0)
			put_back(merge, input);
		if (input->layer.target == NO_TARGET)
		{
			input->layer.target = merge->output.id;
			layer_replace(stream, &input->layer);
		}
	}
	storage_close(merge->packs);
	upkeep_close_chunks(merge->upkeep, merge->chunks);
	chores_add(stream, CHORE_SERIES, (int64 *) merge->emptied.data,
			   (int) (merge->emptied.size / sizeof(int64)));
	merge->output.target = more ? merge->output.id : NO_TARGET;
	if (merge->output.samples > 0)
		layer_replace(stream, &merge->output);
	return more;
}

static bool
take_step(Merge *merge)
{
	MemoryContext scratch = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate merge", ALLOCSET_DEFAULT_SIZES);

	begin_step(merge);
	while (find_next_series(merge) &&
		   !upkeep_step_is_full(merge->upkeep, merge->chunks, merge->work))
	{
		MemoryContextSwitchTo(scratch);
		merge_series(merge, merge->from);
		MemoryContextSwitchTo(merge->memory);
		MemoryContextReset(scratch);
	}
	return end_step(merge);
}

void
merge_run(Upkeep *upkeep, const Layer *layers, int count, bool flush)
{
	Input inputs[MERGE_MAX_LAYERS + 1];
	Merge merge = {.upkeep = upkeep,
				   .flush = flush,
				   .output = layer_new(),
				   .inputs = inputs};
	bool more = true;

	if (layers[0].target != NO_TARGET)
		merge.output.id = layers[0].target;
	for (int i = 0; i < count; i++)
	{
		if (layers[i].id == merge.output.id)
			merge.output = layers[i];
		else
			merge.inputs[merge.input_count++].layer = layers[i];
	}
	for (int i = 0; i < count; i++)
		merge.output.since = Min(merge.output.since, layers[i].since);

	while (more && upkeep_begin(upkeep))
	{
		more = take_step(&merge);
		upkeep->worked = true;
		upkeep_commit(upkeep);
	}
}
