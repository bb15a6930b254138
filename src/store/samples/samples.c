/*
 * samples.c
 *	  A stream's storage as a whole: making it, and showing it to users.
 */
#include "postgres.h"

#include "catalog/objectaddress.h"
#include "fmgr.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/tuplestore.h"

#include "store/maintenance/state.h"
#include "store/samples/chunks.h"
#include "store/samples/reader.h"
#include "store/samples/runs.h"
#include "store/samples/samples.h"
#include "store/samples/staging.h"
#include "store/series/dictionary.h"

void
samples_create_storage(const Stream *stream)
{
	static const TableDef *const tables[] = {&dictionary_table,
											 &staging_table,
											 &runs_table,
											 &pages_table,
											 &chunks_table,
											 &maintenance_state_table,
											 &maintenance_queue_table};

	for (size_t i = 0; i < lengthof(tables); i++)
		storage_create(tables[i], stream->id);
}

bool
samples_may_read(Oid relid)
{
	bool missing = false;

	return pg_class_aclcheck_ext(relid, GetUserId(), ACL_SELECT, &missing) ==
		   ACLCHECK_OK;
}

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
					   PointerGetDatum(series->metric),
					   JsonbPGetDatum(series->labels)};
		bool nulls[lengthof(row)] = {0};

		tuplestore_putvalues(result->setResult, result->setDesc, row, nulls);
	}
	return (Datum) 0;
}
