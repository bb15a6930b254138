/*
 * publish.c
 *	  Feeding a stream from SQL: new messages, and rejected ones again.
 */
#include "postgres.h"

#include "catalog/objectaddress.h"
#include "fmgr.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "glue/compat.h"
#include "ingest/intake.h"
#include "ingest/workers/requests.h"
#include "store/catalog/inbox.h"
#include "store/catalog/stream_state.h"

PG_FUNCTION_INFO_V1(counter_rate_publish);
PG_FUNCTION_INFO_V1(counter_rate_retry_rejects);

static const bytea *
to_utf8(text *message)
{
	char *bytes = VARDATA_ANY(message);
	char *converted =
		pg_server_to_any(bytes, (int) VARSIZE_ANY_EXHDR(message), PG_UTF8);

	return converted == bytes ? message : cstring_to_text(converted);
}

Datum
counter_rate_publish(PG_FUNCTION_ARGS)
{
	Oid relid = PG_GETARG_OID(0);
	Stream *stream;

	if (PG_ARGISNULL(0))
		ereport(ERROR, (errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
						errmsg("stream must not be null")));
	PreventCommandIfReadOnly("publish()");
	if (pg_class_aclcheck(relid, GetUserId(), ACL_INSERT) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FOREIGN_TABLE,
					   get_rel_name(relid));
	stream = stream_open(relid, RowExclusiveLock, false);
	if (source_type(stream) != &inbox_source)
		ereport(
			ERROR,
			(errcode(ERRCODE_WRONG_OBJECT_TYPE),
			 errmsg("stream \"%s\" does not read an inbox", stream->name),
			 errhint("Send the message to its broker, or INSERT samples.")));

	/* NULL is the inbox's tombstone: counted, and passed over. */
	inbox_add(stream->id, PG_ARGISNULL(1) ? cstring_to_text("")
										  : to_utf8(PG_GETARG_TEXT_PP(1)));
	request_at_commit(relid, 0, WORK_RUN | ASK_IF_RUNNING);
	PG_RETURN_VOID();
}

static void
retry_reject(const Reject *reject, void *intake)
{
	intake_reject(intake, reject);
}

/*
 * This reads the rejects here and now, so it works on a paused stream too.  The
 * samples are late ones, and go to the main table as a backfill does.
 */
Datum
counter_rate_retry_rejects(PG_FUNCTION_ARGS)
{
	int64 retried = 0;
	Stream *stream;
	Parser *parser;
	Batch *batch;
	int consumers;

	PreventCommandIfReadOnly("retry_rejects()");
	stream = stream_open_owned(PG_GETARG_OID(0), ShareUpdateExclusiveLock);
	parser = parser_create(stream);
	batch = batch_create(stream);
	lock_ingest_exclusive(stream->relid);

	consumers = list_length(progress_list(stream->id, NULL));
	for (int consumer = 0; consumer < consumers; consumer++)
	{
		Progress *progress = progress_lock(stream->relid, stream->id, consumer);
		Intake intake;

		intake_begin(&intake, stream, parser, batch, progress, BATCH_BACKFILL);
		rejects_take(stream->id, consumer, retry_reject, &intake);
		intake_end(&intake);
		if (intake.messages > 0)
			progress_write(stream->id, progress);
		retried += intake.messages;
	}
	PG_RETURN_INT64(retried);
}
