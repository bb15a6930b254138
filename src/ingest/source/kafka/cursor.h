/*
 * cursor.h
 *	  A position in a Kafka partition, and whether the partition still has it.
 */
#ifndef INGEST_SOURCE_KAFKA_CURSOR_H
#define INGEST_SOURCE_KAFKA_CURSOR_H

#include "ingest/source/loss.h"
#include "ingest/source/source_type.h"

typedef struct KafkaCursor
{
	int64 next;		/* the offset to go on from; UNKNOWN for the earliest */
	int64 last;		/* the offset of the last message taken, or UNKNOWN */
	int64 checksum; /* of that message, or UNKNOWN */
	bool differs;	/* at the last look, that message was another one */
} KafkaCursor;

/* The offsets that a partition holds: low <= offset < high. */
typedef struct Bounds
{
	int64 low;
	int64 high;
} Bounds;

/* Read an offset; UNKNOWN if the text is none. */
extern int64 kafka_offset_parse(const char *text);

/* Given NULL, a cursor that will start at whatever offset is the earliest. */
extern KafkaCursor kafka_cursor_read(const Position *position);
extern Position *kafka_cursor_position(const KafkaCursor *cursor,
									   int32 partition, int64 high);

/* Compare with bounds that were asked for since the cursor last moved. */
extern Loss kafka_cursor_check(KafkaCursor *cursor, Bounds bounds);

/* Where to fetch from: the last message, if it is there to be compared. */
extern int64 kafka_cursor_start(const KafkaCursor *cursor, Bounds bounds);

/* Check a message that lies before "next". */
extern Loss kafka_cursor_revisit(KafkaCursor *cursor, int64 offset,
								 int64 checksum);

/* Where to go on after a loss.  In a new topic that is the very start. */
extern int64 kafka_offset_after(Loss loss, Bounds bounds);

extern Gap kafka_cursor_gap(const KafkaCursor *cursor, int32 partition,
							Bounds bounds, Loss loss);

static inline KafkaCursor
kafka_cursor_at(int64 next)
{
	return (KafkaCursor){next, UNKNOWN, UNKNOWN, false};
}

#endif
