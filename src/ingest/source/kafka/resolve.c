/*
 * resolve.c
 *	  Finding the offsets that a target means, from any backend.
 */
#include "postgres.h"

#include "ingest/source/kafka/client.h"
#include "ingest/source/kafka/resolve.h"

#define RESOLVE_TIMEOUT_MS 5000

static const Survey *
await_survey(Client *client, List *partitions)
{
	const Survey *survey;

	client_request_survey(client, partitions);
	while ((survey = client_take_survey(client)) == NULL)
		(void) client_wait(client, RESOLVE_TIMEOUT_MS);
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
find_positions(Client *client, const Stream *stream, int64 offset, int32 only)
{
	List *partitions =
		stream_partitions(stream, await_survey(client, NIL)->partitions, only);
	const Survey *survey = await_survey(client, partitions);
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
kafka_resolve(const Stream *stream, const char *target, int32 partition)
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
		positions = find_positions(client, stream, offset, partition);
	}
	PG_FINALLY();
	{
		client_close(client);
	}
	PG_END_TRY();
	return positions;
}
