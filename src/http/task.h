/*
 * task.h
 *	  What the listener asks of a worker that is connected to a database.
 *
 * The two share a segment with a queue for each way.  A task is one message:
 * the Credentials and, for a read, the request's body.  The reply is a Verdict.
 * If that allows a read, the answer's bytes follow, and then an empty message.
 */
#ifndef HTTP_TASK_H
#define HTTP_TASK_H

#include "storage/dsm.h"
#include "storage/shm_mq.h"

#include "ingest/workers/jobs.h"

#define TASK_QUEUE_BYTES (16 * 1024)
#define REPLY_QUEUE_BYTES (256 * 1024)

typedef enum TaskKind
{
	TASK_CHECK, /* a token */
	TASK_READ
} TaskKind;

/* A worker's bgw_extra.  It does tasks of one kind. */
typedef struct WorkerStart
{
	TaskKind kind;
	Oid database;
	dsm_handle segment;
} WorkerStart;

/* What a valid token is for. */
typedef struct Grant
{
	JobKey consumer;
	char format[NAMEDATALEN];
} Grant;

typedef struct Verdict
{
	int status; /* of a refusal, or else 0 */
	char message[512];
	bool worker_ends;
	Grant grant;
	char content_type[128];
	char content_encoding[32];
} Verdict;

#define MESSAGE_DENIED "no valid token for this stream"
#define MESSAGE_PAUSED "the stream is paused"

static inline shm_mq *
task_queue(dsm_segment *segment)
{
	return dsm_segment_address(segment);
}

static inline shm_mq *
reply_queue(dsm_segment *segment)
{
	return (shm_mq *) ((char *) dsm_segment_address(segment) +
					   TASK_QUEUE_BYTES);
}

#endif
