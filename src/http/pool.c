/*
 * pool.c
 *	  The listener's workers, which do for it what needs a database.
 *
 * One worker at a time checks tokens, and up to counter_rate.max_readers serve
 * remote reads, so a write never waits behind a read.  They are not jobs of the
 * launcher, which a standby does not have.  They use the worker slots that the
 * scheduler leaves free, and it then frees others.
 */
#include "postgres.h"

#include <microhttpd.h>

#include "access/heapam.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_database.h"
#include "miscadmin.h"
#include "storage/proc.h"
#include "utils/fmgroids.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "http/parameters.h"
#include "http/pool.h"
#include "ingest/workers/launcher.h"

/*
 * Anybody can have tokens checked, so a worker for that must not stay: it would
 * keep DROP DATABASE, and the checks for other databases, waiting.
 */
#define CHECKER_LIFE_MS 250
#define READER_IDLE_MS 1000

/* Nobody retries a read, so it waits for its worker this long at least. */
#define READ_WAIT_MS 30000

#define TICK_MS 20

typedef struct Worker
{
	WorkerStart start;
	BackgroundWorkerHandle *handle;
	dsm_segment *segment;
	shm_mq_handle *tasks;
	shm_mq_handle *replies;
	TimestampTz stays_until; /* without a task; 0 during its first */
	Task *task;
	bool has_whole_task;
} Worker;

struct Task
{
	TaskKind kind;
	const Credentials *credentials;
	Slice body;
	Oid database; /* invalid until it is looked up */
	TimestampTz deadline;
	Worker *worker;
	bool has_verdict;
	Verdict verdict;
	TaskOutput output;
	Slice bytes; /* in the worker's queue */
};

/* These are in TopMemoryContext. */
static List *workers;
static List *waiting; /* of Task, oldest first */

static TimestampTz
from_now(int milliseconds)
{
	return TimestampTzPlusMilliseconds(GetCurrentTimestamp(), milliseconds);
}

Task *
task_start(TaskKind kind, const Credentials *credentials, Slice body)
{
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);
	Task *task = palloc(sizeof(Task));

	*task = (Task){.kind = kind,
				   .credentials = credentials,
				   .body = body,
				   .deadline = from_now(
					   kind == TASK_CHECK ? queue_timeout
										  : Max(queue_timeout, READ_WAIT_MS))};
	waiting = lappend(waiting, task);
	MemoryContextSwitchTo(caller);
	SetLatch(MyLatch);
	return task;
}

const Verdict *
task_verdict(const Task *task)
{
	return task->has_verdict ? &task->verdict : NULL;
}

TaskOutput
task_output(const Task *task, Slice *bytes)
{
	*bytes = task->bytes;
	return task->output;
}

void
task_consume(Task *task, int size)
{
	task->bytes = (Slice){task->bytes.data + size, task->bytes.size - size};
	if (task->bytes.size > 0)
		return;
	task->output = OUTPUT_PENDING;
	SetLatch(MyLatch);
}

static void
refuse(Task *task, int status, const char *message)
{
	task->has_verdict = true;
	task->verdict.status = status;
	strlcpy(task->verdict.message, message, sizeof(task->verdict.message));
}

static void
release(Worker *worker)
{
	if (worker->task)
		worker->task->worker = NULL;
	worker->task = NULL;
	if (worker->start.kind == TASK_READ)
		worker->stays_until = from_now(READER_IDLE_MS);
	else if (worker->stays_until == 0)
		worker->stays_until = from_now(CHECKER_LIFE_MS);
}

/* A worker that waits for a task ends when we leave its queue. */
static void
dismiss(Worker *worker)
{
	release(worker);
	shm_mq_detach(worker->tasks);
	shm_mq_detach(worker->replies);
	dsm_detach(worker->segment);
	workers = list_delete_ptr(workers, worker);
	pfree(worker->handle);
	pfree(worker);
}

static void
stop(Worker *worker)
{
	TerminateBackgroundWorker(worker->handle);
	dismiss(worker);
}

void
task_end(Task *task)
{
	if (task->worker)
		stop(task->worker);
	waiting = list_delete_ptr(waiting, task);
	pfree(task);
}

static void
take_reply(Worker *worker, const void *data, Size size)
{
	Task *task = worker->task;

	if (task->has_verdict)
	{
		task->bytes = (Slice){data, (int) size};
		task->output = size > 0 ? OUTPUT_READY : OUTPUT_ENDED;
		if (size == 0)
			release(worker);
		return;
	}
	Assert(size == sizeof(Verdict));
	memcpy(&task->verdict, data, sizeof(Verdict));
	task->has_verdict = true;
	if (task->verdict.worker_ends)
		dismiss(worker);
	else if (task->kind == TASK_CHECK || task->verdict.status != 0)
		release(worker);
	else
		SetLatch(MyLatch);
}

/* Send the worker its task, and take its next reply if there is room. */
static void
exchange(Worker *worker)
{
	Task *task = worker->task;
	shm_mq_iovec parts[] = {
		{(const char *) task->credentials, sizeof(Credentials)},
		{task->body.data, task->body.size}};
	shm_mq_result result = SHM_MQ_SUCCESS;
	void *data;
	Size size;

	if (!worker->has_whole_task)
		result = shm_mq_sendv(worker->tasks, parts, task->body.size > 0 ? 2 : 1,
							  true, true);
	worker->has_whole_task = result == SHM_MQ_SUCCESS;
	if (task->output == OUTPUT_READY)
		return;
	if (result == SHM_MQ_SUCCESS)
		result = shm_mq_receive(worker->replies, &size, &data, true);

	if (result == SHM_MQ_SUCCESS)
		take_reply(worker, data, size);
	else if (result == SHM_MQ_DETACHED ||
			 (task->kind == TASK_CHECK &&
			  GetCurrentTimestamp() > task->deadline + USECS_PER_SEC))
	{
		task->output = OUTPUT_BROKEN;
		if (!task->has_verdict)
			refuse(task, MHD_HTTP_SERVICE_UNAVAILABLE,
				   "the worker was stopped; see the server log");
		stop(worker);
	}
}

/* NULL if there is no free slot. */
static Worker *
start_worker(const Task *task)
{
	const char *role = task->kind == TASK_CHECK ? "token checker" : "reader";
	dsm_segment *segment = dsm_create(TASK_QUEUE_BYTES + REPLY_QUEUE_BYTES, 0);
	WorkerStart start = {task->kind, task->database,
						 dsm_segment_handle(segment)};
	BackgroundWorker entry = {.bgw_flags = BGWORKER_SHMEM_ACCESS |
										   BGWORKER_BACKEND_DATABASE_CONNECTION,
							  .bgw_start_time = BgWorkerStart_ConsistentState,
							  .bgw_restart_time = BGW_NEVER_RESTART,
							  .bgw_library_name = "counter_rate",
							  .bgw_function_name =
								  "counter_rate_task_worker_main",
							  .bgw_notify_pid = MyProcPid};
	BackgroundWorkerHandle *handle;
	Worker *worker;

	shm_mq_set_sender(shm_mq_create(task_queue(segment), TASK_QUEUE_BYTES),
					  MyProc);
	shm_mq_set_receiver(shm_mq_create(reply_queue(segment), REPLY_QUEUE_BYTES),
						MyProc);
	snprintf(entry.bgw_name, BGW_MAXLEN, "counter_rate %s", role);
	snprintf(entry.bgw_type, BGW_MAXLEN, "counter_rate %s", role);
	memcpy(entry.bgw_extra, &start, sizeof(start));
	if (!RegisterDynamicBackgroundWorker(&entry, &handle))
	{
		dsm_detach(segment);
		return NULL;
	}

	worker = palloc(sizeof(Worker));
	*worker = (Worker){
		.start = start,
		.handle = handle,
		.segment = segment,
		.tasks = shm_mq_attach(task_queue(segment), segment, handle),
		.replies = shm_mq_attach(reply_queue(segment), segment, handle)};
	workers = lappend(workers, worker);
	return worker;
}

/* Refuse the task unless its database is there and takes connections. */
static void
find_database(Task *task)
{
	MemoryContext caller = CurrentMemoryContext;
	Form_pg_database database;
	TableScanDesc scan;
	Relation catalog;
	ScanKeyData key;
	HeapTuple row;

	StartTransactionCommand();
	ScanKeyInit(&key, Anum_pg_database_datname, BTEqualStrategyNumber, F_NAMEEQ,
				CStringGetDatum(task->credentials->database));
	catalog = table_open(DatabaseRelationId, AccessShareLock);
	scan = table_beginscan_catalog(catalog, 1, &key);
	row = heap_getnext(scan, ForwardScanDirection);
	database = row ? (Form_pg_database) GETSTRUCT(row) : NULL;

	switch (database ? database_access_of(database) : DATABASE_GONE)
	{
		case DATABASE_OPEN:
			task->database = database->oid;
			break;
		case DATABASE_CLOSED:
			refuse(task, MHD_HTTP_SERVICE_UNAVAILABLE,
				   "the token cannot be checked now");
			break;
		case DATABASE_GONE:
			refuse(task, MHD_HTTP_UNAUTHORIZED, MESSAGE_DENIED);
			break;
	}
	table_endscan(scan);
	table_close(catalog, AccessShareLock);
	CommitTransactionCommand();
	MemoryContextSwitchTo(caller);
}

/* An idle worker of the task's kind and database, or NULL. */
static Worker *
find_idle_worker(const Task *task)
{
	ListCell *cell;

	foreach (cell, workers)
	{
		Worker *worker = lfirst(cell);

		if (worker->task == NULL && worker->start.kind == task->kind &&
			worker->start.database == task->database)
			return worker;
	}
	return NULL;
}

/* Whether another worker of a kind may start, if need be for an idle one. */
static bool
make_room(TaskKind kind)
{
	int room = kind == TASK_CHECK ? 1 : max_readers;
	Worker *idle = NULL;
	ListCell *cell;

	foreach (cell, workers)
	{
		Worker *worker = lfirst(cell);

		room -= worker->start.kind == kind;
		if (worker->start.kind == kind && worker->task == NULL)
			idle = worker;
	}
	if (room > 0 || idle == NULL)
		return room > 0;
	dismiss(idle);
	return room == 0;
}

static bool
assign(Task *task, Worker *worker)
{
	if (worker == NULL)
		return false;
	task->worker = worker;
	worker->task = task;
	worker->has_whole_task = false;
	exchange(worker);
	return true;
}

/*
 * A checker first takes all tasks for its database, which its short life
 * bounds.  Otherwise tasks are served in order.
 */
static void
dispatch(TimestampTz now)
{
	bool has_slot = true;
	ListCell *cell;

	foreach (cell, waiting)
	{
		Task *task = lfirst(cell);

		if (!OidIsValid(task->database))
			find_database(task);
		if (!task->has_verdict && now > task->deadline)
			refuse(task, MHD_HTTP_SERVICE_UNAVAILABLE,
				   task->kind == TASK_CHECK
					   ? "no worker was free to check the token"
					   : "no worker was free to read; raise "
						 "counter_rate.max_readers or max_worker_processes");
		if (task->has_verdict ||
			(task->kind == TASK_CHECK && assign(task, find_idle_worker(task))))
			waiting = foreach_delete_current(waiting, cell);
	}
	foreach (cell, waiting)
	{
		Task *task = lfirst(cell);
		Worker *worker = find_idle_worker(task);

		if (worker == NULL && has_slot && make_room(task->kind))
			has_slot = (worker = start_worker(task)) != NULL;
		if (assign(task, worker))
			waiting = foreach_delete_current(waiting, cell);
	}
}

static bool
has_ended(const Worker *worker)
{
	pid_t pid;

	return GetBackgroundWorkerPid(worker->handle, &pid) == BGWH_STOPPED;
}

TimestampTz
pool_advance(void)
{
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);
	TimestampTz now = GetCurrentTimestamp();

	/* Backward, as a worker may leave the list. */
	for (int i = list_length(workers) - 1; i >= 0; i--)
		if (((Worker *) list_nth(workers, i))->task)
			exchange(list_nth(workers, i));
	for (int i = list_length(workers) - 1; i >= 0; i--)
	{
		Worker *worker = list_nth(workers, i);

		if (worker->task == NULL &&
			(now >= worker->stays_until || has_ended(worker)))
			dismiss(worker);
	}
	dispatch(now);
	MemoryContextSwitchTo(caller);
	return workers != NIL || waiting != NIL ? from_now(TICK_MS) : DT_NOEND;
}
