/*
 * maintenance_state.c
 *	  What maintenance remembers about a stream, and the tasks left for it.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "core/bytes.h"
#include "store/samples/maintenance_state.h"
#include "store/series/series_key.h"
#include "store/table/concurrency.h"

enum
{
	STATE_GENERATION,
	STATE_SAMPLES,
	STATE_OLDEST,  /* only version 1 had a use for it */
	STATE_GARBAGE, /* in the column sweep_from */
	STATE_SHRINK_AFTER,
	STATE_RETRY_AT,
	STATE_COLUMNS
};

/* It has one row, or none yet. */
const TableDef maintenance_state_table = {
	"ledger",
	{INT8OID, INT8OID, TIMESTAMPTZOID, INT8OID, INT8OID, TIMESTAMPTZOID},
	"CREATE TABLE %1$s (generation bigint NOT NULL, samples bigint NOT NULL,"
	"oldest timestamptz NOT NULL, sweep_from bigint NOT NULL,"
	"shrink_after bigint NOT NULL, retry_at timestamptz NOT NULL)"
	"WITH (vacuum_truncate = off)"};

enum
{
	TASK_SUBJECT,
	TASK_KIND,
	TASK_COLUMNS
};

const TableDef maintenance_queue_table = {
	"chores",
	{INT8OID, CHAROID},
	"CREATE TABLE %1$s (subject bigint NOT NULL, kind \"char\" NOT NULL)"
	"WITH (vacuum_truncate = off)"};

MaintenanceState
maintenance_state_read(const Stream *stream, Snapshot snapshot)
{
	Table *table =
		storage_open(&maintenance_state_table, stream->id, AccessShareLock);
	TableScan *scan = storage_scan(table, NULL, snapshot, NULL, 0);
	const Datum *row = scan->values;
	MaintenanceState state = {0};

	if (storage_next(scan))
		state = (MaintenanceState){
			.generation = DatumGetInt64(row[STATE_GENERATION]),
			.chunk_samples = DatumGetInt64(row[STATE_SAMPLES]),
			.garbage = DatumGetInt64(row[STATE_GARBAGE]),
			.shrink_after = DatumGetInt64(row[STATE_SHRINK_AFTER]),
			.retry_at = DatumGetTimestampTz(row[STATE_RETRY_AT])};
	storage_finish(scan);
	return state;
}

void
maintenance_state_write(const Stream *stream, const MaintenanceState *state)
{
	Table *table =
		storage_open(&maintenance_state_table, stream->id, RowExclusiveLock);
	TableScan *scan = storage_scan(table, NULL, NULL, NULL, 0);
	Datum row[STATE_COLUMNS] = {
		[STATE_GENERATION] = Int64GetDatum(state->generation),
		[STATE_SAMPLES] = Int64GetDatum(state->chunk_samples),
		[STATE_OLDEST] = TimestampTzGetDatum(DT_NOEND),
		[STATE_GARBAGE] = Int64GetDatum(state->garbage),
		[STATE_SHRINK_AFTER] = Int64GetDatum(state->shrink_after),
		[STATE_RETRY_AT] = TimestampTzGetDatum(state->retry_at)};

	if (storage_next(scan))
		storage_update(table, &scan->tid, row, NULL);
	else
		storage_insert(table, row, NULL);
	storage_finish(scan);
}

void
maintenance_queue_add(const Stream *stream, MaintenanceTaskKind kind,
					  const int64 *subjects, int count)
{
	Table *table =
		storage_open(&maintenance_queue_table, stream->id, RowExclusiveLock);

	for (int i = 0; i < count; i++)
	{
		Datum row[TASK_COLUMNS] = {[TASK_SUBJECT] = Int64GetDatum(subjects[i]),
								   [TASK_KIND] = CharGetDatum(kind)};

		storage_insert(table, row, NULL);
	}
	storage_close(table);
}

static MaintenanceTasks
read_tasks(const Stream *stream, Snapshot snapshot, MaintenanceTaskKind kind,
		   int skip, int limit)
{
	Table *table =
		storage_open(&maintenance_queue_table, stream->id, AccessShareLock);
	TableKey key = {TASK_KIND, BTEqualStrategyNumber, CharGetDatum(kind)};
	TableScan *scan = storage_scan(table, NULL, snapshot, &key, 1);
	CrBuffer subjects = {0};
	CrBuffer rows = {0};
	int count = 0;

	while (count < limit && storage_next(scan))
	{
		if (skip-- > 0)
			continue;
		cr_write_bytes(&subjects,
					   &(int64){DatumGetInt64(scan->values[TASK_SUBJECT])},
					   sizeof(int64));
		cr_write_bytes(&rows, &scan->tid, sizeof(ItemPointerData));
		count++;
	}
	storage_finish(scan);
	return (MaintenanceTasks){count, (int64 *) subjects.data,
							  (ItemPointerData *) rows.data};
}

MaintenanceTasks
maintenance_queue_read(const Stream *stream, MaintenanceTaskKind kind, int skip,
					   int limit)
{
	return read_tasks(stream, NULL, kind, skip, limit);
}

MaintenanceTasks
maintenance_queue_seen(const Stream *stream, Snapshot snapshot,
					   MaintenanceTaskKind kind)
{
	return read_tasks(stream, snapshot, kind, 0, ALL_TASKS);
}

void
maintenance_queue_keep(MaintenanceTasks *tasks, int64 subject)
{
	int kept = 0;

	for (int i = 0; i < tasks->count; i++)
		if (tasks->subjects[i] == subject)
		{
			tasks->subjects[kept] = subject;
			tasks->rows[kept++] = tasks->rows[i];
		}
	tasks->count = kept;
}

void
maintenance_queue_delete(const Stream *stream, const MaintenanceTasks *tasks)
{
	Table *table =
		storage_open(&maintenance_queue_table, stream->id, RowExclusiveLock);

	for (int i = 0; i < tasks->count; i++)
		storage_delete(table, &tasks->rows[i]);
	storage_close(table);
}

typedef struct TaskSearch
{
	MaintenanceTaskKind kind;
	bool own;
	bool others;
	CrBuffer subjects;
} TaskSearch;

static void
note_task(void *arg, const Datum *row, bool own)
{
	TaskSearch *search = arg;
	int64 subject = DatumGetInt64(row[TASK_SUBJECT]);

	if (DatumGetChar(row[TASK_KIND]) == (char) search->kind &&
		(own ? search->own : search->others))
		cr_write_bytes(&search->subjects, &subject, sizeof(subject));
}

int64 *
maintenance_queue_since(const Stream *stream, MaintenanceTaskKind kind,
						Snapshot snapshot, bool own, bool others, int *count)
{
	Table *table =
		storage_open(&maintenance_queue_table, stream->id, AccessShareLock);
	TaskSearch search = {kind, own, others};
	int64 *subjects;

	cr_buffer_room(&search.subjects, sizeof(int64));
	storage_visit_new_rows(table, snapshot, note_task, &search);
	storage_close(table);
	subjects = (int64 *) search.subjects.data;
	*count =
		series_ids_sort(subjects, (int) (search.subjects.size / sizeof(int64)));
	return subjects;
}
