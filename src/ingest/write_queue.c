/*
 * write_queue.c
 *	  Messages on their way from the HTTP listener to a stream's consumer.
 *
 * Either side may go at any time.  A write's pages are freed by the one that
 * is the last to need them.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/shmem.h"
#include "utils/freepage.h"

#include "ingest/write_queue.h"

#define QUEUE_NAME "counter_rate write queue"
#define QUEUE_PAGES (WRITE_QUEUE_BYTES / FPM_PAGE_SIZE)

typedef enum WriteState
{
	WRITE_WAITING,
	WRITE_TAKEN,
	WRITE_DONE
} WriteState;

struct QueuedWrite
{
	dlist_node node;
	Size pages;
	WriteState state;
	int taken_by;	/* a process id */
	bool abandoned; /* by the listener */
	Write write;
	WriteResult result;
	char bytes[FLEXIBLE_ARRAY_MEMBER]; /* of the labels and the body */
};

/* The pages follow it, and are numbered from its start. */
typedef struct WriteQueue
{
	LWLock *lock;
	Latch *listener;
	dlist_head writes; /* oldest first */
	FreePageManager free_pages;
} WriteQueue;

#define FIRST_PAGE fpm_size_to_pages(sizeof(WriteQueue))
#define QUEUE_SIZE ((FIRST_PAGE + QUEUE_PAGES) * FPM_PAGE_SIZE)

static WriteQueue *queue; /* NULL without a listener */
static bool has_taken;

static shmem_request_hook_type next_request_hook;
static shmem_startup_hook_type next_startup_hook;

static void
request_memory(void)
{
	if (next_request_hook)
		next_request_hook();
	RequestAddinShmemSpace(QUEUE_SIZE);
	RequestNamedLWLockTranche(QUEUE_NAME, 1);
}

static void
attach_memory(void)
{
	bool found;

	if (next_startup_hook)
		next_startup_hook();
	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	queue = ShmemInitStruct(QUEUE_NAME, QUEUE_SIZE, &found);
	if (!found)
	{
		queue->lock = &GetNamedLWLockTranche(QUEUE_NAME)->lock;
		queue->listener = NULL;
		dlist_init(&queue->writes);
		FreePageManagerInitialize(&queue->free_pages, (char *) queue);
		FreePageManagerPut(&queue->free_pages, FIRST_PAGE, QUEUE_PAGES);
	}
	LWLockRelease(AddinShmemInitLock);
}

void
write_queue_install(void)
{
	next_request_hook = shmem_request_hook;
	shmem_request_hook = request_memory;
	next_startup_hook = shmem_startup_hook;
	shmem_startup_hook = attach_memory;
}

/* This and the next three are called with the lock held. */
static void
remove_write(QueuedWrite *queued)
{
	dlist_delete(&queued->node);
	FreePageManagerPut(&queue->free_pages,
					   fpm_pointer_to_page((char *) queue, queued),
					   queued->pages);
}

static void
abandon(QueuedWrite *queued)
{
	if (queued->state == WRITE_TAKEN)
		queued->abandoned = true;
	else
		remove_write(queued);
}

static bool
is_for(const QueuedWrite *queued, JobKey consumer)
{
	return memcmp(&queued->write.consumer, &consumer, sizeof(JobKey)) == 0;
}

static Size
pages_held_for(JobKey consumer)
{
	Size pages = 0;
	dlist_iter iterator;

	dlist_foreach (iterator, &queue->writes)
	{
		const QueuedWrite *queued =
			dlist_container(QueuedWrite, node, iterator.cur);

		if (is_for(queued, consumer))
			pages += queued->pages;
	}
	return pages;
}

static void
abandon_all(int code, Datum arg)
{
	dlist_mutable_iter iterator;

	LWLockAcquire(queue->lock, LW_EXCLUSIVE);
	queue->listener = NULL;
	dlist_foreach_modify (iterator, &queue->writes)
	{
		abandon(dlist_container(QueuedWrite, node, iterator.cur));
	}
	LWLockRelease(queue->lock);
}

void
write_queue_attach(void)
{
	before_shmem_exit(abandon_all, 0);
	LWLockAcquire(queue->lock, LW_EXCLUSIVE);
	queue->listener = MyLatch;
	LWLockRelease(queue->lock);
}

static Slice
copy_to(char *to, Slice from)
{
	if (from.size > 0)
		memcpy(to, from.data, from.size);
	return (Slice){to, from.size};
}

QueuedWrite *
write_queue_add(const Write *write)
{
	Size pages = fpm_size_to_pages(sizeof(QueuedWrite) + write->labels.size +
								   write->body.size);
	QueuedWrite *queued;
	Size first;
	bool fits;

	LWLockAcquire(queue->lock, LW_EXCLUSIVE);
	fits = pages_held_for(write->consumer) + pages <= QUEUE_PAGES / 2 &&
		   FreePageManagerGet(&queue->free_pages, pages, &first);
	LWLockRelease(queue->lock);
	if (!fits)
		return NULL;

	queued = (QueuedWrite *) fpm_page_to_pointer((char *) queue, first);
	*queued = (QueuedWrite){.pages = pages, .write = *write};
	queued->write.labels = copy_to(queued->bytes, write->labels);
	queued->write.body =
		copy_to(queued->bytes + write->labels.size, write->body);

	LWLockAcquire(queue->lock, LW_EXCLUSIVE);
	dlist_push_tail(&queue->writes, &queued->node);
	LWLockRelease(queue->lock);
	job_request(write->consumer, WORK_RUN);
	return queued;
}

static bool
remove_in_state(QueuedWrite *queued, WriteState state, WriteResult *result)
{
	bool matches;

	LWLockAcquire(queue->lock, LW_EXCLUSIVE);
	matches = queued->state == state;
	if (matches && result)
		*result = queued->result;
	if (matches)
		remove_write(queued);
	LWLockRelease(queue->lock);
	return matches;
}

bool
write_queue_collect(QueuedWrite *queued, WriteResult *result)
{
	return remove_in_state(queued, WRITE_DONE, result);
}

bool
write_queue_withdraw(QueuedWrite *queued)
{
	return remove_in_state(queued, WRITE_WAITING, NULL);
}

void
write_queue_abandon(QueuedWrite *queued)
{
	LWLockAcquire(queue->lock, LW_EXCLUSIVE);
	abandon(queued);
	LWLockRelease(queue->lock);
}

static void
hand_over(bool committed)
{
	dlist_mutable_iter iterator;
	Latch *listener;

	if (!has_taken)
		return;
	has_taken = false;
	LWLockAcquire(queue->lock, LW_EXCLUSIVE);
	dlist_foreach_modify (iterator, &queue->writes)
	{
		QueuedWrite *queued = dlist_container(QueuedWrite, node, iterator.cur);

		if (queued->state != WRITE_TAKEN || queued->taken_by != MyProcPid)
			continue;
		queued->state = WRITE_DONE;
		if (!committed)
			queued->result.outcome = WRITE_FAILED;
		if (queued->abandoned)
			remove_write(queued);
	}
	listener = queue->listener;
	LWLockRelease(queue->lock);
	if (listener)
		SetLatch(listener);
}

static void
fail_at_exit(int code, Datum arg)
{
	write_queue_fail();
}

const Write *
write_queue_take(JobKey consumer, WriteResult **result)
{
	static bool watching_exit = false;
	const Write *write = NULL;
	dlist_iter iterator;

	if (queue == NULL)
		return NULL;
	if (!watching_exit)
		before_shmem_exit(fail_at_exit, 0);
	watching_exit = true;

	LWLockAcquire(queue->lock, LW_EXCLUSIVE);
	dlist_foreach (iterator, &queue->writes)
	{
		QueuedWrite *queued = dlist_container(QueuedWrite, node, iterator.cur);

		if (queued->state != WRITE_WAITING || !is_for(queued, consumer))
			continue;
		queued->state = WRITE_TAKEN;
		queued->taken_by = MyProcPid;
		has_taken = true;
		write = &queued->write;
		*result = &queued->result;
		break;
	}
	LWLockRelease(queue->lock);
	return write;
}

void
write_queue_commit(void)
{
	/* The commit may have ended without a synchronous standby, by a signal. */
	if (has_taken)
		CHECK_FOR_INTERRUPTS();
	hand_over(true);
}

void
write_queue_fail(void)
{
	hand_over(false);
}
