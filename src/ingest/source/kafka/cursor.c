/*
 * cursor.c
 *	  A position in a Kafka partition, and whether the partition still has it.
 *
 * Transaction markers and compaction leave holes in the offsets, so a hole
 * proves nothing.  Loss is a partition that starts after our position.  A topic
 * that was recreated and has grown past our position shows only in that our
 * last message is another one now.
 */
#include "postgres.h"

#include "ingest/source/kafka/cursor.h"

/*
 * The leading number is the version of this stored format.  Release 1.0.0 did
 * not write the last one, "differs".
 */
#define IDENTITY_FORMAT "1 %lld %lld %d"

int64
kafka_offset_parse(const char *text)
{
	char *end;
	int64 offset;

	errno = 0;
	offset = strtoll(text, &end, 10);
	return end == text || *end != '\0' || errno != 0 || offset < 0 ? UNKNOWN
																   : offset;
}

KafkaCursor
kafka_cursor_read(const Position *position)
{
	KafkaCursor cursor = kafka_cursor_at(UNKNOWN);
	long long last;
	long long checksum;
	int differs = false;

	if (position == NULL)
		return cursor;
	cursor.next = kafka_offset_parse(position->position);
	if (cursor.next == UNKNOWN)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("position \"%s\" is not an offset of Kafka",
					   position->position),
				errhint("Set a new one with counter_rate.seek_stream."));
	if (position->identity != NULL &&
		sscanf(position->identity, IDENTITY_FORMAT, &last, &checksum,
			   &differs) >= 2)
	{
		cursor.last = last;
		cursor.checksum = checksum;
		cursor.differs = differs;
	}
	return cursor;
}

Position *
kafka_cursor_position(const KafkaCursor *cursor, int32 partition, int64 high)
{
	Position *position = palloc(sizeof(Position));

	position->partition = partition;
	position->position = psprintf(INT64_FORMAT, cursor->next);
	position->identity =
		psprintf(IDENTITY_FORMAT, (long long) cursor->last,
				 (long long) cursor->checksum, cursor->differs);
	position->lag = high == UNKNOWN ? UNKNOWN : Max(high - cursor->next, 0);
	return position;
}

Loss
kafka_cursor_check(KafkaCursor *cursor, Bounds bounds)
{
	if (cursor->next == UNKNOWN)
		cursor->next = bounds.low;
	if (cursor->next > bounds.high)
		return LOSS_RECREATED;
	return cursor->next < bounds.low ? LOSS_TRIMMED : LOSS_NONE;
}

int64
kafka_cursor_start(const KafkaCursor *cursor, Bounds bounds)
{
	return cursor->last >= bounds.low ? cursor->last : cursor->next;
}

/* Between "last" and "next" there were only holes. */
Loss
kafka_cursor_revisit(KafkaCursor *cursor, int64 offset, int64 checksum)
{
	cursor->differs = offset != cursor->last || (cursor->checksum != UNKNOWN &&
												 cursor->checksum != checksum);
	if (cursor->differs)
		return LOSS_RECREATED;
	cursor->checksum = checksum;
	return LOSS_NONE;
}

int64
kafka_offset_after(Loss loss, Bounds bounds)
{
	return loss == LOSS_TRIMMED ? bounds.low : 0;
}

Gap
kafka_cursor_gap(const KafkaCursor *cursor, int32 partition, Bounds bounds,
				 Loss loss)
{
	Gap gap = {.partition = partition,
			   .from = psprintf(INT64_FORMAT, cursor->next),
			   .to = psprintf(INT64_FORMAT, kafka_offset_after(loss, bounds))};

	if (loss == LOSS_TRIMMED)
		gap.reason = "messages were removed before they were read";
	else if (loss == LOSS_GONE)
		gap.reason = "the topic was recreated without this partition";
	else
		gap.reason = "the topic was recreated or truncated";
	return gap;
}
