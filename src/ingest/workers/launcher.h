/*
 * launcher.h
 *	  The process that starts all the other workers.
 */
#ifndef INGEST_WORKERS_LAUNCHER_H
#define INGEST_WORKERS_LAUNCHER_H

#include "catalog/pg_database.h"

typedef enum DatabaseAccess
{
	DATABASE_OPEN,
	DATABASE_CLOSED, /* to connections, for now */
	DATABASE_GONE
} DatabaseAccess;

/* Whether a worker could connect. */
extern DatabaseAccess database_access_of(Form_pg_database database);

/* From _PG_init.  Starts nothing unless the library is being preloaded. */
extern void launcher_install(void);

#endif
