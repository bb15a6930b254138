/*
 * sample_locks.h
 *	  The locks that order those who change a stream's samples.
 *
 * Readers and seals take none of them.  They come after the lock on the
 * stream's relation, and show in pg_locks as objects of pg_foreign_table.
 */
#ifndef STORE_SAMPLES_SAMPLE_LOCKS_H
#define STORE_SAMPLES_SAMPLE_LOCKS_H

#include "catalog/pg_foreign_table_d.h"
#include "miscadmin.h"
#include "storage/lock.h"

typedef enum SampleLock
{
	/*
	 * Held by the one process that does maintenance, across its transactions.
	 */
	LOCK_MAINTENANCE = 101,

	/*
	 * Needed to change or delete sealed samples, rows of the dictionary and the
	 * maintenance state.  A DELETE waits for it; maintenance only tries.
	 */
	LOCK_RUNS,

	/*
	 * Shared by writers while they write, and held alone to forget series.
	 * Maintenance only tries, so no batch ever queues behind another.
	 */
	LOCK_SERIES,

	/* Held while one row of new series is numbered and added. */
	LOCK_NUMBERS
} SampleLock;

static inline LOCKTAG
sample_lock_tag(Oid relid, SampleLock lock)
{
	LOCKTAG tag;

	SET_LOCKTAG_OBJECT(tag, MyDatabaseId, ForeignTableRelationId, relid, lock);
	return tag;
}

/* Hold the lock until the transaction ends or, for LOCK_MAINTENANCE, aborts. */
static inline bool
sample_lock(Oid relid, SampleLock lock, LOCKMODE mode, bool wait)
{
	LOCKTAG tag = sample_lock_tag(relid, lock);

	return LockAcquire(&tag, mode, lock == LOCK_MAINTENANCE, !wait) !=
		   LOCKACQUIRE_NOT_AVAIL;
}

static inline void
sample_unlock(Oid relid, SampleLock lock, LOCKMODE mode)
{
	LOCKTAG tag = sample_lock_tag(relid, lock);

	LockRelease(&tag, mode, lock == LOCK_MAINTENANCE);
}

#endif
