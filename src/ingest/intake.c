/*
 * intake.c
 *	  Turning messages into samples, rejects and counts, in one transaction.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/timestamp.h"

#include "ingest/format/slice.h"
#include "ingest/intake.h"
#include "store/maintenance/expiry.h"

/* How much is kept of a message that is over the limit. */
#define OVERSIZE_EXCERPT (64 * 1024)

static pg_noinline const char *
refuse_time(Intake *intake, TimestampTz time)
{
	snprintf(intake->refusal, sizeof(intake->refusal), "time %s is %s",
			 timestamptz_to_str(time),
			 time < intake->earliest_time
				 ? "older than the stream's retention"
				 : "further ahead than time.max.ahead allows");
	return intake->refusal;
}

static const char *
take_sample(SampleSink *sink, Slice key, CrSample sample)
{
	Intake *intake = (Intake *) sink;
	const char *refusal;

	if (unlikely(sample.time < intake->earliest_time ||
				 sample.time > intake->latest_time))
		return refuse_time(intake, sample.time);
	refusal = batch_add(intake->batch, key, sample);
	if (likely(refusal == NULL))
	{
		intake->samples++;
		intake->last_sample_time = Max(intake->last_sample_time, sample.time);
	}
	return refusal;
}

static void
take_start(SampleSink *sink, Slice key, CrTime start, CrTime time)
{
	Intake *intake = (Intake *) sink;

	if (start >= intake->earliest_time)
		start_times_note(parser_start_times(intake->parser), key, start, time);
}

/* The message's position, asked for once however many rejects it has. */
static const char *
locate(Intake *intake)
{
	if (intake->position == NULL)
		intake->position = intake->source->type->locate(intake->source);
	return intake->position;
}

static bool
is_whole(const Message *message, const char *data, size_t size)
{
	Slice text;

	if (message->problem || message->size > MESSAGE_MAX_BYTES)
		return true;
	text = slice_trim((Slice){message->data, (int) message->size});
	return (data == message->data || data == text.data) &&
		   size >= (size_t) text.size;
}

static void
take_reject(SampleSink *sink, const char *data, size_t size, const char *reason)
{
	Intake *intake = (Intake *) sink;
	MemoryContext parser_memory = MemoryContextSwitchTo(intake->memory);
	const Message *message = intake->message;
	bool oversize = size > MESSAGE_MAX_BYTES;
	Reject reject = {.partition = message->partition,
					 .position = locate(intake),
					 .data = data,
					 .size = oversize ? OVERSIZE_EXCERPT : size,
					 .labels = message->labels,
					 .retryable = !oversize && message->problem == NULL &&
								  message->time_unit == TIME_UNIT_BY_FORMAT,
					 .message_time = message->time,
					 .reason = reason,
					 .rejected_at = GetCurrentTimestamp()};

	if (intake->rejects == NULL)
		intake->rejects = rejects_begin(intake->stream->id, intake->progress);
	rejects_add(intake->rejects, &reject);
	if (intake->first_reason[0] == '\0')
	{
		strlcpy(intake->first_reason, reason,
				pg_mbcliplen(reason, (int) strlen(reason),
							 sizeof(intake->first_reason) - 1) +
					1);
		intake->rejected_whole = is_whole(message, data, size);
	}
	intake->rejected++;
	MemoryContextSwitchTo(parser_memory);
}

void
intake_begin(Intake *intake, const Stream *stream, Parser *parser, Batch *batch,
			 Progress *progress, int64 segment)
{
	*intake = (Intake){.sink = {.sample = take_sample,
								.reject = take_reject,
								.start = take_start},
					   .last_sample_time = progress->last_sample_time,
					   .latest_time = DT_NOEND,
					   .stream = stream,
					   .parser = parser,
					   .batch = batch,
					   .segment = segment,
					   .progress = progress,
					   .memory = CurrentMemoryContext};
}

/* A Kafka message's time is its producer's, whose clock may be ahead too. */
static TimestampTz
arrival(const Message *message)
{
	TimestampTz now = GetCurrentTimestamp();

	return Min(message->time, now);
}

void
intake_message(Intake *intake, const Message *message, Source *source)
{
	int64 findings = intake->samples + intake->rejected;

	if (intake->messages++ == 0)
	{
		batch_begin(intake->batch, intake->segment);
		intake->earliest_time = expiry_now(intake->stream, true).cutoff;
	}
	if (intake->stream->settings.time_max_ahead != SETTINGS_NO_LIMIT)
		intake->latest_time =
			settings_latest_time(&intake->stream->settings, arrival(message));
	intake->message = message;
	intake->source = source;
	if (source)
		intake->position = NULL;

	intake->first_reason[0] = '\0';
	parser_set_labels(intake->parser, message->labels);
	if (message->time_unit != TIME_UNIT_BY_FORMAT)
		parser_set_time_unit(intake->parser, message->time_unit,
							 message->time_multiple);
	else
		parser_set_time_unit(intake->parser, intake->stream->settings.time_unit,
							 intake->stream->settings.time_multiple);
	if (unlikely(message->problem))
		take_reject(&intake->sink, message->data,
					message->data ? message->size : 0, message->problem);
	else if (message->data)
		parser_read(intake->parser, message->data, message->size, message->time,
					&intake->sink);
	intake->ignored += intake->samples + intake->rejected == findings;
}

void
intake_message_at(Intake *intake, const Message *message, const char *position)
{
	intake->position = position;
	intake_message(intake, message, NULL);
	intake->message = NULL;
}

void
intake_reject(Intake *intake, const Reject *reject)
{
	Message message = {.data = reject->data,
					   .size = reject->size,
					   .labels = reject->labels,
					   .time = reject->message_time,
					   .partition = reject->partition};

	intake_message_at(intake, &message, reject->position);
}

void
intake_end(Intake *intake)
{
	Progress *progress = intake->progress;
	StartTimes *starts = parser_start_times(intake->parser);

	if (intake->messages == 0)
		return;
	batch_end(intake->batch);
	if (starts != NULL)
		intake->samples += start_times_write(starts, intake->stream,
											 intake->batch, intake->segment);
	if (intake->rejects)
		rejects_end(intake->rejects);

	progress->samples += intake->samples;
	if (intake->segment != BATCH_BACKFILL)
		progress->segment_samples += intake->samples;
	progress->last_sample_time = intake->last_sample_time;
	progress->last_commit_at = GetCurrentTimestamp();
}
