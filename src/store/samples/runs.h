/*
 * runs.h
 *	  Sealed samples that are not yet in chunks.
 *
 * A sorted run, or run, is what one seal, backfill or merge wrote: sample pages
 * whose ranges of series follow one another, so that one index probe finds a
 * series in it. Maintenance keeps the runs few by merging those of like size.
 */
#ifndef STORE_SAMPLES_RUNS_H
#define STORE_SAMPLES_RUNS_H

#include "store/catalog/stream.h"
#include "store/samples/page_writer.h"
#include "store/samples/sample_buffer.h"

extern const TableDef runs_table;
extern const TableDef pages_table;

#define NO_TARGET (-1)

/* Samples may leave a run without a change here, so these are bounds. */
typedef struct SortedRun
{
	int64 id;
	int64 samples;
	int64 bytes;
	CrTime first_time;
	CrTime last_time;
	TimestampTz since; /* when the longest-waiting of its samples was sealed */

	/* An unfinished merge's inputs and output have the output's id. */
	int64 target;
} SortedRun;

/* An empty run with a new id, in memory only. */
extern SortedRun run_new(void);

/* Write a series' samples into a run, and note them in it. */
extern void run_add(SortedRun *run, PageWriter *writer, int64 series,
					const CrSample *samples, size_t count);

/* Store a new run from the result of sample_buffer_sort. */
extern void run_write(const Stream *stream, const BufferedSeries *series,
					  int count);

/* These touch only the run's own row, not its sample pages. */
extern void run_replace(const Stream *stream, const SortedRun *run);
extern void run_delete(const Stream *stream, int64 id);

extern SortedRun *runs_read(const Stream *stream, Snapshot snapshot,
							int *count);

/*
 * The ids of the runs that this transaction has written in that command or
 * later.
 */
extern int64 *runs_written_since(const Stream *stream, CommandId command,
								 int *count);

/* Scan a run's pages by series, from those that may hold "series". */
extern TableScan *run_scan(Table *pages, Snapshot snapshot, int64 run,
						   int64 series);

/* Run a query over all runs.  The snapshot is registered. */
extern void runs_query(const Stream *stream, Table *pages, Snapshot snapshot,
					   const PageQuery *query);

#endif
