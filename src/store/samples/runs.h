/*
 * runs.h
 *	  Sealed samples, in sorted runs.
 *
 * A sorted run, or run, is what one seal, backfill or merge wrote for one UTC
 * day: sample pages whose ranges of series follow one another, so that one
 * index probe finds a series in it.  Maintenance merges a day's runs into one.
 *
 * A run's id is negative and begins with its day, so the index on ids finds the
 * runs of a range of time.  The other ids are those of version 1.
 */
#ifndef STORE_SAMPLES_RUNS_H
#define STORE_SAMPLES_RUNS_H

#include "store/catalog/stream.h"
#include "store/samples/page.h"
#include "store/samples/sample_buffer.h"

extern const TableDef runs_table;
extern const TableDef pages_table;

/* What the tables of a stream of release 1.0.0 lack. */
#define PAGES_OPTIONS \
	"autovacuum_enabled = on, autovacuum_vacuum_threshold = 10000," \
	"autovacuum_vacuum_insert_threshold = 10000," \
	"autovacuum_analyze_threshold = 2000000000"
#define RUN_WIDTH_DDL "width bigint"

/* UTC days, counted from that of the first finite time. */
typedef int32 Day;

extern Day day_of(CrTime time); /* infinite times count as the nearest finite */
extern CrTime day_start(Day day);

#define FIRST_DAY 0
#define LAST_DAY day_of(CR_TIME_MAX)

#define NO_TARGET (-1)

/* A DELETE changes only a run's pages, so these are bounds. */
typedef struct SortedRun
{
	int64 id;
	int64 samples;
	int64 bytes;
	CrTime first_time;
	CrTime last_time;

	/* This is RUN_MOVED if a DELETE converted the run from version 1. */
	TimestampTz written_at;

	/* An unfinished merge's inputs and output have the output's id. */
	int64 target;

	/* In microseconds, if it is downsampled, and so has omissions.  Else 0. */
	int64 width;
} SortedRun;

#define RUN_MOVED DT_NOBEGIN

extern Day run_day(int64 id);

/* An empty run with a new id, in memory only. */
extern SortedRun run_new(Day day);

/* End a writer of a run's pages, and count them in the run. */
extern void run_take_pages(SortedRun *run, PageWriter *writer);

/* Store the result of sample_buffer_sort, as a new run for each of its days. */
extern void runs_write(const Stream *stream, const BufferedSeries *series,
					   int count, TimestampTz written_at);

/* These touch only the run's own row, not its sample pages. */
extern void run_replace(const Stream *stream, const SortedRun *run);
extern void run_delete(const Stream *stream, int64 id);

/* Scan the rows of some days' runs, by day.  End it with storage_finish. */
extern TableScan *runs_scan(const Stream *stream, Snapshot snapshot, Day first,
							Day last, ScanDirection direction);
extern TableScan *runs_scan_old(const Stream *stream, Snapshot snapshot);
extern SortedRun run_from_row(const TableScan *scan);

/* Some days' runs, by their first times. */
extern SortedRun *runs_read(const Stream *stream, Snapshot snapshot, Day first,
							Day last, int *count);

/* The latest end of a run that is not after "limit", or DT_NOBEGIN. */
extern CrTime runs_latest_end(const Stream *stream, Snapshot snapshot,
							  CrTime limit);

/* Scan a run's pages by key, from those that may hold "key". */
extern TableScan *run_scan(Table *pages, Snapshot snapshot, int64 run,
						   int64 key);

#endif
