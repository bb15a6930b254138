/*
 * requests.c
 *	  Requests to the workers that wait for the transaction to commit.
 */
#include "postgres.h"

#include "access/xact.h"
#include "nodes/pg_list.h"
#include "utils/memutils.h"

#include "ingest/workers/requests.h"

typedef struct Request
{
	JobKey key;
	int ask;
} Request;

static List *requests; /* in TopTransactionContext */

static void
refuse_to_prepare(void)
{
	ListCell *cell;

	foreach (cell, requests)
		if (!(((Request *) lfirst(cell))->ask & ASK_IF_SCHEDULED))
			ereport(
				ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg(
					 "cannot PREPARE a transaction that has created, altered or resumed a stream"),
				 errhint("Do that in a transaction of its own.")));
}

static void
make_requests(void)
{
	ListCell *cell;

	foreach (cell, requests)
	{
		Request *request = lfirst(cell);

		job_request(request->key, request->ask);
	}
}

static void
at_transaction_end(XactEvent event, void *arg)
{
	if (event == XACT_EVENT_PRE_PREPARE)
		refuse_to_prepare();

	/* Nothing tells us of COMMIT PREPARED, so the consumer watches for it. */
	if ((event == XACT_EVENT_COMMIT || event == XACT_EVENT_PREPARE) &&
		job_control != NULL)
		make_requests();
	if (event == XACT_EVENT_COMMIT || event == XACT_EVENT_ABORT ||
		event == XACT_EVENT_PREPARE)
		requests = NIL;
}

static void
watch_transactions(void)
{
	static bool watching = false;

	if (!watching)
		RegisterXactCallback(at_transaction_end, NULL);
	watching = true;
}

void
request_at_commit(Oid relid, int number, int ask)
{
	MemoryContext caller;
	Request *request;
	ListCell *cell;

	foreach (cell, requests)
	{
		request = lfirst(cell);
		if (request->key.relid == relid && request->key.number == number &&
			request->ask == ask)
			return;
	}

	watch_transactions();
	caller = MemoryContextSwitchTo(TopTransactionContext);
	request = palloc(sizeof(Request));
	*request = (Request){job_key(relid, number), ask};
	requests = lappend(requests, request);
	MemoryContextSwitchTo(caller);
}

void
request_maintenance_check(Oid relid)
{
	request_at_commit(relid, 0,
					  WORK_MAINTENANCE | ASK_IF_SCHEDULED | ASK_QUIETLY);
}
