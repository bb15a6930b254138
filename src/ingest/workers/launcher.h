/*
 * launcher.h
 *	  The process that starts all the other workers.
 */
#ifndef INGEST_WORKERS_LAUNCHER_H
#define INGEST_WORKERS_LAUNCHER_H

/* From _PG_init.  Starts nothing unless the library is being preloaded. */
extern void launcher_install(void);

#endif
