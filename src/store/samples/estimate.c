/*
 * estimate.c
 *	  Rough counts of a stream's series and samples, for the planner.
 */
#include "postgres.h"

#include "storage/bufmgr.h"
#include "utils/snapmgr.h"

#include "store/catalog/storage_version.h"
#include "store/samples/estimate.h"
#include "store/samples/maintenance_state.h"
#include "store/samples/reader.h"
#include "store/samples/runs.h"
#include "store/samples/staging.h"
#include "store/series/dictionary.h"

/* A typical density. */
#define STAGED_SAMPLES_PER_PAGE 1200

/* So many of the latest runs stand for all. */
#define RUNS_TO_LOOK_AT 64

static double
pages_of(const TableDef *def, const Stream *stream)
{
	Table *table = storage_open(def, stream->id, AccessShareLock);
	double pages = RelationGetNumberOfBlocks(table->relation);

	storage_close(table);
	return pages;
}

static double
samples_in_runs(const Stream *stream, TableScan *scan)
{
	double samples = 0;
	double bytes = 0;
	int count = 0;

	while (count < RUNS_TO_LOOK_AT && storage_next(scan))
	{
		SortedRun run = run_from_row(scan);

		samples += (double) run.samples;
		bytes += (double) run.bytes;
		count++;
	}
	storage_finish(scan);
	if (count == RUNS_TO_LOOK_AT && bytes > 0)
		samples *= Max(1, pages_of(&pages_table, stream) * BLCKSZ / bytes);
	return samples;
}

double
samples_staged_pages(const Stream *stream)
{
	return pages_of(&staging_table, stream);
}

void
samples_estimate(const Stream *stream, double *series, double *samples)
{
	Snapshot snapshot = ActiveSnapshotSet() ? GetActiveSnapshot() : NULL;
	double staged = samples_staged_pages(stream) * STAGED_SAMPLES_PER_PAGE;

	*series = dictionary_estimate(stream, snapshot);
	*samples =
		samples_in_runs(stream, runs_scan(stream, snapshot, FIRST_DAY, LAST_DAY,
										  BackwardScanDirection)) +
		Min(staged, (double) stream->settings.segment_rows *
						stream->settings.consumers);
	if (stream->storage_version == STORAGE_VERSION_FIRST)
		*samples +=
			samples_in_runs(stream, runs_scan_old(stream, snapshot)) +
			(double) maintenance_state_read(stream, snapshot).chunk_samples;
}
