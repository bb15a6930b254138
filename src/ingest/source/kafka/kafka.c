/*
 * kafka.c
 *	  The source that reads a Kafka topic.
 *
 * There is no consumer group: we name each partition and its offset.  A survey
 * of the topic, about once a second, finds new partitions and gives the lag.  A
 * partition is fetched only after a survey has shown that it holds our
 * position, and goes back to waiting for one whenever a fetch says otherwise.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_crc32c.h"
#include "utils/timestamp.h"

#include "ingest/source/kafka/client.h"
#include "ingest/source/kafka/config.h"
#include "ingest/source/kafka/kafka.h"
#include "ingest/source/kafka/resolve.h"
#include "ingest/source/share.h"

#define BATCH_MESSAGES 512
#define SURVEY_MS 1000
#define CONSUMER_TIMEOUT_MS 10000

typedef enum PartitionState
{
	PARTITION_FOREIGN,	/* another consumer's */
	PARTITION_IDLE,		/* to be in the next survey */
	PARTITION_SURVEYED, /* idle since before the survey under way began */
	PARTITION_FETCHING,
	PARTITION_LOST
} PartitionState;

typedef struct Partition
{
	PartitionState state;
	KafkaCursor cursor;
	Bounds bounds;
	bool asked; /* it is in the survey under way */
	Loss loss;
} Partition;

typedef struct KafkaSource
{
	Source base;
	Stream share; /* as much as source_owns needs */
	int consumer;
	Address *address;
	Client *client;
	Partition *partitions; /* by number */
	int partition_count;
	int lost_count;

	bool surveying;
	TimestampTz survey_at; /* when the next one is due */
	int64 messages_since;  /* taken since the last one began */
	int64 bytes_since;

	rd_kafka_message_t *batch[BATCH_MESSAGES];
	int batch_count;
	int taken; /* the batch's messages before this one are done with */
	rd_kafka_message_t *current; /* the one that next has returned */
} KafkaSource;

/* Make sure that partitions up to "count" have their entries. */
static void
add_partitions(KafkaSource *source, int count)
{
	if (count <= source->partition_count)
		return;
	source->partitions =
		repalloc(source->partitions, sizeof(Partition) * count);
	for (int i = source->partition_count; i < count; i++)
		source->partitions[i] = (Partition){
			.state = source_owns(&source->share, source->consumer, i)
						 ? PARTITION_IDLE
						 : PARTITION_FOREIGN,
			.cursor = kafka_cursor_at(UNKNOWN),
			.bounds = {UNKNOWN, UNKNOWN}};
	source->partition_count = count;
	source->survey_at = 0;
}

static Source *
kafka_open(const Stream *stream, int consumer, List *positions)
{
	KafkaSource *source = palloc0(sizeof(KafkaSource));
	ListCell *cell;

	source->base.type = &kafka_source;
	source->share.settings.consumers = stream->settings.consumers;
	source->share.settings.partitions = list_copy(stream->settings.partitions);
	source->consumer = consumer;
	source->address = address_for_owner(stream);
	source->partitions = palloc(0);
	foreach (cell, positions)
	{
		const Position *position = lfirst(cell);

		if (position->partition < 0)
			continue;
		add_partitions(source, position->partition + 1);
		source->partitions[position->partition].cursor =
			kafka_cursor_read(position);
	}
	source->client = client_open(source->address, CONSUMER_TIMEOUT_MS);
	return &source->base;
}

static void
request_survey(KafkaSource *source)
{
	List *asked = NIL;

	for (int i = 0; i < source->partition_count; i++)
	{
		Partition *partition = &source->partitions[i];

		partition->asked = partition->state != PARTITION_FOREIGN;
		if (partition->asked)
			asked = lappend_int(asked, i);
		if (partition->state == PARTITION_IDLE)
			partition->state = PARTITION_SURVEYED;
	}
	client_request_survey(source->client, asked);
	list_free(asked);
	source->surveying = true;
	source->survey_at =
		TimestampTzPlusMilliseconds(GetCurrentTimestamp(), SURVEY_MS);
	source->messages_since = 0;
	source->bytes_since = 0;
}

/* Stop fetching a partition, and forget what has been fetched of it. */
static void
halt(KafkaSource *source, int32 number, Loss loss)
{
	Partition *partition = &source->partitions[number];
	int kept = source->taken;

	client_stop(source->client, number);
	for (int i = source->taken; i < source->batch_count; i++)
		if (source->batch[i]->partition == number)
			rd_kafka_message_destroy(source->batch[i]);
		else
			source->batch[kept++] = source->batch[i];
	source->batch_count = kept;

	partition->state = loss == LOSS_NONE ? PARTITION_IDLE : PARTITION_LOST;
	partition->loss = loss;
	source->lost_count += loss != LOSS_NONE;
}

/*
 * A broker that has just started can deny a whole topic, so that is trouble
 * that may pass.  If the topic does come back as another, that shows then.
 */
static void
miss_partition(KafkaSource *source, int32 number, const Survey *survey)
{
	Partition *partition = &source->partitions[number];

	partition->bounds = (Bounds){0, 0};
	if (partition->cursor.next <= 0)
		halt(source, number, LOSS_NONE);
	else if (survey->partitions > 0)
		halt(source, number, LOSS_GONE);
	else
		client_fail(source->client, "the topic no longer exists");
}

static void
apply_survey(KafkaSource *source, const Survey *survey)
{
	for (int i = 0; i < source->partition_count; i++)
	{
		Partition *partition = &source->partitions[i];
		Loss loss;

		if (!partition->asked || partition->state == PARTITION_LOST)
			continue;
		if (i >= survey->partitions)
		{
			miss_partition(source, i, survey);
			continue;
		}
		partition->bounds = survey->bounds[i];
		if (partition->state != PARTITION_SURVEYED)
			continue;
		loss = kafka_cursor_check(&partition->cursor, partition->bounds);
		if (loss != LOSS_NONE)
		{
			halt(source, i, loss);
			continue;
		}
		client_start(source->client, i,
					 kafka_cursor_start(&partition->cursor, partition->bounds));
		partition->state = PARTITION_FETCHING;
	}
	source->surveying = false;
	add_partitions(source, survey->partitions);
	source->base.ready = true;
}

/*
 * Once its queue is full, librdkafka rests for up to a second, unless there is
 * a request to send.  So a survey is also due when the queue has room again.
 */
static void
keep_surveying(KafkaSource *source)
{
	const Survey *survey = client_take_survey(source->client);

	if (survey != NULL)
		apply_survey(source, survey);
	if (!source->surveying &&
		(source->messages_since >= PREFETCH_MESSAGES / 3 ||
		 source->bytes_since >= PREFETCH_KILOBYTES / 3 * 1024 ||
		 GetCurrentTimestamp() >= source->survey_at))
		request_survey(source);
}

static inline int64
message_checksum(const rd_kafka_message_t *message)
{
	pg_crc32c checksum;

	INIT_CRC32C(checksum);
	if (message->key_len > 0)
		COMP_CRC32C(checksum, message->key, message->key_len);
	COMP_CRC32C(checksum, message->payload, message->len);
	FIN_CRC32C(checksum);
	return checksum;
}

static void
release_batch(KafkaSource *source)
{
	while (source->taken < source->batch_count)
		rd_kafka_message_destroy(source->batch[source->taken++]);
}

static inline Partition *
fetched_partition(const KafkaSource *source, const rd_kafka_message_t *message)
{
	int32 number = message->partition;

	return number >= 0 && number < source->partition_count &&
				   source->partitions[number].state == PARTITION_FETCHING
			   ? &source->partitions[number]
			   : NULL;
}

/* The library goes on after what it cannot read; we must not. */
static void
meet_unreadable(KafkaSource *source, Partition *partition,
				const rd_kafka_message_t *error)
{
	KafkaCursor *cursor = &partition->cursor;

	/* It may be just what the user has sought past. */
	if (cursor->last != UNKNOWN && cursor->checksum == UNKNOWN)
	{
		cursor->last = UNKNOWN;
		halt(source, error->partition, LOSS_NONE);
		return;
	}
	client_fail(source->client,
				psprintf("partition %d, offset " INT64_FORMAT ": %s",
						 error->partition, cursor->next,
						 rd_kafka_message_errstr(error)));
	release_batch(source);
}

/* Deal with an error, the end of a partition, or our last message again. */
static void
take_notice(KafkaSource *source, const rd_kafka_message_t *notice)
{
	Partition *partition = fetched_partition(source, notice);
	Loss loss;

	if (partition == NULL)
		return;
	switch (notice->err)
	{
		case RD_KAFKA_RESP_ERR_NO_ERROR:
			loss = kafka_cursor_revisit(&partition->cursor, notice->offset,
										message_checksum(notice));
			if (loss != LOSS_NONE)
				halt(source, notice->partition, loss);
			break;
		case RD_KAFKA_RESP_ERR__PARTITION_EOF:
			partition->cursor.next =
				Max(partition->cursor.next, notice->offset);
			break;
		case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
		case RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE:
		case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
		case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
		case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
			halt(source, notice->partition, LOSS_NONE);
			break;
		default:
			meet_unreadable(source, partition, notice);
	}
}

/* Read on without waiting, and return whether a message or gap is at hand. */
static bool
advance(KafkaSource *source)
{
	if (source->current != NULL)
		rd_kafka_message_destroy(source->current);
	source->current = NULL;

	while (source->lost_count == 0)
	{
		rd_kafka_message_t *message;
		const Partition *partition;

		if (source->taken == source->batch_count)
		{
			CHECK_FOR_INTERRUPTS();
			keep_surveying(source);
			source->taken = 0;
			source->batch_count =
				client_receive(source->client, source->batch, BATCH_MESSAGES);
			if (source->batch_count == 0)
				return source->lost_count > 0;
			continue;
		}
		message = source->batch[source->taken];
		partition = fetched_partition(source, message);
		if (likely(!message->err && partition != NULL &&
				   message->offset >= partition->cursor.next))
			break;

		/* If this raises an error, closing destroys the message. */
		source->current = source->batch[source->taken++];
		take_notice(source, message);
		rd_kafka_message_destroy(message);
		source->current = NULL;
	}
	return true;
}

static void
kafka_wait(Source *base, long timeout_ms)
{
	KafkaSource *source = (KafkaSource *) base;
	TimestampTz deadline =
		TimestampTzPlusMilliseconds(GetCurrentTimestamp(), timeout_ms);
	bool ready = base->ready;

	while (!advance(source) && base->ready == ready)
	{
		TimestampTz now = GetCurrentTimestamp();
		TimestampTz until =
			source->surveying ? deadline : Min(deadline, source->survey_at);

		if (!client_wait(source->client,
						 TimestampDifferenceMilliseconds(now, until)) ||
			now >= deadline)
			break;
	}
}

static void
describe_loss(const KafkaSource *source, Gap *gap)
{
	const Partition *partition = source->partitions;

	while (partition->state != PARTITION_LOST)
		partition++;
	*gap = kafka_cursor_gap(&partition->cursor,
							(int32) (partition - source->partitions),
							partition->bounds, partition->loss);
}

static SourceEvent
kafka_next(Source *base, Message *message, Gap *gap)
{
	KafkaSource *source = (KafkaSource *) base;
	rd_kafka_message_t *taken;
	int64 ms;

	address_recheck(source->address);
	if (!advance(source))
		return SOURCE_IDLE;
	if (unlikely(source->lost_count > 0))
	{
		describe_loss(source, gap);
		return SOURCE_GAP;
	}

	taken = source->current = source->batch[source->taken++];
	source->partitions[taken->partition].cursor = (KafkaCursor){
		taken->offset + 1, taken->offset, message_checksum(taken)};
	source->messages_since++;
	source->bytes_since += (int64) taken->len;

	ms = rd_kafka_message_timestamp(taken, NULL);
	message->data = taken->payload;
	message->size = taken->len;
	message->time = ms < 0 ? DT_NOBEGIN : source_time(ms);
	message->partition = taken->partition;
	message->problem = NULL;
	return SOURCE_MESSAGE;
}

static void
kafka_skip(Source *base, const Gap *gap)
{
	KafkaSource *source = (KafkaSource *) base;
	Partition *partition = &source->partitions[gap->partition];

	partition->cursor =
		kafka_cursor_at(kafka_offset_after(partition->loss, partition->bounds));
	partition->state = PARTITION_IDLE;
	source->lost_count--;
	source->survey_at = 0;
}

static char *
kafka_locate(Source *base)
{
	return psprintf(INT64_FORMAT,
					(int64) ((KafkaSource *) base)->current->offset);
}

static List *
kafka_positions(Source *base)
{
	KafkaSource *source = (KafkaSource *) base;
	List *positions = NIL;

	/* This keeps the lag fresh while the consumer waits for a build. */
	keep_surveying(source);
	for (int i = 0; i < source->partition_count; i++)
	{
		const Partition *partition = &source->partitions[i];

		if (partition->state != PARTITION_FOREIGN &&
			partition->cursor.next != UNKNOWN)
			positions = lappend(positions,
								kafka_cursor_position(&partition->cursor, i,
													  partition->bounds.high));
	}
	return positions;
}

static void
kafka_close(Source *base)
{
	KafkaSource *source = (KafkaSource *) base;

	if (source->current != NULL)
		rd_kafka_message_destroy(source->current);
	release_batch(source);
	client_close(source->client);
}

static bool
kafka_reached(const Position *position, const Position *end)
{
	return kafka_cursor_read(position).next >= kafka_cursor_read(end).next;
}

static void
kafka_check(const Stream *stream)
{
	kafka_config_check(address_for_owner(stream));
}

const SourceType kafka_source = {
	.name = "kafka",
	.max_consumers = SETTINGS_MAX_CONSUMERS,
	.open = kafka_open,
	.wait = kafka_wait,
	.next = kafka_next,
	.skip = kafka_skip,
	.locate = kafka_locate,
	.positions = kafka_positions,
	.close = kafka_close,
	.resolve = kafka_resolve,
	.find_gaps = kafka_find_gaps,
	.reached = kafka_reached,
	.check = kafka_check,
};
