/*
 * samples.h
 *	  A stream's storage as a whole: making it, and who may see it.
 */
#ifndef STORE_SAMPLES_SAMPLES_H
#define STORE_SAMPLES_SAMPLES_H

#include "store/catalog/stream.h"

/* Make the tables that hold a new stream's series and samples. */
extern void samples_create_storage(const Stream *stream);

/*
 * Lock all those tables, as a DELETE locks a plain table before it reads it.
 * REINDEX locks a table against writers and then waits for its indexes'
 * readers, so a reader that only then came to write would deadlock with it.
 */
extern void samples_lock_for_writing(const Stream *stream);

/* Whether the current user may SELECT from a relation; false if it is gone. */
extern bool samples_may_read(Oid relid);

#endif
