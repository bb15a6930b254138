/*
 * intake.h
 *	  Turning messages into samples, rejects and counts, in one transaction.
 */
#ifndef INGEST_INTAKE_H
#define INGEST_INTAKE_H

#include "ingest/format/format.h"
#include "ingest/source/source.h"
#include "store/catalog/rejects.h"
#include "store/samples/batch.h"

typedef struct Intake
{
	SampleSink sink;

	/* What has come in so far. */
	int64 messages;
	int64 samples;
	int64 rejected;
	int64 ignored;

	/* If the latest message had rejects: about the first of them. */
	char first_reason[512];
	bool rejected_whole;

	/* The rest is private. */
	TimestampTz last_sample_time;
	TimestampTz earliest_time; /* that retention would keep */
	TimestampTz latest_time;   /* that time.max.ahead allows this message */
	char refusal[128];
	const Stream *stream;
	Parser *parser;
	Batch *batch;
	int64 segment;
	Progress *progress;
	RejectWriter *rejects;
	MemoryContext memory;
	const Message *message;
	Source *source;
	const char *position;
} Intake;

/* Touches no table until a message comes.  "segment" is as for batch_begin. */
extern void intake_begin(Intake *intake, const Stream *stream, Parser *parser,
						 Batch *batch, Progress *progress, int64 segment);

/* Read the message that a source has just given. */
extern void intake_message(Intake *intake, const Message *message,
						   Source *source);

/* Read one that came another way.  Its rejects show "position". */
extern void intake_message_at(Intake *intake, const Message *message,
							  const char *position);

/* Read a reject again. */
extern void intake_reject(Intake *intake, const Reject *reject);

/*
 * Write what is left, and bring the progress up to date with the samples.  The
 * other counts are the caller's to add, as a reject is counted only once.
 */
extern void intake_end(Intake *intake);

#endif
