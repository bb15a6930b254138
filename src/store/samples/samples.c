/*
 * samples.c
 *	  A stream's storage as a whole: making it, and who may see it.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/acl.h"

#include "store/samples/maintenance_state.h"
#include "store/samples/runs.h"
#include "store/samples/samples.h"
#include "store/samples/staging.h"
#include "store/series/dictionary.h"
#include "store/table/concurrency.h"
#include "store/table/table_ddl.h"
#include "store/version1/chunks.h"

static const TableDef *const tables[] = {
	&dictionary_table, &staging_table,			 &runs_table,
	&pages_table,	   &maintenance_state_table, &maintenance_queue_table};

void
samples_create_storage(const Stream *stream)
{
	for (size_t i = 0; i < lengthof(tables); i++)
		storage_create(tables[i], stream->id);
}

void
samples_lock_for_writing(const Stream *stream)
{
	for (size_t i = 0; i < lengthof(tables); i++)
		storage_lock(tables[i], stream->id);
	if (storage_exists(&chunks_table, stream->id))
		storage_lock(&chunks_table, stream->id);
}

bool
samples_may_read(Oid relid)
{
	bool missing = false;

	return pg_class_aclcheck_ext(relid, GetUserId(), ACL_SELECT, &missing) ==
		   ACLCHECK_OK;
}
