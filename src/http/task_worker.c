/*
 * task_worker.c
 *	  A worker that checks tokens or serves remote reads, in one database.
 *
 * It ends when the listener leaves its queue, and after any error.
 */
#include "postgres.h"

#include <microhttpd.h>

#include "access/xact.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "storage/lmgr.h"
#include "storage/proc.h"
#include "tcop/tcopprot.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "http/remote_read/remote_read.h"
#include "http/task.h"
#include "ingest/source/inbox.h"
#include "ingest/workers/worker.h"
#include "ingest/writes.h"

/* The most that one message carries, so that the listener need hold no more. */
#define PART_BYTES (REPLY_QUEUE_BYTES / 4)

PGDLLEXPORT void counter_rate_task_worker_main(Datum arg);

static shm_mq_handle *replies;
static Verdict verdict;
static bool verdict_is_sent;

static void
reply(const void *data, size_t size)
{
	if (shm_mq_send(replies, size, data, false, true) != SHM_MQ_SUCCESS)
		proc_exit(0);
}

static void
send_verdict(void)
{
	if (!verdict_is_sent)
		reply(&verdict, sizeof(verdict));
	verdict_is_sent = true;
}

static void
refuse(int status, const char *message)
{
	verdict.status = status;
	copy_as_utf8(verdict.message, sizeof(verdict.message), message);
}

/* The checks for all streams take turns, so this waits for no stream's lock. */
static void
check(Oid relid, bool writes)
{
	const Stream *stream;

	if (!writes)
		return;
	if (!ConditionalLockRelationOid(relid, AccessShareLock))
	{
		refuse(MHD_HTTP_SERVICE_UNAVAILABLE, "the stream is locked");
		return;
	}
	stream = stream_open(relid, AccessShareLock, false);
	if (strcmp(stream->source, inbox_source.name) != 0)
		refuse(MHD_HTTP_BAD_REQUEST,
			   "the stream's source is not inbox; send the message to its "
			   "broker");
	else if (stream_state_read(stream->id, NULL).paused)
		refuse(MHD_HTTP_SERVICE_UNAVAILABLE, MESSAGE_PAUSED);
	verdict.grant.consumer = job_key(relid, 0);
	strlcpy(verdict.grant.format, stream->format, sizeof(verdict.grant.format));
}

/* The verdict waits for the first bytes, so an early error has its status. */
static void
write_answer(void *arg, const char *data, size_t size)
{
	send_verdict();
	for (size_t sent = 0; sent < size; sent += PART_BYTES)
		reply(data + sent, Min(size - sent, PART_BYTES));
}

static void
read_stream(Oid relid, Oid role, Slice body)
{
	const Stream *stream = stream_open(relid, AccessShareLock, false);
	const char *encoding;
	RemoteRead *read;
	Oid own_role;
	int context;

	pgstat_report_activity(STATE_RUNNING,
						   psprintf("remote read of stream %s", stream->name));
	GetUserIdAndSecContext(&own_role, &context);
	SetUserIdAndSecContext(role, context | SECURITY_RESTRICTED_OPERATION);
	PushActiveSnapshot(GetTransactionSnapshot());

	read = remote_read_begin(stream, GetActiveSnapshot(), body.data, body.size);
	encoding = remote_read_content_encoding(read);
	strlcpy(verdict.content_type, remote_read_content_type(read),
			sizeof(verdict.content_type));
	strlcpy(verdict.content_encoding, encoding ? encoding : "",
			sizeof(verdict.content_encoding));
	remote_read_run(read, write_answer, NULL);

	PopActiveSnapshot();
	SetUserIdAndSecContext(own_role, context);
}

static void
do_task(TaskKind kind, const Credentials *credentials, Slice body)
{
	Oid relid;
	Oid role;

	SetCurrentStatementStartTimestamp();
	StartTransactionCommand();
	PushActiveSnapshot(GetTransactionSnapshot());
	relid = tokens_check(credentials, &role);
	if (!OidIsValid(relid))
		refuse(MHD_HTTP_UNAUTHORIZED, MESSAGE_DENIED);
	else if (kind == TASK_CHECK)
		check(relid, credentials->writes);
	else
		read_stream(relid, role, body);
	PopActiveSnapshot();
	CommitTransactionCommand();
	pgstat_report_activity(STATE_IDLE, NULL);

	send_verdict();
	if (kind == TASK_READ && verdict.status == 0)
		reply("", 0);
}

/* Tell the client if it is not too late, and log what is not its fault. */
static void
report_error(TaskKind kind)
{
	ErrorData *error = CopyErrorData();
	int class = ERRCODE_TO_CATEGORY(error->sqlerrcode);
	bool is_clients = kind == TASK_READ && !verdict_is_sent &&
					  (class == ERRCODE_DATA_EXCEPTION ||
					   class == ERRCODE_PROGRAM_LIMIT_EXCEEDED);

	HOLD_INTERRUPTS();
	if (!is_clients)
		EmitErrorReport();
	FlushErrorState();
	AbortOutOfAnyTransaction();
	RESUME_INTERRUPTS();

	/* Converting the text to UTF-8 needs a transaction. */
	StartTransactionCommand();
	if (is_clients)
		refuse(MHD_HTTP_BAD_REQUEST,
			   psprintf("%s. %s %s", error->message,
						error->detail ? error->detail : "",
						error->hint ? error->hint : ""));
	else
		refuse(MHD_HTTP_SERVICE_UNAVAILABLE,
			   "the worker met an error; see the server log");
	CommitTransactionCommand();
	verdict.worker_ends = true;
	send_verdict();
}

static void
serve_tasks(TaskKind kind, shm_mq_handle *tasks)
{
	void *data;
	Size size;

	while (shm_mq_receive(tasks, &size, &data, false) == SHM_MQ_SUCCESS)
	{
		Slice body = {(char *) data + sizeof(Credentials),
					  (int) (size - sizeof(Credentials))};

		worker_serve_signals();
		verdict = (Verdict){0};
		verdict_is_sent = false;
		do_task(kind, data, body);
	}
}

void
counter_rate_task_worker_main(Datum arg)
{
	WorkerStart start;
	dsm_segment *segment;
	shm_mq_handle *tasks;

	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	pqsignal(SIGTERM, die);
	BackgroundWorkerUnblockSignals();

	memcpy(&start, MyBgworkerEntry->bgw_extra, sizeof(start));
	segment = dsm_attach(start.segment);
	if (segment == NULL)
		return;
	MemoryContextSwitchTo(TopMemoryContext);
	shm_mq_set_receiver(task_queue(segment), MyProc);
	shm_mq_set_sender(reply_queue(segment), MyProc);
	tasks = shm_mq_attach(task_queue(segment), segment, NULL);
	replies = shm_mq_attach(reply_queue(segment), segment, NULL);
	worker_connect(start.database);

	PG_TRY();
	{
		serve_tasks(start.kind, tasks);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(TopMemoryContext);
		report_error(start.kind);
	}
	PG_END_TRY();
}
