/*
 * probe.c
 *	  A short-lived worker that finds the streams of one database.
 */
#include "postgres.h"

#include "access/xact.h"
#include "commands/extension.h"
#include "pgstat.h"

#include "ingest/workers/worker.h"
#include "store/catalog/progress.h"
#include "store/catalog/stream_state.h"

PGDLLEXPORT void counter_rate_probe_main(Datum arg);

/*
 * We do not lock the stream, so that one that is locked holds up no other.  Its
 * first consumer asks for the rest.
 */
static void
probe_stream(Oid relid)
{
	int32 id = stream_id(relid);
	StreamState state = stream_state_read(id, NULL);
	List *consumers = state.restored ? NIL : progress_list(id, NULL);
	ListCell *cell;

	if (!state.paused)
		job_request(job_key(relid, 0), WORK_RUN);
	foreach (cell, consumers)
	{
		const Progress *progress = lfirst(cell);

		if (progress->committing != NO_SEGMENT ||
			(progress->consumer > 0 && progress->segment_samples > 0))
			job_request(job_key(relid, JOB_BUILDER), WORK_BUILD);
	}
}

static void
probe(void *arg)
{
	int work = worker_take_work();
	List *streams = NIL;
	ListCell *cell;

	pgstat_report_activity(STATE_RUNNING, "looking for streams");
	StartTransactionCommand();
	if (OidIsValid(get_extension_oid("counter_rate", true)))
		streams = stream_list();
	foreach (cell, streams)
		probe_stream(lfirst_oid(cell));
	CommitTransactionCommand();
	worker_note_success();
	worker_did(work);
}

void
counter_rate_probe_main(Datum arg)
{
	worker_start();
	worker_try(probe, NULL);
	worker_exit();
}
