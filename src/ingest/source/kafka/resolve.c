/*
 * resolve.c
 *	  Asking Kafka about positions, from any backend.
 */
#include "postgres.h"

#include "ingest/source/kafka/client.h"
#include "ingest/source/kafka/resolve.h"
#include "ingest/source/sleep.h"

#define RESOLVE_TIMEOUT_MS 5000

static const Survey *
await_survey(Client *client, List *partitions, TimestampTz deadline)
{
	const Survey *survey;

	client_request_survey(client, partitions);
	while ((survey = client_take_survey(client)) == NULL)
	{
		long left = source_time_left(deadline, RESOLVE_TIMEOUT_MS);

		if (left == 0)
			client_fail(client, "timed out");
		(void) client_wait(client, left);
	}
	return survey;
}

/* The topic's partitions that are the stream's: "only" that one, or all. */
static List *
stream_partitions(const Stream *stream, int count, int32 only)
{
	List *share = stream->settings.partitions;
	List *partitions = NIL;

	for (int i = 0; i < count; i++)
		if ((only < 0 || i == only) &&
			(share == NIL || list_member_int(share, i)))
			partitions = lappend_int(partitions, i);
	if (only >= 0 && partitions == NIL)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("stream \"%s\" has no partition %d", stream->name, only));
	return partitions;
}

/* "offset" may also be RD_KAFKA_OFFSET_BEGINNING or _END. */
static List *
find_positions(Client *client, const Stream *stream, int64 offset, int32 only,
			   TimestampTz deadline)
{
	List *partitions = stream_partitions(
		stream, await_survey(client, NIL, deadline)->partitions, only);
	const Survey *survey = await_survey(client, partitions, deadline);
	List *positions = NIL;
	ListCell *cell;

	foreach (cell, partitions)
	{
		int32 number = lfirst_int(cell);
		KafkaCursor cursor = kafka_cursor_at(offset);
		Bounds bounds;

		if (number >= survey->partitions)
			break;
		bounds = survey->bounds[number];
		if (offset < 0)
			cursor.next =
				offset == RD_KAFKA_OFFSET_END ? bounds.high : bounds.low;
		if (cursor.next > bounds.high)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("offset " INT64_FORMAT
						   " is past the end of partition %d",
						   offset, number),
					errdetail("It ends at " INT64_FORMAT ".", bounds.high));

		/* The consumer will learn this message, to know the topic by it. */
		if (cursor.next > bounds.low)
			cursor.last = cursor.next - 1;
		positions = lappend(
			positions, kafka_cursor_position(&cursor, number, bounds.high));
	}
	return positions;
}

List *
kafka_resolve(const Stream *stream, const char *target, int32 partition,
			  TimestampTz deadline)
{
	int64 offset;
	Client *client;
	List *positions;

	if (pg_strcasecmp(target, "earliest") == 0)
		offset = RD_KAFKA_OFFSET_BEGINNING;
	else if (pg_strcasecmp(target, "latest") == 0)
		offset = RD_KAFKA_OFFSET_END;
	else if ((offset = kafka_offset_parse(target)) == UNKNOWN)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid target \"%s\"", target),
				errhint("Valid targets are: earliest, latest, or the offset of "
						"the next message to read."));

	client = client_open(address_for_owner(stream), RESOLVE_TIMEOUT_MS);
	PG_TRY();
	{
		positions = find_positions(client, stream, offset, partition, deadline);
	}
	PG_FINALLY();
	{
		client_close(client);
	}
	PG_END_TRY();
	return positions;
}

/* A topic that is not there may come back, as for a consumer. */
static Loss
find_loss(KafkaCursor *cursor, const Survey *survey, int32 number,
		  Bounds *bounds)
{
	Loss loss;

	if (number >= survey->partitions)
		return survey->partitions > 0 && cursor->next > 0 ? LOSS_GONE
														  : LOSS_NONE;
	*bounds = survey->bounds[number];
	loss = kafka_cursor_check(cursor, *bounds);
	return loss == LOSS_NONE && cursor->differs ? LOSS_RECREATED : loss;
}

static List *
survey_gaps(Client *client, List *partitions, List *positions)
{
	const Survey *survey = await_survey(client, partitions, NO_DEADLINE);
	List *gaps = NIL;
	ListCell *cell;

	foreach (cell, partitions)
	{
		int32 number = lfirst_int(cell);
		KafkaCursor cursor =
			kafka_cursor_read(positions_find(positions, number));
		Bounds bounds = {0};
		Loss loss = find_loss(&cursor, survey, number, &bounds);
		Gap *gap;

		if (loss == LOSS_NONE)
			continue;
		gap = palloc(sizeof(Gap));
		*gap = kafka_cursor_gap(&cursor, number, bounds, loss);
		gaps = lappend(gaps, gap);
	}
	return gaps;
}

/* The partitions of those positions that the stream reads. */
static List *
read_partitions(const Stream *stream, List *positions)
{
	List *share = stream->settings.partitions;
	List *partitions = NIL;
	ListCell *cell;

	foreach (cell, positions)
	{
		const Position *position = lfirst(cell);

		if (position->partition >= 0 &&
			kafka_offset_parse(position->position) != UNKNOWN &&
			(share == NIL || list_member_int(share, position->partition)))
			partitions = lappend_int(partitions, position->partition);
	}
	return partitions;
}

List *
kafka_find_gaps(const Stream *stream, List *positions)
{
	Client *client = client_open(address_for_owner(stream), RESOLVE_TIMEOUT_MS);
	List *gaps;

	PG_TRY();
	{
		gaps =
			survey_gaps(client, read_partitions(stream, positions), positions);
	}
	PG_FINALLY();
	{
		client_close(client);
	}
	PG_END_TRY();
	return gaps;
}
