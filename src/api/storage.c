/*
 * storage.c
 *	  Showing users a stream's size and its series.
 */
#include "postgres.h"

#include "catalog/objectaddress.h"
#include "fmgr.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"
#include "utils/tuplestore.h"

#include "query/series_seen.h"
#include "store/samples/samples.h"
#include "store/series/series_find.h"
#include "store/table/table.h"
#include "store/table/table_ddl.h"

PG_FUNCTION_INFO_V1(counter_rate_stream_size);
Datum
counter_rate_stream_size(PG_FUNCTION_ARGS)
{
	Oid relid = PG_GETARG_OID(0);
	char *name = get_rel_name(relid);

	if (name != NULL && !samples_may_read(relid))
		aclcheck_error(ACLCHECK_NO_PRIV,
					   get_relkind_objtype(get_rel_relkind(relid)), name);
	PG_RETURN_INT64(
		storage_size(stream_open(relid, AccessShareLock, false)->id));
}

/* The series of one stream; none if it is gone or not the user's to read. */
PG_FUNCTION_INFO_V1(counter_rate_series_rows);
Datum
counter_rate_series_rows(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	Oid relid = PG_GETARG_OID(0);
	const Stream *stream;
	List *all;
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	if (!samples_may_read(relid) ||
		(stream = stream_open(relid, AccessShareLock, true)) == NULL)
		return (Datum) 0;

	all = series_find(stream, GetActiveSnapshot(), &(SeriesFilter){0});
	foreach (cell, all)
	{
		const Series *series = lfirst(cell);
		Datum row[] = {Int64GetDatum(series->id),
					   CStringGetTextDatum(series_metric(series).data),
					   JsonbPGetDatum(series_labels(series))};
		bool nulls[lengthof(row)] = {0};

		tuplestore_putvalues(result->setResult, result->setDesc, row, nulls);
		pfree(DatumGetPointer(row[1]));
		pfree(DatumGetPointer(row[2]));
		CHECK_FOR_INTERRUPTS();
	}
	return (Datum) 0;
}

/* What one call of series_seen in a query has read. */
typedef struct SeenStream
{
	Oid relid;
	bool last;
	SeriesSeen *seen; /* NULL if the stream is gone or not the user's to read */
} SeenStream;

static const SeriesSeen *
seen_in(FmgrInfo *function, Oid relid, bool last)
{
	MemoryContext caller;
	const Stream *stream;
	SeenStream *known;
	ListCell *cell;

	foreach (cell, (List *) function->fn_extra)
	{
		known = lfirst(cell);
		if (known->relid == relid && known->last == last)
			return known->seen;
	}
	stream = samples_may_read(relid) ? stream_open(relid, AccessShareLock, true)
									 : NULL;
	caller = MemoryContextSwitchTo(function->fn_mcxt);
	known = palloc(sizeof(SeenStream));
	*known = (SeenStream){
		relid, last,
		stream ? series_seen_read(stream, GetActiveSnapshot(), last) : NULL};
	function->fn_extra = lcons(known, function->fn_extra);
	MemoryContextSwitchTo(caller);
	return known->seen;
}

PG_FUNCTION_INFO_V1(counter_rate_series_seen);
Datum
counter_rate_series_seen(PG_FUNCTION_ARGS)
{
	const SeriesSeen *seen =
		seen_in(fcinfo->flinfo, PG_GETARG_OID(0), PG_GETARG_BOOL(2));
	CrTime time;

	if (seen == NULL || !series_seen_find(seen, PG_GETARG_INT64(1), &time))
		PG_RETURN_NULL();
	PG_RETURN_TIMESTAMPTZ(time);
}
