/*
 * counter_rate.c
 *	  The library's entry point.
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/guc.h"

#include "fdw/wrapper.h"
#include "http/parameters.h"
#include "ingest/workers/launcher.h"

PG_MODULE_MAGIC;

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the server calls it by name */
PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	wrapper_init();
	launcher_install();
	listener_install();
	MarkGUCPrefixReserved("counter_rate");
}
