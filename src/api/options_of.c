/*
 * options_of.c
 *	  counter_rate.options_of: a stream's options for a metric.
 */
#include "postgres.h"

#include "access/xact.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "glue/options.h"
#include "store/catalog/stream.h"

/* As an aggregate's argument it is called for every row. */
typedef struct Cache
{
	MemoryContext context; /* holds the stream */
	Stream *stream;		   /* or NULL */
	Oid user;
	CommandId command;
} Cache;

/* An aggregate over (ts, value) needs no grant on the other columns. */
static Stream *
open_readable(Oid relid)
{
	Stream *stream = stream_open(relid, AccessShareLock, false);

	if (pg_class_aclcheck(relid, GetUserId(), ACL_SELECT) != ACLCHECK_OK &&
		pg_attribute_aclcheck_all(relid, GetUserId(), ACL_SELECT,
								  ACLMASK_ANY) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FOREIGN_TABLE, stream->name);
	return stream;
}

static const Stream *
cached_stream(FmgrInfo *function, Oid relid)
{
	Cache *cache = function->fn_extra;

	if (cache == NULL)
	{
		cache = MemoryContextAllocZero(function->fn_mcxt, sizeof(Cache));
		cache->context = AllocSetContextCreate(
			function->fn_mcxt, "counter_rate options_of", ALLOCSET_SMALL_SIZES);
		function->fn_extra = cache;
	}

	/* PL/pgSQL keeps a function's cache from one statement to the next. */
	if (cache->stream == NULL || cache->stream->relid != relid ||
		cache->user != GetUserId() ||
		cache->command != GetCurrentCommandId(false))
	{
		MemoryContext caller = MemoryContextSwitchTo(cache->context);

		cache->stream = NULL;
		MemoryContextReset(cache->context);
		cache->stream = open_readable(relid);
		cache->user = GetUserId();
		cache->command = GetCurrentCommandId(false);
		MemoryContextSwitchTo(caller);
	}
	return cache->stream;
}

PG_FUNCTION_INFO_V1(counter_rate_options_of);
Datum
counter_rate_options_of(PG_FUNCTION_ARGS)
{
	const Stream *stream = cached_stream(fcinfo->flinfo, PG_GETARG_OID(0));
	const char *metric = text_to_cstring(PG_GETARG_TEXT_PP(1));

	PG_RETURN_TEXT_P(cstring_to_text(
		options_for_aggregate(settings_options(&stream->settings, metric))));
}
