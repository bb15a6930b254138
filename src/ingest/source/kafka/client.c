/*
 * client.c
 *	  A connection to a Kafka cluster that never blocks.
 *
 * librdkafka fetches in its own threads, but asking for metadata or offsets
 * blocks, and so does destroying a client, for as long as a broker likes.  Each
 * client has one more thread for those.  It calls nothing of PostgreSQL's, gets
 * no signals, and outlives client_close, so what it sees comes from malloc.
 * All of these threads wake the backend through one pipe.
 */
#include "postgres.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/latch.h"
#include "utils/timestamp.h"

#include "glue/text.h"
#include "ingest/source/kafka/client.h"
#include "ingest/source/kafka/config.h"
#include "ingest/source/sleep.h"
#include "ingest/source/thread.h"

/* A host's first address may refuse us, and its second not. */
#define FIRST_CONTACT_MS 1000

typedef enum Task
{
	TASK_NONE,
	TASK_SURVEY, /* the survey's fields are the thread's */
	TASK_SURVEYED
} Task;

struct Client
{
	rd_kafka_t *handle;
	rd_kafka_topic_t *topic;
	rd_kafka_queue_t *messages;
	rd_kafka_queue_t *events;
	int pipe[2];
	int timeout_ms;
	rd_kafka_topic_partition_list_t *started;

	pthread_mutex_t mutex; /* for task and closing */
	pthread_cond_t changed;
	Task task;
	bool closing;

	rd_kafka_topic_partition_list_t *asked;
	Survey survey;
	rd_kafka_resp_err_t survey_error;

	/* These are the backend's alone. */
	const Address *address;
	bool answered;		 /* a survey has succeeded */
	TimestampTz down_at; /* when all brokers were found down, or 0 */
	bool login_failed;
	char last_event[384];
	char failure[512];
};

/* ---- In the client's thread ---- */

static rd_kafka_resp_err_t
count_partitions(Client *client)
{
	const struct rd_kafka_metadata *metadata;
	rd_kafka_resp_err_t error = rd_kafka_metadata(
		client->handle, 0, client->topic, &metadata, client->timeout_ms);

	client->survey.partitions = 0;
	if (error)
		return error;
	error = metadata->topic_cnt == 1 ? metadata->topics[0].err
									 : RD_KAFKA_RESP_ERR__BAD_MSG;
	if (!error)
		client->survey.partitions = metadata->topics[0].partition_cnt;
	rd_kafka_metadata_destroy(metadata);
	return error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART
			   ? RD_KAFKA_RESP_ERR_NO_ERROR
			   : error;
}

/* "end" is RD_KAFKA_OFFSET_BEGINNING or _END, which Kafka takes as times. */
static rd_kafka_resp_err_t
find_offsets(Client *client, int64 end)
{
	rd_kafka_topic_partition_list_t *asked = client->asked;
	rd_kafka_resp_err_t error;

	for (int i = 0; i < asked->cnt; i++)
		asked->elems[i].offset = end;
	error =
		rd_kafka_offsets_for_times(client->handle, asked, client->timeout_ms);
	for (int i = 0; i < asked->cnt && !error; i++)
	{
		const rd_kafka_topic_partition_t *found = &asked->elems[i];
		Bounds *bounds = &client->survey.bounds[found->partition];

		error = found->err;
		if (!error && found->offset < 0)
			error = RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
		if (end == RD_KAFKA_OFFSET_BEGINNING)
			bounds->low = found->offset;
		else
			bounds->high = found->offset;
	}
	return error;
}

static rd_kafka_resp_err_t
run_survey(Client *client)
{
	rd_kafka_topic_partition_list_t *asked = client->asked;
	Survey *survey = &client->survey;
	rd_kafka_resp_err_t error = count_partitions(client);

	if (error || survey->partitions == 0)
		return error;
	for (int i = asked->cnt - 1; i >= 0; i--)
		if (asked->elems[i].partition >= survey->partitions)
			rd_kafka_topic_partition_list_del_by_idx(asked, i);
	if (asked->cnt == 0)
		return RD_KAFKA_RESP_ERR_NO_ERROR;
	free(survey->bounds);
	survey->bounds = calloc(survey->partitions, sizeof(Bounds));
	if (survey->bounds == NULL)
		return RD_KAFKA_RESP_ERR__CRIT_SYS_RESOURCE;
	error = find_offsets(client, RD_KAFKA_OFFSET_BEGINNING);
	return error ? error : find_offsets(client, RD_KAFKA_OFFSET_END);
}

/* Also for a client that never got its thread. */
static void
destroy(Client *client)
{
	for (int i = 0; i < client->started->cnt; i++)
		rd_kafka_consume_stop(client->topic,
							  client->started->elems[i].partition);
	rd_kafka_topic_partition_list_destroy(client->started);
	if (client->asked != NULL)
		rd_kafka_topic_partition_list_destroy(client->asked);
	rd_kafka_queue_destroy(client->messages);
	rd_kafka_queue_destroy(client->events);
	if (client->topic != NULL)
		rd_kafka_topic_destroy(client->topic);
	rd_kafka_destroy(client->handle);
	close(client->pipe[0]);
	close(client->pipe[1]);
	free(client->survey.bounds);
	free(client);
}

static void *
run_thread(void *argument)
{
	Client *client = argument;

	pthread_mutex_lock(&client->mutex);
	while (!client->closing)
	{
		ssize_t ignored pg_attribute_unused();

		if (client->task != TASK_SURVEY)
		{
			pthread_cond_wait(&client->changed, &client->mutex);
			continue;
		}
		pthread_mutex_unlock(&client->mutex);
		client->survey_error = run_survey(client);
		pthread_mutex_lock(&client->mutex);
		client->task = TASK_SURVEYED;

		/* A pipe that is full will wake the backend anyway. */
		ignored = write(client->pipe[1], "", 1);
	}
	pthread_mutex_unlock(&client->mutex);
	destroy(client);
	return NULL;
}

/* ---- In the backend ---- */

static int exit_code;

static void
exit_now(void)
{
	fflush(NULL);
	_exit(exit_code);
}

/*
 * Threads may still run when the backend exits, and would crash if OpenSSL's
 * exit handler freed its state under them.  PostgreSQL has cleaned up by then,
 * so get in first and leave the other handlers out.
 */
static void
skip_exit_handlers(int code, Datum unused)
{
	exit_code = code;
	atexit(exit_now);
}

/* Return 0 or an errno. */
static int
start_thread(Client *client)
{
	if (client->topic == NULL)
		return EINVAL;
	if (pipe(client->pipe) != 0)
		return errno;
	for (int i = 0; i < 2; i++)
		if (!pg_set_noblock(client->pipe[i]) ||
			fcntl(client->pipe[i], F_SETFD, FD_CLOEXEC) != 0)
			return errno;
	rd_kafka_queue_io_event_enable(client->messages, client->pipe[1], "", 1);
	rd_kafka_queue_io_event_enable(client->events, client->pipe[1], "", 1);
	return thread_start(run_thread, client);
}

Client *
client_open(const Address *address, int timeout_ms)
{
	static bool exit_prepared;
	rd_kafka_t *handle;
	Client *client;
	int error;

	if (!exit_prepared)
		on_proc_exit(skip_exit_handlers, (Datum) 0);
	exit_prepared = true;

	handle = kafka_config_connect(address);
	client = malloc(sizeof(Client));
	if (client == NULL)
	{
		rd_kafka_destroy(handle);
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	}
	*client = (Client){
		.handle = handle,
		.topic = rd_kafka_topic_new(handle, address->url.path, NULL),
		.messages = rd_kafka_queue_new(handle),
		.events = rd_kafka_queue_get_main(handle),
		.pipe = {-1, -1},
		.timeout_ms = timeout_ms,
		.started = rd_kafka_topic_partition_list_new(0),
		.mutex = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.address = address,
	};
	error = start_thread(client);
	if (error)
	{
		destroy(client);
		errno = error;
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_RESOURCES),
				errmsg("could not start a Kafka client: %m"));
	}
	return client;
}

void
client_close(Client *client)
{
	pthread_mutex_lock(&client->mutex);
	client->closing = true;
	pthread_cond_signal(&client->changed);
	pthread_mutex_unlock(&client->mutex);
}

void
client_fail(Client *client, const char *reason)
{
	if (client->failure[0] == '\0')
		text_copy_printable(client->failure, sizeof(client->failure), reason,
							strlen(reason));
}

void
client_request_survey(Client *client, List *partitions)
{
	ListCell *cell;

	if (client->asked != NULL)
		rd_kafka_topic_partition_list_destroy(client->asked);
	client->asked = rd_kafka_topic_partition_list_new(list_length(partitions));
	foreach (cell, partitions)
		rd_kafka_topic_partition_list_add(
			client->asked, client->address->url.path, lfirst_int(cell));

	pthread_mutex_lock(&client->mutex);
	client->task = TASK_SURVEY;
	pthread_cond_signal(&client->changed);
	pthread_mutex_unlock(&client->mutex);
}

/*
 * The library would reconnect by itself, but to a cluster that may be another
 * by then.  Failing makes the caller start again, and check its positions.
 */
static void
read_events(Client *client)
{
	rd_kafka_event_t *event;

	while ((event = rd_kafka_queue_poll(client->events, 0)) != NULL)
	{
		rd_kafka_resp_err_t error = rd_kafka_event_error(event);

		if (error == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN)
			client->down_at = GetCurrentTimestamp();
		else if (error)
			strlcpy(client->last_event, rd_kafka_event_error_string(event),
					sizeof(client->last_event));
		client->login_failed |= error == RD_KAFKA_RESP_ERR__AUTHENTICATION;
		if (error == RD_KAFKA_RESP_ERR__FATAL)
			client_fail(client, client->last_event);
		rd_kafka_event_destroy(event);
	}
	if (client->down_at != 0 &&
		(client->answered ||
		 TimestampDifferenceExceeds(client->down_at, GetCurrentTimestamp(),
									FIRST_CONTACT_MS)))
		client_fail(client, client->last_event[0] != '\0'
								? client->last_event
								: "all brokers are down");
}

const Survey *
client_take_survey(Client *client)
{
	bool done;

	pthread_mutex_lock(&client->mutex);
	done = client->task == TASK_SURVEYED;
	if (done)
		client->task = TASK_NONE;
	pthread_mutex_unlock(&client->mutex);

	read_events(client);
	if (!done)
		return NULL;
	if (client->survey_error)
	{
		client_fail(client,
					psprintf("%s%s%s", rd_kafka_err2str(client->survey_error),
							 client->last_event[0] ? "; " : "",
							 client->last_event));
		return NULL;
	}
	client->answered = true;
	client->login_failed = false;
	client->down_at = 0;
	client->last_event[0] = '\0';
	return &client->survey;
}

void
client_start(Client *client, int32 partition, int64 offset)
{
	if (rd_kafka_consume_start_queue(client->topic, partition, offset,
									 client->messages) != 0)
		client_fail(client, rd_kafka_err2str(rd_kafka_last_error()));
	else
		rd_kafka_topic_partition_list_add(client->started, "", partition);
}

/* This waits for the library's main thread, but not for any broker. */
void
client_stop(Client *client, int32 partition)
{
	if (rd_kafka_topic_partition_list_del(client->started, "", partition))
		rd_kafka_consume_stop(client->topic, partition);
}

int
client_receive(Client *client, rd_kafka_message_t **messages, int room)
{
	ssize_t count;

	read_events(client);
	if (client->failure[0] != '\0')
		return 0;
	count = rd_kafka_consume_batch_queue(client->messages, 0, messages, room);
	if (count < 0)
		client_fail(client, rd_kafka_err2str(rd_kafka_last_error()));
	return (int) Max(count, 0);
}

bool
client_wait(Client *client, long timeout_ms)
{
	char wakeups[256];
	bool undisturbed;

	if (client->failure[0] != '\0')
		ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
				errmsg("could not read from Kafka at %s: %s",
					   url_hosts(&client->address->url, KAFKA_DEFAULT_PORT),
					   client->failure),
				client->login_failed ? kafka_config_login_hint(client->handle)
									 : 0);
	if (client->down_at != 0)
		timeout_ms = Min(timeout_ms, FIRST_CONTACT_MS / 10);
	undisturbed = source_sleep(client->pipe[0], WL_SOCKET_READABLE, timeout_ms);

	/* A queue writes only when it stops being empty, so callers look next. */
	while (read(client->pipe[0], wakeups, sizeof(wakeups)) == sizeof(wakeups))
		;
	return undisturbed;
}
