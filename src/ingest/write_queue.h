/*
 * write_queue.h
 *	  Messages on their way from the HTTP listener to a stream's consumer.
 *
 * They are in shared memory only.  The sender keeps its copy until it is
 * answered, which is after the consumer has committed the samples, so a write
 * needs no row in the inbox and is parsed once.
 */
#ifndef INGEST_WRITE_QUEUE_H
#define INGEST_WRITE_QUEUE_H

#include "lib/ilist.h"

#include "ingest/workers/jobs.h"
#include "store/catalog/settings.h"
#include "store/catalog/tokens.h"
#include "store/series/series_key.h"

/* One stream may fill half of it. */
#define WRITE_QUEUE_BYTES (64 * 1024 * 1024)

typedef enum WriteOutcome
{
	WRITE_COMMITTED,
	WRITE_INVALID, /* its labels are, for the reason given */
	WRITE_DENIED,  /* the credentials are no longer good */
	WRITE_MISSENT, /* they are, but the stream has been restored since */
	WRITE_PAUSED,
	WRITE_UNMIGRATED, /* the stream cannot take labels yet */
	WRITE_FAILED	  /* the consumer met an error or was stopped */
} WriteOutcome;

typedef struct WriteResult
{
	WriteOutcome outcome;
	int64 samples;
	int64 rejected;
	bool unreadable;  /* the message was rejected as a whole */
	char reason[512]; /* for the first reject, in UTF-8 */
} WriteResult;

typedef struct Write
{
	JobKey consumer;
	Credentials credentials;
	TimestampTz received_at;
	TimeUnit time_unit; /* these two are as in a Message */
	int time_multiple;
	Slice labels; /* names and values, each ended by a NUL; not yet checked */
	Slice body;
} Write;

typedef struct QueuedWrite QueuedWrite;

/* At preload, if there is to be a listener: ask for shared memory. */
extern void write_queue_install(void);

/* For the listener, which is woken when a write has its result. */
extern void write_queue_attach(void);

/* Copy a write and tell its consumer.  NULL if there is no room. */
extern QueuedWrite *write_queue_add(const Write *write);

/* Each of these ends the listener's use of a write if it returns true. */
extern bool write_queue_collect(QueuedWrite *queued, WriteResult *result);
extern bool write_queue_withdraw(QueuedWrite *queued); /* unless it is taken */

/* End the listener's use of a write, in any state. */
extern void write_queue_abandon(QueuedWrite *queued);

/*
 * For a consumer: its oldest write and the result to fill in, or NULL.  They
 * are its own until it calls write_queue_commit or write_queue_fail, or exits.
 */
extern const Write *write_queue_take(JobKey consumer, WriteResult **result);

/* Hand over the results of the writes that this process has taken. */
extern void write_queue_commit(void);
extern void write_queue_fail(void);

#endif
