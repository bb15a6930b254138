/*
 * source_type.h
 *	  What every source of messages must do.
 *
 * A source keeps nothing at the broker.  The consumer commits the source's
 * positions with the samples, and after any error closes the source and opens
 * it again at the committed ones.  Trouble that may pass, such as a broker
 * that is down, is an ordinary error.  A source waits only on the latch, and
 * serves interrupts while it does.
 */
#ifndef INGEST_SOURCE_SOURCE_TYPE_H
#define INGEST_SOURCE_SOURCE_TYPE_H

#include "datatype/timestamp.h"

#include "glue/calendar.h"
#include "store/catalog/position.h"
#include "store/catalog/stream.h"
#include "store/series/series_key.h"

typedef struct Message
{
	const char *data; /* NULL for a tombstone; need not end in a NUL */
	size_t size;
	TimestampTz time; /* the broker's time for it; DT_NOBEGIN if it has none */
	Slice labels;	  /* for each of its series; see message_labels.h */
	TimeUnit time_unit; /* of its numbers, if it names one of its own */
	int time_multiple;
	int32 partition;
	const char *problem; /* if not NULL, why the message is a reject */
} Message;

/* The source no longer has the messages from our position on. */
typedef struct Gap
{
	int32 partition;
	char *from; /* our position */
	char *to;	/* where the source can go on */
	char *reason;
} Gap;

typedef enum SourceEvent
{
	SOURCE_IDLE, /* nothing is at hand */
	SOURCE_MESSAGE,
	SOURCE_GAP /* reported again and again, until it is skipped */
} SourceEvent;

#define NO_DEADLINE DT_NOEND

/* Each source's state begins with this. */
typedef struct Source
{
	const struct SourceType *type;
	bool ready; /* the broker has answered */
} Source;

typedef struct SourceType
{
	const char *name;
	int max_consumers;

	/*
	 * Open, in a transaction, the share of consumer number "consumer": the
	 * partitions that source_owns.  "positions" is a list of Position; other
	 * partitions start at their earliest.  This does not wait for the broker.
	 * The source lives in the current memory context.
	 */
	Source *(*open)(const Stream *stream, int consumer, List *positions);

	/*
	 * Outside a transaction: wait until next may have something, the latch is
	 * set or the time is up.  All waiting for the broker happens here, and a
	 * broker that is down or frozen is an error from here within seconds.
	 */
	void (*wait)(Source *source, long timeout_ms);

	/*
	 * In a transaction: take one message or gap, without waiting.  It lasts
	 * until the next call.
	 */
	SourceEvent (*next)(Source *source, Message *message, Gap *gap);

	/* Move past the gap that next has just reported. */
	void (*skip)(Source *source, const Gap *gap);

	/* The position of the message just taken, as text for a reject. */
	char *(*locate)(Source *source);

	/* A list of Position: just past all that next has returned. */
	List *(*positions)(Source *source);

	/* Raises no error, and never waits for long. */
	void (*close)(Source *source);

	/*
	 * Ask the broker, from any backend, for the Position that "target" means
	 * (earliest, latest or an offset) in one partition or, given -1, in each
	 * of the stream's.  NULL for a source that has no positions.  A broker that
	 * has not answered within seconds, or by the deadline, is an error with
	 * ERRCODE_CONNECTION_FAILURE.
	 */
	List *(*resolve)(const Stream *stream, const char *target, int32 partition,
					 TimestampTz deadline);

	/*
	 * Ask the broker, from any backend, which of these positions it has lost.
	 * Return a list of Gap.  NULL if resolve is.
	 */
	List *(*find_gaps)(const Stream *stream, List *positions);

	/* Whether a consumer at "position" has taken all before "end". */
	bool (*reached)(const Position *position, const Position *end);

	/* If not NULL, refuse a definition that this source cannot serve. */
	void (*check)(const Stream *stream);
} SourceType;

/* A broker's milliseconds since 1970, where a producer may put any number. */
static inline TimestampTz
source_time(uint64 ms)
{
	return ms < END_TIMESTAMP / 1000 ? UNIX_EPOCH + (int64) ms * 1000
									 : DT_NOEND;
}

#endif
