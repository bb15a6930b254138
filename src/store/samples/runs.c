/*
 * runs.c
 *	  Sealed samples, in sorted runs.
 */
#include "postgres.h"

#include "common/pg_prng.h"
#include "utils/timestamp.h"

#include "store/samples/maintenance_state.h"
#include "store/samples/runs.h"

enum
{
	RUN_ID,
	RUN_SAMPLES,
	RUN_BYTES,
	RUN_FIRST_TIME,
	RUN_LAST_TIME,
	RUN_WRITTEN_AT,
	RUN_TARGET,
	RUN_WIDTH,
	RUN_COLUMNS
};

const TableDef runs_table = {
	"layers",
	{INT8OID, INT8OID, INT8OID, TIMESTAMPTZOID, TIMESTAMPTZOID, TIMESTAMPTZOID,
	 INT8OID, INT8OID},
	"CREATE TABLE %1$s (id bigint NOT NULL, samples bigint NOT NULL,"
	"bytes bigint NOT NULL, first_time timestamptz NOT NULL,"
	"last_time timestamptz NOT NULL, since timestamptz NOT NULL,"
	"target bigint NOT NULL," RUN_WIDTH_DDL ") WITH (vacuum_truncate = off);"
	"CREATE UNIQUE INDEX %1$s_id ON %1$s (id)",
	.added_columns = 1};

const TableDef pages_table = {
	"packs", SAMPLE_PAGE_TYPES,
	"CREATE TABLE %1$s (layer bigint NOT NULL," SAMPLE_PAGE_COLUMNS_DDL ")"
	"WITH (toast_tuple_target = 8160, vacuum_truncate = off," PAGES_OPTIONS ");"
	"ALTER TABLE %1$s ALTER data SET STORAGE EXTERNAL;"
	"CREATE INDEX %1$s_series ON %1$s (layer, last_series, first_series)"};

/* An id is a sign, 27 bits of the day, and these at random. */
#define RANDOM_BITS 36
#define RANDOM_MASK ((INT64CONST(1) << RANDOM_BITS) - 1)

Day
day_of(CrTime time)
{
	return (Day) (cr_elapsed(CR_TIME_MIN,
							 Min(Max(time, CR_TIME_MIN), CR_TIME_MAX)) /
				  USECS_PER_DAY);
}

CrTime
day_start(Day day)
{
	return (CrTime) ((uint64) CR_TIME_MIN + (uint64) day * USECS_PER_DAY);
}

static int64
first_id(Day day)
{
	return PG_INT64_MIN + ((int64) day << RANDOM_BITS);
}

Day
run_day(int64 id)
{
	return (Day) ((id & PG_INT64_MAX) >> RANDOM_BITS);
}

SortedRun
run_new(Day day)
{
	/* Writers cannot see each other, and a dump keeps no transaction ids. */
	uint64 random = pg_prng_uint64(&pg_global_prng_state);

	return (SortedRun){.id = first_id(day) + (int64) (random & RANDOM_MASK),
					   .first_time = CR_TIME_MAX,
					   .last_time = CR_TIME_MIN,
					   .written_at = GetCurrentTimestamp(),
					   .target = NO_TARGET};
}

void
run_take_pages(SortedRun *run, PageWriter *writer)
{
	page_writer_end(writer);
	run->samples += writer->samples;
	run->bytes += writer->bytes;
	run->first_time = Min(run->first_time, writer->first_time);
	run->last_time = Max(run->last_time, writer->last_time);
}

static void
run_insert(const Stream *stream, const SortedRun *run)
{
	Table *table = storage_open(&runs_table, stream->id, RowExclusiveLock);
	Datum row[RUN_COLUMNS] = {
		[RUN_ID] = Int64GetDatum(run->id),
		[RUN_SAMPLES] = Int64GetDatum(run->samples),
		[RUN_BYTES] = Int64GetDatum(run->bytes),
		[RUN_FIRST_TIME] = TimestampTzGetDatum(run->first_time),
		[RUN_LAST_TIME] = TimestampTzGetDatum(run->last_time),
		[RUN_WRITTEN_AT] = TimestampTzGetDatum(run->written_at),
		[RUN_TARGET] = Int64GetDatum(run->target),
		[RUN_WIDTH] = Int64GetDatum(run->width)};
	bool nulls[RUN_COLUMNS] = {[RUN_WIDTH] = run->width == 0};

	storage_insert(table, row, nulls);
	storage_close(table);
}

/* One series' samples of one day. */
typedef struct DayPart
{
	Day day;
	int series;
	const CrSample *samples;
	size_t count;
} DayPart;

#define ST_SORT sort_parts
#define ST_ELEMENT_TYPE DayPart
#define ST_COMPARE(a, b) \
	((a)->day != (b)->day ? (a)->day - (b)->day : (a)->series - (b)->series)
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static DayPart *
cut_at_days(const BufferedSeries *series, int count, size_t *part_count)
{
	CrBuffer parts = {0};

	cr_buffer_room(&parts, count * sizeof(DayPart));
	for (int i = 0; i < count; i++)
	{
		const CrSample *end = series[i].samples + series[i].count;
		DayPart part = {.series = i, .samples = series[i].samples};

		for (; part.samples < end; part.samples += part.count)
		{
			part.day = day_of(part.samples->time);
			part.count = cr_samples_earlier(part.samples, end - part.samples,
											day_start(part.day + 1));
			cr_write_bytes(&parts, &part, sizeof(part));
		}
	}
	*part_count = parts.size / sizeof(DayPart);
	sort_parts((DayPart *) parts.data, *part_count);
	return (DayPart *) parts.data;
}

void
runs_write(const Stream *stream, const BufferedSeries *series, int count,
		   TimestampTz written_at)
{
	size_t part_count;
	DayPart *parts = cut_at_days(series, count, &part_count);

	for (size_t i = 0; i < part_count;)
	{
		Table *pages = storage_open(&pages_table, stream->id, RowExclusiveLock);
		Day day = parts[i].day;
		SortedRun run = run_new(day);
		PageWriter writer;

		run.written_at = written_at;
		page_writer_begin(&writer, pages, run.id, stream->kind);
		for (; i < part_count && parts[i].day == day; i++)
			cr_page_writer_add(writer.pages, series[parts[i].series].id,
							   parts[i].samples, parts[i].count);
		run_take_pages(&run, &writer);
		storage_close(pages);
		run_insert(stream, &run);
		maintenance_queue_add(stream, TASK_DAY, &(int64){day}, 1);
	}
	pfree(parts);
}

static TableScan *
scan_ids(const Stream *stream, LOCKMODE mode, Snapshot snapshot, int64 first,
		 int64 last)
{
	TableKey keys[] = {
		{RUN_ID, BTGreaterEqualStrategyNumber, Int64GetDatum(first)},
		{RUN_ID, BTLessEqualStrategyNumber, Int64GetDatum(last)}};

	return storage_scan(storage_open(&runs_table, stream->id, mode), "id",
						snapshot, keys, lengthof(keys));
}

void
run_delete(const Stream *stream, int64 id)
{
	TableScan *scan = scan_ids(stream, RowExclusiveLock, NULL, id, id);

	if (storage_next(scan))
		storage_delete(scan->table, &scan->tid);
	storage_finish(scan);
}

void
run_replace(const Stream *stream, const SortedRun *run)
{
	run_delete(stream, run->id);
	run_insert(stream, run);
}

TableScan *
runs_scan(const Stream *stream, Snapshot snapshot, Day first, Day last,
		  ScanDirection direction)
{
	TableScan *scan = scan_ids(stream, AccessShareLock, snapshot,
							   first_id(first), first_id(last) + RANDOM_MASK);

	scan->direction = direction;
	return scan;
}

TableScan *
runs_scan_old(const Stream *stream, Snapshot snapshot)
{
	return scan_ids(stream, AccessShareLock, snapshot, 0, PG_INT64_MAX);
}

SortedRun
run_from_row(const TableScan *scan)
{
	const Datum *row = scan->values;

	return (SortedRun){
		.id = DatumGetInt64(row[RUN_ID]),
		.samples = DatumGetInt64(row[RUN_SAMPLES]),
		.bytes = DatumGetInt64(row[RUN_BYTES]),
		.first_time = DatumGetTimestampTz(row[RUN_FIRST_TIME]),
		.last_time = DatumGetTimestampTz(row[RUN_LAST_TIME]),
		.written_at = DatumGetTimestampTz(row[RUN_WRITTEN_AT]),
		.target = DatumGetInt64(row[RUN_TARGET]),
		.width = scan->nulls[RUN_WIDTH] ? 0 : DatumGetInt64(row[RUN_WIDTH])};
}

static int
compare_first_times(const void *a, const void *b)
{
	CrTime x = ((const SortedRun *) a)->first_time;
	CrTime y = ((const SortedRun *) b)->first_time;

	return (x > y) - (x < y);
}

SortedRun *
runs_read(const Stream *stream, Snapshot snapshot, Day first, Day last,
		  int *count)
{
	TableScan *scan =
		runs_scan(stream, snapshot, first, last, ForwardScanDirection);
	CrBuffer runs = {0};

	cr_buffer_room(&runs, sizeof(SortedRun));
	while (storage_next(scan))
	{
		SortedRun run = run_from_row(scan);

		cr_write_bytes(&runs, &run, sizeof(run));
	}
	storage_finish(scan);
	*count = (int) (runs.size / sizeof(SortedRun));
	qsort(runs.data, *count, sizeof(SortedRun), compare_first_times);
	return (SortedRun *) runs.data;
}

/* Runs of version 1 come in no order, and the others by day. */
static CrTime
latest_end_in(TableScan *scan, CrTime latest, CrTime limit)
{
	while (storage_next(scan))
	{
		SortedRun run = run_from_row(scan);

		if (run.id < 0 && day_start(run_day(run.id) + 1) <= latest)
			break;
		if (run.last_time <= limit)
			latest = Max(latest, run.last_time);
	}
	storage_finish(scan);
	return latest;
}

CrTime
runs_latest_end(const Stream *stream, Snapshot snapshot, CrTime limit)
{
	CrTime latest =
		latest_end_in(runs_scan_old(stream, snapshot), DT_NOBEGIN, limit);

	return latest_end_in(runs_scan(stream, snapshot, FIRST_DAY, day_of(limit),
								   BackwardScanDirection),
						 latest, limit);
}

TableScan *
run_scan(Table *pages, Snapshot snapshot, int64 run, int64 key)
{
	TableKey keys[] = {
		{SAMPLE_PAGE_GROUP, BTEqualStrategyNumber, Int64GetDatum(run)},
		{SAMPLE_PAGE_LAST_KEY, BTGreaterEqualStrategyNumber,
		 Int64GetDatum(key)}};

	return storage_scan(pages, "series", snapshot, keys, lengthof(keys));
}
