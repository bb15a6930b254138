/*
 * client.h
 *	  A connection to a Kafka cluster that never blocks.
 *
 * Trouble raises no error where it is met, as that would cost the caller its
 * batch.  It is kept, for client_wait to raise.
 */
#ifndef INGEST_SOURCE_KAFKA_CLIENT_H
#define INGEST_SOURCE_KAFKA_CLIENT_H

#include <librdkafka/rdkafka.h>

#include "ingest/source/address.h"
#include "ingest/source/kafka/cursor.h"

typedef struct Client Client;

/* What the cluster says of the topic. */
typedef struct Survey
{
	int partitions; /* how many it has; 0 if it does not exist */
	Bounds *bounds; /* by partition; set for those that were asked about */
} Survey;

/* Begin to connect.  No request may take more than timeout_ms. */
extern Client *client_open(const Address *address, int timeout_ms);

/* Returns at once.  Every message must have been destroyed. */
extern void client_close(Client *client);

/* Begin a survey of some partitions, which need not exist.  One at a time. */
extern void client_request_survey(Client *client, List *partitions);

/* Take its result, if that has come.  It lasts until the next request. */
extern const Survey *client_take_survey(Client *client);

extern void client_start(Client *client, int32 partition, int64 offset);
extern void client_stop(Client *client, int32 partition);

/* Take the messages at hand, or none once there has been a failure. */
extern int client_receive(Client *client, rd_kafka_message_t **messages,
						  int room);

/* Note what went wrong, unless something has already. */
extern void client_fail(Client *client, const char *reason);

/*
 * Call when there is neither a message nor a survey to take: wait for one, or
 * for the time.  Return false if the latch was set.
 */
extern bool client_wait(Client *client, long timeout_ms);

#endif
