/*
 * thread.h
 *	  Threads for the calls that block and cannot be interrupted.
 */
#ifndef INGEST_SOURCE_THREAD_H
#define INGEST_SOURCE_THREAD_H

/*
 * Start a detached thread that gets no signals.  It must call nothing of
 * PostgreSQL's.  Return 0 or an errno.
 */
extern int thread_start(void *(*run)(void *), void *argument);

#endif
