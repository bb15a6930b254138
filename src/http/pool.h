/*
 * pool.h
 *	  The listener's workers, which do for it what needs a database.
 */
#ifndef HTTP_POOL_H
#define HTTP_POOL_H

#include "http/task.h"
#include "store/catalog/tokens.h"
#include "store/series/series_key.h"

typedef struct Task Task;

typedef enum TaskOutput
{
	OUTPUT_PENDING, /* the latch is set when that changes */
	OUTPUT_READY,
	OUTPUT_ENDED,
	OUTPUT_BROKEN
} TaskOutput;

/* Queue a task.  The credentials and the body must last until task_end. */
extern Task *task_start(TaskKind kind, const Credentials *credentials,
						Slice body);

/* NULL until there is one. */
extern const Verdict *task_verdict(const Task *task);

/* For a read that is allowed: the bytes at hand, and passing over some. */
extern TaskOutput task_output(const Task *task, Slice *bytes);
extern void task_consume(Task *task, int size);

/* Free a task.  If its worker is not done with it, the worker is stopped. */
extern void task_end(Task *task);

/*
 * Start and stop workers, and exchange messages with them, without waiting.
 * Return when to call again, should the latch not be set before.
 */
extern TimestampTz pool_advance(void);

#endif
