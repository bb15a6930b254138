/*
 * scheduler.c
 *	  Sharing a few worker slots among many jobs.
 *
 * Jobs without a worker wait in two queues: those that are known to have work,
 * and polls, which only may have some.  A poll is a job whose timer is due, or
 * that has failed.  The queues take turns, so that neither many idle streams
 * nor many busy ones shut the others out.
 *
 * When no slot is free, a worker is asked to yield, which it does between two
 * transactions: an idle one at once, and a busy one after its time slice.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/pg_list.h"
#include "storage/proc.h"
#include "utils/timestamp.h"

#include "ingest/workers/scheduler.h"

/* A busy worker yields when it has run, and another job waited, this long. */
#define TIME_SLICE_MS 1000

/* Or a trickle on more streams than slots would cost a process per message. */
#define SHORTEST_TURN_MS 50

/* How long we count on a worker that was asked to yield, before asking more. */
#define YIELD_PATIENCE_MS 500

/* A wait for a slot that lasts this long is reported. */
#define STARVED_MS 10000
#define STARVED_LOG_INTERVAL_MS (60 * 1000)

/* How often to look while jobs wait, and how often if no slot is ours. */
#define TICK_MS 20
#define SLOW_TICK_MS 500

/* The reserve is given up for this many: a consumer and a builder. */
#define FEWEST_SLOTS 2

#define MAX_PROBES 2

/* One look at all jobs.  Only we remove jobs, so the pointers stay good. */
typedef struct Schedule
{
	TimestampTz now;
	TimestampTz next; /* when to look again */
	StartWorker start;
	bool starved; /* some job has waited for too long */

	List *running;
	List *ready; /* with work */
	List *polls;
	List *spare; /* neither, but they would take a slot that is left over */

	int slots;	 /* that we may use */
	int used;	 /* of them */
	int leaving; /* workers whose slots will soon be free, and unpromised */

	/* These count the jobs that are next in line for a slot, too. */
	int builders;
	int probes;
	int starting_polls;
} Schedule;

static void
look_again_in(Schedule *schedule, int milliseconds)
{
	schedule->next =
		Min(schedule->next,
			TimestampTzPlusMilliseconds(schedule->now, milliseconds));
}

static bool
has_lasted(const Schedule *schedule, TimestampTz since, int milliseconds)
{
	return TimestampDifferenceExceeds(since, schedule->now, milliseconds);
}

static bool
is_poll(const Job *job)
{
	return job->key.number >= 0 &&
		   (job->work == 0 || job->health == JOB_RETRYING);
}

static bool
is_urgent(const Job *job)
{
	return job->key.number == JOB_PROBE || (job->work & WORK_URGENT);
}

/* Since when a job has needed a worker, or will. */
static TimestampTz
due_at(const Job *job)
{
	return Max(job->work ? job->queued_at : job->wake_at, job->not_before);
}

/* Builds first, as consumers wait for them; then the longest due. */
static int
compare_urgency(const ListCell *left, const ListCell *right)
{
	const Job *a = lfirst(left);
	const Job *b = lfirst(right);

	if (is_urgent(a) != is_urgent(b))
		return is_urgent(a) ? -1 : 1;
	return timestamp_cmp_internal(due_at(a), due_at(b));
}

/* If the job's worker has given its slot back, let go. */
static void
reap(Job *job)
{
	pid_t pid;

	if (job->handle == NULL ||
		GetBackgroundWorkerPid(job->handle, &pid) != BGWH_STOPPED)
		return;
	pfree(job->handle);
	job->handle = NULL;
	if (!job->attached)
		job_note_trouble(job, JOB_RETRYING,
						 "could not start a worker; see the server log");
}

static void
count_worker(Schedule *schedule, const Job *job)
{
	schedule->builders += job->may_build;
	schedule->probes += job->key.number == JOB_PROBE;
	schedule->starting_polls += job->polling && job->state == WORKER_STARTING;
}

static void
sort_job(Schedule *schedule, Job *job)
{
	reap(job);
	if (job->handle || job->latch)
	{
		schedule->running = lappend(schedule->running, job);
		schedule->used++;
		schedule->leaving +=
			(job->attached && job->latch == NULL) ||
			!has_lasted(schedule, job->yield_asked_at, YIELD_PATIENCE_MS);
		count_worker(schedule, job);
	}
	else if (job->work == 0 && job->wake_at == 0)
		hash_search(job_table, &job->key, HASH_REMOVE, NULL);
	else if (due_at(job) > schedule->now)
	{
		schedule->next = Min(schedule->next, due_at(job));
		if (job->wants_spare_slot && job->not_before <= schedule->now)
			schedule->spare = lappend(schedule->spare, job);
	}
	else if (is_poll(job))
		schedule->polls = lappend(schedule->polls, job);
	else
		schedule->ready = lappend(schedule->ready, job);
}

static bool
is_ours(const Schedule *schedule, pid_t pid)
{
	ListCell *cell;

	foreach (cell, schedule->running)
	{
		const Job *job = lfirst(cell);
		pid_t its = job->latch ? job->latch->owner_pid : 0;

		if (its == 0 && job->handle)
			(void) GetBackgroundWorkerPid(job->handle, &its);
		if (its == pid)
			return true;
	}
	return false;
}

/*
 * The slots that others' lasting workers leave, less the reserve.  The server
 * does not say how many are free, so count its processes.  Without a lock the
 * count may be off for a moment, which costs a worker its turn at worst.
 */
static int
count_slots(const Schedule *schedule)
{
	int available = max_worker_processes;

	for (uint32 i = 0; i < ProcGlobal->allProcCount; i++)
	{
		const volatile PGPROC *proc = &ProcGlobal->allProcs[i];
		pid_t pid = proc->procLatch.owner_pid;

		if (proc->procgloballist == &ProcGlobal->bgworkerFreeProcs &&
			pid != 0 &&
			(proc->lockGroupLeader == NULL || proc->lockGroupLeader == proc) &&
			!is_ours(schedule, pid))
			available--;
	}
	return Max(available - reserved_worker_slots, Min(available, FEWEST_SLOTS));
}

/* Neither builders nor polls of slow brokers get to take every slot. */
static int
all_slots_but_one(const Schedule *schedule)
{
	return Max(schedule->slots - 1, 1);
}

static int
builder_limit(const Schedule *schedule)
{
	return Min(max_builders, all_slots_but_one(schedule));
}

static void
ask_to_yield(const Schedule *schedule, Job *job)
{
	if (job->latch == NULL || job->yield_asked_at != 0)
		return;
	job->yield_asked_at = schedule->now;
	SetLatch(job->latch);
}

/* The one that is first to finish what it must, makes the room. */
static void
ask_builders_to_yield(const Schedule *schedule, bool busy_ones_too)
{
	ListCell *cell;

	foreach (cell, schedule->running)
	{
		Job *job = lfirst(cell);

		if (job->may_build && (busy_ones_too || job->state == WORKER_IDLE))
			ask_to_yield(schedule, job);
	}
}

/* Whether a worker is to yield to a job, or if that is NULL to the reserve. */
static bool
should_yield(const Schedule *schedule, const Job *worker, const Job *waiter)
{
	bool overdue = waiter == NULL || is_urgent(waiter) ||
				   has_lasted(schedule, due_at(waiter), TIME_SLICE_MS);

	switch (worker->state)
	{
		case WORKER_IDLE:
			return true;
		case WORKER_CAUGHT_UP:
			return (overdue || !is_poll(waiter)) &&
				   has_lasted(schedule, worker->turn_began_at,
							  SHORTEST_TURN_MS);
		case WORKER_BUSY:
			return overdue &&
				   has_lasted(schedule, worker->turn_began_at, TIME_SLICE_MS);
		case WORKER_STARTING:
			break;
	}
	return false;
}

/* Have a slot freed: that of the idlest worker, and of those the oldest. */
static void
free_a_slot(Schedule *schedule, const Job *waiter)
{
	Job *chosen = NULL;
	ListCell *cell;

	look_again_in(schedule, schedule->running ? TICK_MS : SLOW_TICK_MS);
	if (schedule->leaving > 0)
	{
		schedule->leaving--;
		return;
	}
	foreach (cell, schedule->running)
	{
		Job *job = lfirst(cell);

		if (job->latch && job->yield_asked_at == 0 &&
			should_yield(schedule, job, waiter) &&
			(chosen == NULL || job->state > chosen->state ||
			 (job->state == chosen->state &&
			  job->turn_began_at < chosen->turn_began_at)))
			chosen = job;
	}
	if (chosen)
		ask_to_yield(schedule, chosen);
}

/* Whether the job may have a worker, if there is a slot for it. */
static bool
admit(Schedule *schedule, Job *job)
{
	job->attached = false;
	job->state = WORKER_STARTING;
	job->yield_asked_at = 0;
	job->polling = is_poll(job);
	job->may_build = job->key.number == JOB_BUILDER &&
					 schedule->builders < builder_limit(schedule);

	if (job->key.number == JOB_PROBE)
		return schedule->probes < MAX_PROBES;
	if (job->key.number != JOB_BUILDER)
		return !job->polling ||
			   schedule->starting_polls < all_slots_but_one(schedule);
	if (!job->may_build)
		ask_builders_to_yield(schedule, is_urgent(job));
	return job->may_build || (job->work & WORK_FLUSH);
}

static StartResult
try_to_start(Schedule *schedule, Job *job)
{
	StartResult result =
		schedule->used < schedule->slots ? schedule->start(job) : START_NO_SLOT;

	if (result == START_NO_SLOT)
		schedule->used = Max(schedule->used, schedule->slots);
	else if (result == START_DONE)
	{
		schedule->used++;
		if (job->health == JOB_STARVED)
			job->health = JOB_WELL;
	}
	return result;
}

static void
note_wait(Schedule *schedule, Job *job)
{
	if (!has_lasted(schedule, due_at(job), STARVED_MS))
		return;
	schedule->starved = true;
	if (job->health == JOB_WELL)
		job_note_trouble(job, JOB_STARVED,
						 "no free worker slot: raise max_worker_processes");
}

/* Give the job a worker, or see that it soon gets one.  Return if it has. */
static bool
serve(Schedule *schedule, Job *job)
{
	StartResult result;

	if (!admit(schedule, job))
	{
		look_again_in(schedule, schedule->running ? TICK_MS : SLOW_TICK_MS);
		if (job->key.number != JOB_BUILDER)
			note_wait(schedule, job);
		return false;
	}
	result = try_to_start(schedule, job);
	if (result != START_REFUSED)
		count_worker(schedule, job);
	if (result == START_NO_SLOT)
	{
		free_a_slot(schedule, job);
		note_wait(schedule, job);
	}
	return result == START_DONE;
}

static void
serve_queues(Schedule *schedule)
{
	static bool last_started_poll = false;
	bool after_poll = last_started_poll;
	int ready = 0;
	int polls = 0;

	list_sort(schedule->ready, compare_urgency);
	list_sort(schedule->polls, compare_urgency);
	while (ready < list_length(schedule->ready) ||
		   polls < list_length(schedule->polls))
	{
		bool poll = ready == list_length(schedule->ready) ||
					(polls < list_length(schedule->polls) && !after_poll);

		if (serve(schedule, poll ? list_nth(schedule->polls, polls++)
								 : list_nth(schedule->ready, ready++)))
			last_started_poll = poll;
		after_poll = poll;
	}
}

static void
use_spare_slots(Schedule *schedule)
{
	ListCell *cell;

	foreach (cell, schedule->spare)
	{
		Job *job = lfirst(cell);

		if (schedule->used < schedule->slots && admit(schedule, job) &&
			try_to_start(schedule, job) == START_DONE)
			count_worker(schedule, job);
	}
}

static void
log_starvation(const Schedule *schedule)
{
	static TimestampTz logged_at = 0;

	if (!has_lasted(schedule, logged_at, STARVED_LOG_INTERVAL_MS))
		return;
	logged_at = schedule->now;
	ereport(WARNING, (errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
					  errmsg("no free worker slot for a stream"),
					  errhint("Raise max_worker_processes.")));
}

TimestampTz
schedule_jobs(StartWorker start)
{
	Schedule schedule = {.next = DT_NOEND, .start = start};
	HASH_SEQ_STATUS iterator;
	Job *job;

	LWLockAcquire(job_control->lock, LW_EXCLUSIVE);
	schedule.now = GetCurrentTimestamp();
	hash_seq_init(&iterator, job_table);
	while ((job = hash_seq_search(&iterator)) != NULL)
		sort_job(&schedule, job);
	schedule.slots = count_slots(&schedule);

	/* The limits may have fallen, and nothing tells us of others' workers. */
	if (schedule.used > 0)
		look_again_in(&schedule, TIME_SLICE_MS);
	for (int excess = schedule.used - schedule.slots; excess > 0; excess--)
		free_a_slot(&schedule, NULL);
	if (schedule.builders > builder_limit(&schedule))
		ask_builders_to_yield(&schedule, true);

	serve_queues(&schedule);
	use_spare_slots(&schedule);
	LWLockRelease(job_control->lock);

	if (schedule.starved)
		log_starvation(&schedule);
	return schedule.next;
}
