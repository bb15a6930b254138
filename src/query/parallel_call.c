/*
 * parallel_call.c
 *	  One call of a set-returning function, shared with parallel workers.
 *
 * The leader takes parts from the front, so its rows go straight into the
 * result.  Workers take them from the back and keep their rows, which the
 * leader fetches when the two have met.  So nobody waits for a worker that is
 * slow to start, or for one that is not to be had.
 *
 * The planner knows too little of a function to ask for workers.  The leader
 * does so when its pace shows that enough work is left.
 */
#include "postgres.h"

#include <time.h>
#include <unistd.h>

#include "access/parallel.h"
#include "access/xact.h"
#include "executor/executor.h"
#include "executor/instrument.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "storage/latch.h"
#include "storage/proc.h"
#include "storage/spin.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/tuplestore.h"
#include "utils/wait_event.h"

#include "query/parallel_call.h"

/* A worker takes about 5 ms to start and end, at the default cost of 1000. */
#define SECONDS_PER_SETUP_COST 5e-6

#define QUEUE_BYTES ((Size) 256 * 1024)

enum
{
	KEY_SHARED = 1,
	KEY_CHANNELS
};

/* What the leader has of each worker. */
typedef struct Channel
{
	BufferUsage buffers;
	WalUsage wal;
	char queue[QUEUE_BYTES]; /* each part's rows, and then an empty message */
} Channel;

typedef struct Shared
{
	/* The parts from "front" up to "back" are not taken yet. */
	slock_t mutex;
	int front;
	int back;
	int workers[PARALLEL_PARTS]; /* who took those from "back" on */

	Oid function;
	Oid collation;
	int argument_count;
	char arguments[FLEXIBLE_ARRAY_MEMBER];
} Shared;

struct ParallelCall
{
	FunctionCallInfo fcinfo;
	Shared *shared; /* NULL while the leader is alone */
	int part;		/* the last that this process took, or -1 */

	/* For the leader. */
	double began;	  /* in seconds of CPU time */
	double preparing; /* from then until the first part */
	ParallelContext *context;
	shm_mq_handle **queues;

	/* For a worker: where each part that it took begins in its result. */
	int taken;
	int read_pointers[PARALLEL_PARTS];
	int64 first_rows[PARALLEL_PARTS];
};

/* In one of our workers, the call that it is about to make. */
static ParallelCall *awaited_copy;

PGDLLEXPORT void counter_rate_parallel_main(dsm_segment *segment, shm_toc *toc);

static ReturnSetInfo *
result_of(const ParallelCall *call)
{
	return (ReturnSetInfo *) call->fcinfo->resultinfo;
}

static Channel *
channel_of(shm_toc *toc, int worker)
{
	return (Channel *) shm_toc_lookup(toc, KEY_CHANNELS, false) + worker;
}

/* Time spent waiting for a busy core is no reason for more processes. */
static double
cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return (double) now.tv_sec + (double) now.tv_nsec / 1e9;
}

ParallelCall *
parallel_call_begin(FunctionCallInfo fcinfo)
{
	ParallelCall *call = awaited_copy;

	awaited_copy = NULL;
	if (call != NULL)
		return call;
	call = palloc(sizeof(ParallelCall));
	*call = (ParallelCall){fcinfo, .part = -1, .began = cpu_seconds()};
	return call;
}

bool
parallel_call_is_copy(const ParallelCall *call)
{
	return call->shared != NULL && call->context == NULL;
}

/* A worker could not fetch a value from the TOAST table of a temporary one. */
static StringInfo
serialize_arguments(FunctionCallInfo fcinfo)
{
	StringInfo bytes = makeStringInfo();
	Oid *types;
	int count;

	get_func_signature(fcinfo->flinfo->fn_oid, &types, &count);
	for (int i = 0; i < count; i++)
	{
		Datum value = PG_GETARG_DATUM(i);
		bool isnull = PG_ARGISNULL(i);
		int16 length;
		bool by_value;
		char *end;

		get_typlenbyval(types[i], &length, &by_value);
		if (!isnull && length == -1)
			value = PointerGetDatum(PG_DETOAST_DATUM(value));
		enlargeStringInfo(
			bytes, (int) datumEstimateSpace(value, isnull, by_value, length));
		end = bytes->data + bytes->len;
		datumSerialize(value, isnull, by_value, length, &end);
		bytes->len = (int) (end - bytes->data);
	}
	return bytes;
}

static void
launch(ParallelCall *call, int workers)
{
	FunctionCallInfo fcinfo = call->fcinfo;
	StringInfo arguments = serialize_arguments(fcinfo);
	Size size = offsetof(Shared, arguments) + arguments->len;
	ParallelContext *context;
	Shared *shared;

	EnterParallelMode();
	context = CreateParallelContext("counter_rate",
									"counter_rate_parallel_main", workers);
	shm_toc_estimate_chunk(&context->estimator, size);
	shm_toc_estimate_chunk(&context->estimator, workers * sizeof(Channel));
	shm_toc_estimate_keys(&context->estimator, 2);
	InitializeParallelDSM(context);

	shared = shm_toc_allocate(context->toc, size);
	SpinLockInit(&shared->mutex);
	shared->front = call->part + 1;
	shared->back = PARALLEL_PARTS;
	shared->function = fcinfo->flinfo->fn_oid;
	shared->collation = fcinfo->fncollation;
	shared->argument_count = PG_NARGS();
	memcpy(shared->arguments, arguments->data, arguments->len);
	shm_toc_insert(context->toc, KEY_SHARED, shared);
	shm_toc_insert(context->toc, KEY_CHANNELS,
				   shm_toc_allocate(context->toc, workers * sizeof(Channel)));

	/* Short of shared memory, the context has no workers. */
	call->queues = palloc(workers * sizeof(shm_mq_handle *));
	for (int i = 0; i < context->nworkers; i++)
	{
		shm_mq *queue =
			shm_mq_create(channel_of(context->toc, i)->queue, QUEUE_BYTES);

		shm_mq_set_receiver(queue, MyProc);
		call->queues[i] = shm_mq_attach(queue, context->seg, NULL);
	}
	LaunchParallelWorkers(context);
	call->context = context;
	call->shared = shared;
}

/* Each worker must repay its start, and its repeating of the preparation. */
static int
workers_wanted(ParallelCall *call, int done, int total)
{
	double price = parallel_setup_cost * SECONDS_PER_SETUP_COST;
	double left;
	int most;

	if (call->fcinfo == NULL || max_parallel_workers_per_gather == 0 ||
		done == total || !IsUnderPostmaster || IsInParallelMode())
		return 0;
	if (price == 0)
		return max_parallel_workers_per_gather;
	if (total < PARALLEL_PARTS)
		return 0;
	if (done == 0)
	{
		call->preparing = cpu_seconds() - call->began;
		return 0;
	}
	left =
		(cpu_seconds() - call->began - call->preparing) * (total - done) / done;
	price += call->preparing;
	if (left < 2 * price)
		return 0;
	most = Min(max_parallel_workers_per_gather,
			   (int) sysconf(_SC_NPROCESSORS_ONLN) - 1);
	return (int) Min(left / (2 * price), most);
}

static void
fetch_part(ParallelCall *call, shm_mq_handle *queue, TupleTableSlot *slot)
{
	for (;;)
	{
		Size size;
		void *tuple;
		shm_mq_result result = shm_mq_receive(queue, &size, &tuple, false);

		/* This raises the error of a worker that has failed. */
		CHECK_FOR_INTERRUPTS();
		if (result != SHM_MQ_SUCCESS)
			ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
							errmsg("lost connection to parallel worker")));
		if (size == 0)
			return;
		tuplestore_puttupleslot(result_of(call)->setResult,
								ExecStoreMinimalTuple(tuple, slot, false));
	}
}

static void
gather(ParallelCall *call)
{
	ParallelContext *context = call->context;
	TupleTableSlot *slot =
		MakeSingleTupleTableSlot(result_of(call)->setDesc, &TTSOpsMinimalTuple);

	for (int part = call->shared->back; part < PARALLEL_PARTS; part++)
		fetch_part(call, call->queues[call->shared->workers[part]], slot);
	ExecDropSingleTupleTableSlot(slot);
	WaitForParallelWorkersToFinish(context);
	for (int i = 0; i < context->nworkers_launched; i++)
		InstrAccumParallelQuery(&channel_of(context->toc, i)->buffers,
								&channel_of(context->toc, i)->wal);
	DestroyParallelContext(context);
	ExitParallelMode();
}

static int
take_part(Shared *shared, bool from_back)
{
	int part = -1;

	SpinLockAcquire(&shared->mutex);
	if (shared->front < shared->back)
		part = from_back ? --shared->back : shared->front++;
	if (part >= 0)
		shared->workers[part] = ParallelWorkerNumber;
	SpinLockRelease(&shared->mutex);
	return part;
}

static bool
has_parts_left(Shared *shared)
{
	bool any;

	SpinLockAcquire(&shared->mutex);
	any = shared->front < shared->back;
	SpinLockRelease(&shared->mutex);
	return any;
}

/* The worker that takes the last part sets the latch when it sends. */
static void
leave_parts_to_workers(ParallelCall *call)
{
	WaitForParallelWorkersToAttach(call->context);
	while (call->context->nworkers_launched > 0 && has_parts_left(call->shared))
	{
		WaitLatch(MyLatch, WL_LATCH_SET | WL_EXIT_ON_PM_DEATH, -1,
				  PG_WAIT_EXTENSION);
		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();
	}
}

/* A read pointer that is at the end stays with the next row that is added. */
static void
mark_part(ParallelCall *call)
{
	Tuplestorestate *rows = result_of(call)->setResult;

	if (call->taken == 0)
		tuplestore_advance(rows, true);
	call->read_pointers[call->taken] =
		tuplestore_alloc_read_pointer(rows, EXEC_FLAG_REWIND);
	call->first_rows[call->taken++] = tuplestore_tuple_count(rows);
}

int
parallel_call_next(ParallelCall *call, int done, int total)
{
	int workers = call->shared ? 0 : workers_wanted(call, done, total);

	if (workers > 0)
		launch(call, workers);
	if (workers > 0 && !parallel_leader_participation)
		leave_parts_to_workers(call);
	if (call->shared == NULL)
		return ++call->part < PARALLEL_PARTS ? call->part : -1;

	call->part = take_part(call->shared, parallel_call_is_copy(call));
	if (call->part >= 0 && parallel_call_is_copy(call))
		mark_part(call);
	else if (call->part < 0 && call->context != NULL)
		gather(call);
	return call->part;
}

/* Only a leader that has failed stops listening, and it ends its workers. */
static void
send_parts(ParallelCall *call, shm_mq_handle *queue)
{
	Tuplestorestate *rows = result_of(call)->setResult;
	TupleTableSlot *slot =
		MakeSingleTupleTableSlot(result_of(call)->setDesc, &TTSOpsMinimalTuple);
	int64 end = tuplestore_tuple_count(rows);

	for (int i = call->taken - 1; i >= 0; end = call->first_rows[i--])
	{
		tuplestore_select_read_pointer(rows, call->read_pointers[i]);
		for (int64 row = call->first_rows[i]; row < end; row++)
		{
			MinimalTuple tuple;

			CHECK_FOR_INTERRUPTS();
			tuplestore_gettupleslot(rows, true, false, slot);
			tuple = ExecFetchSlotMinimalTuple(slot, &(bool){false});
			shm_mq_send(queue, tuple->t_len, tuple, false, false);
		}
		shm_mq_send(queue, 0, "", false, true);
	}
	ExecDropSingleTupleTableSlot(slot);
}

static void
call_function(Shared *shared, shm_mq_handle *queue)
{
	LOCAL_FCINFO(fcinfo, FUNC_MAX_ARGS);
	ParallelCall call = {fcinfo, shared};
	ReturnSetInfo result = {.type = T_ReturnSetInfo,
							.econtext = CreateStandaloneExprContext(),
							.allowedModes = SFRM_Materialize};
	char *bytes = shared->arguments;
	FmgrInfo function;

	fmgr_info(shared->function, &function);
	InitFunctionCallInfoData(*fcinfo, &function, shared->argument_count,
							 shared->collation, NULL, (Node *) &result);
	for (int i = 0; i < shared->argument_count; i++)
		fcinfo->args[i].value = datumRestore(&bytes, &fcinfo->args[i].isnull);
	awaited_copy = &call;
	FunctionCallInvoke(fcinfo);
	awaited_copy = NULL;
	send_parts(&call, queue);
	tuplestore_end(result.setResult);
}

void
counter_rate_parallel_main(dsm_segment *segment, shm_toc *toc)
{
	Shared *shared = shm_toc_lookup(toc, KEY_SHARED, false);
	Channel *channel = channel_of(toc, ParallelWorkerNumber);
	shm_mq *queue = (shm_mq *) channel->queue;

	shm_mq_set_sender(queue, MyProc);
	InstrStartParallelQuery();
	if (has_parts_left(shared))
		call_function(shared, shm_mq_attach(queue, segment, NULL));
	InstrEndParallelQuery(&channel->buffers, &channel->wal);
}
