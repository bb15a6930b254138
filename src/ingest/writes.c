/*
 * writes.c
 *	  A consumer's side of the write queue.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "ingest/format/message_labels.h"
#include "ingest/writes.h"

void
copy_as_utf8(char *into, size_t size, const char *text)
{
	if (GetDatabaseEncoding() != PG_SQL_ASCII)
		text = pg_server_to_any(text, (int) strlen(text), PG_UTF8);
	strlcpy(into, text,
			pg_encoding_mbcliplen(PG_UTF8, text, (int) strlen(text),
								  (int) size - 1) +
				1);
}

/* Return NULL, or what is wrong with them. */
static const char *
check_labels(Slice given, Slice *checked)
{
	Label labels[SERIES_MAX_LABELS + 1];
	int count = 0;

	while (count < (int) lengthof(labels) &&
		   message_labels_next(&given, &labels[count]))
		count++;
	if (count > SERIES_MAX_LABELS)
		return "there are too many labels";
	return count > 0 ? message_labels_build(labels, count, checked) : NULL;
}

static void
read_write(Intake *intake, const Write *write, WriteResult *result)
{
	Message message = {.data = write->body.data,
					   .size = write->body.size,
					   .time = write->received_at,
					   .time_unit = write->time_unit,
					   .time_multiple = write->time_multiple};
	int64 samples = intake->samples;
	int64 rejected = intake->rejected;
	const char *problem = check_labels(write->labels, &message.labels);

	if (problem != NULL)
	{
		result->outcome = WRITE_INVALID;
		copy_as_utf8(result->reason, sizeof(result->reason), problem);
		return;
	}
	if (message.labels.size > 0 &&
		!rejects_have_labels_column(intake->stream->id))
	{
		result->outcome = WRITE_UNMIGRATED;
		return;
	}
	intake_message_at(intake, &message, "http");
	result->outcome = WRITE_COMMITTED;
	result->samples = intake->samples - samples;
	result->rejected = intake->rejected - rejected;
	if (result->rejected == 0)
		return;
	copy_as_utf8(result->reason, sizeof(result->reason), intake->first_reason);
	result->unreadable = result->samples == 0 && intake->rejected_whole;
}

/* Return whether the token is good for this consumer; if not, set why. */
static bool
admit(JobKey consumer, const Write *write, WriteResult *result)
{
	Oid role;
	Oid relid = tokens_check(&write->credentials, &role);

	if (relid != consumer.relid)
		result->outcome = OidIsValid(relid) ? WRITE_MISSENT : WRITE_DENIED;
	return relid == consumer.relid;
}

bool
writes_take(JobKey consumer, Intake *intake)
{
	WriteResult *result;
	const Write *write = write_queue_take(consumer, &result);

	if (write != NULL && admit(consumer, write, result))
		read_write(intake, write, result);
	return write != NULL;
}

void
writes_refuse(JobKey consumer)
{
	WriteResult *result;
	const Write *write;

	while ((write = write_queue_take(consumer, &result)) != NULL)
		if (admit(consumer, write, result))
			result->outcome = WRITE_PAUSED;
}
