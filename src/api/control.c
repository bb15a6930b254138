/*
 * control.c
 *	  pause_stream, resume_stream, seek_stream and retry_rejects.
 */
#include "postgres.h"

#include "fmgr.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "glue/text.h"
#include "ingest/control.h"
#include "query/downsampled.h"

PG_FUNCTION_INFO_V1(counter_rate_pause_stream);
PG_FUNCTION_INFO_V1(counter_rate_resume_stream);
PG_FUNCTION_INFO_V1(counter_rate_seek_stream);
PG_FUNCTION_INFO_V1(counter_rate_retry_rejects);

/* The lock is one that publishers, readers and workers can all live with. */
static Stream *
open_to_control(FunctionCallInfo fcinfo, const char *function)
{
	PreventCommandIfReadOnly(function);
	return stream_open_owned(PG_GETARG_OID(0), ShareUpdateExclusiveLock);
}

Datum
counter_rate_pause_stream(PG_FUNCTION_ARGS)
{
	control_pause(open_to_control(fcinfo, "pause_stream()"));
	PG_RETURN_VOID();
}

Datum
counter_rate_resume_stream(PG_FUNCTION_ARGS)
{
	control_resume(open_to_control(fcinfo, "resume_stream()"));
	PG_RETURN_VOID();
}

/* The arguments are the stream, the target and the partition. */
Datum
counter_rate_seek_stream(PG_FUNCTION_ARGS)
{
	int32 partition = PG_ARGISNULL(2) ? -1 : PG_GETARG_INT32(2);
	Stream *stream;
	char *target;

	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		ereport(ERROR, (errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
						errmsg("stream and target must not be null")));
	stream = open_to_control(fcinfo, "seek_stream()");
	if (!PG_ARGISNULL(2) && partition < 0)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("partition must not be negative")));

	target = text_to_cstring(PG_GETARG_TEXT_PP(1));
	target = text_trimmed(target, strlen(target));
	control_seek(stream, target, partition);
	if (pg_strcasecmp(target, "latest") != 0)
		notify_of_replay(stream);
	PG_RETURN_VOID();
}

Datum
counter_rate_retry_rejects(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(
		control_retry_rejects(open_to_control(fcinfo, "retry_rejects()")));
}
