/*
 * retention.c
 *	  Dropping samples past the retention.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "core/bytes.h"
#include "store/maintenance/retention.h"

/* A chunk that is looked at or dropped whole counts as this many samples. */
#define CHUNK_COST 100

/* Drop a chunk's expired samples; return the time of the first that is left. */
static CrTime
trim_chunk(Chunks *chunks, Chunk *chunk, CrTime cutoff)
{
	CrSample *samples;
	size_t count;

	if (!chunk_delete(chunks, chunk))
		elog(ERROR, "a chunk was deleted concurrently");
	if (chunk->last_time < cutoff)
		return DT_NOEND;
	samples = chunk_decode(chunk, chunks->kind, cutoff, &count);
	cr_require(count > 0, "a chunk ends before its time");
	chunk_insert(chunks, chunk->series, samples, count);
	return samples[0].time;
}

/* Go on through the oldest chunks of every series. */
static void
sweep_step(Maintenance *maintenance)
{
	MemoryContext scratch = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate expiry", ALLOCSET_DEFAULT_SIZES);
	MaintenanceState *state = &maintenance->state;
	Chunks *chunks = maintenance_open_chunks(maintenance);
	TableScan *scan = chunks_scan(chunks, state->sweep_from);
	CrBuffer emptied = {0};
	int64 last_emptied = -1;
	int64 work = 0;

	while (state->sweep_from != NO_SWEEP &&
		   !maintenance_step_is_full(maintenance, chunks, work))
	{
		MemoryContext caller;
		CrTime first_time;
		Chunk *chunk;

		if (!storage_next(scan))
		{
			state->sweep_from = NO_SWEEP;
			break;
		}
		caller = MemoryContextSwitchTo(scratch);
		chunk = chunk_from_row(scan);
		first_time = chunk->first_time;
		if (first_time < maintenance->expiry.worthwhile)
			first_time = trim_chunk(chunks, chunk, maintenance->expiry.cutoff);
		MemoryContextSwitchTo(caller);

		work += CHUNK_COST;
		state->sweep_from = chunk->series;
		if (first_time != DT_NOEND)
		{
			/* The series' other chunks are later. */
			work += first_time != chunk->first_time ? chunk->samples : 0;
			state->oldest = Min(state->oldest, first_time);
			state->sweep_from =
				chunk->series == PG_INT64_MAX ? NO_SWEEP : chunk->series + 1;
			storage_rescan(scan, &(Datum){Int64GetDatum(state->sweep_from)},
						   ForwardScanDirection);
		}
		else if (chunk->series != last_emptied)
		{
			last_emptied = chunk->series;
			cr_write_bytes(&emptied, &last_emptied, sizeof(int64));
		}
		MemoryContextReset(scratch);
	}
	storage_end_scan(scan);
	maintenance_close_chunks(maintenance, chunks);
	maintenance_queue_add(maintenance->stream, TASK_SERIES,
						  (int64 *) emptied.data,
						  (int) (emptied.size / sizeof(int64)));
}

void
expire_chunks(Maintenance *maintenance)
{
	MaintenanceState *state = &maintenance->state;
	bool started = false;
	bool sweeping = true;

	while (sweeping && maintenance_begin(maintenance))
	{
		if (!started && state->sweep_from == NO_SWEEP &&
			state->oldest < maintenance->expiry.due)
		{
			started = true;
			state->sweep_from = 0;
			state->oldest = DT_NOEND;
		}
		sweeping = state->sweep_from != NO_SWEEP;
		if (sweeping)
		{
			sweep_step(maintenance);
			maintenance->worked = true;
		}
		maintenance_commit(maintenance);
	}
}
