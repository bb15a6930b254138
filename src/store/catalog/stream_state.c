/*
 * stream_state.c
 *	  Whether a stream runs, and the locks that order its workers and its owner.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_class_d.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/inval.h"

#include "store/catalog/stream_state.h"
#include "store/table/shared_rows.h"

enum
{
	STATE_STREAM,
	STATE_PAUSED,
	STATE_EPOCH
};

static const TableDef runs = {"runs", {INT4OID, BOOLOID, INT8OID}};

/* In pg_locks these are the objsubid of an object lock on the relation. */
enum
{
	SUBJECT_INGEST = 1001,
	SUBJECT_ALL_CONSUMERS,
	SUBJECT_BUILD,
	SUBJECT_FIRST_PROGRESS = 2000
};

StreamState
stream_state_read(int32 stream_id, Snapshot snapshot)
{
	TableScan *scan =
		shared_scan(&runs, "pkey", AccessShareLock, snapshot, stream_id);
	StreamState state = {.paused = true, .restored = true};

	if (storage_next(scan))
		state =
			(StreamState){.paused = DatumGetBool(scan->values[STATE_PAUSED]),
						  .epoch = DatumGetInt64(scan->values[STATE_EPOCH])};
	storage_finish(scan);
	return state;
}

void
stream_state_write(int32 stream_id, bool paused)
{
	TableScan *scan =
		shared_scan(&runs, "pkey", RowExclusiveLock, NULL, stream_id);
	bool found = storage_next(scan);
	int64 epoch = found ? DatumGetInt64(scan->values[STATE_EPOCH]) : 0;
	Datum values[] = {Int32GetDatum(stream_id), BoolGetDatum(paused),
					  Int64GetDatum(epoch + 1)};

	if (found)
		storage_update(scan->table, &scan->tid, values, NULL);
	else
		storage_insert(scan->table, values, NULL);
	storage_finish(scan);
}

void
stream_state_delete(int32 stream_id)
{
	shared_delete(&runs, "pkey", stream_id);
}

static LOCKTAG
worker_lock_tag(Oid relid, WorkerLock lock)
{
	LOCKTAG tag;

	SET_LOCKTAG_OBJECT(tag, MyDatabaseId, RelationRelationId, relid,
					   lock == WITH_BUILD_LOCK ? SUBJECT_BUILD
											   : SUBJECT_INGEST);
	return tag;
}

bool
lock_try_for_worker(Oid relid, WorkerLock lock)
{
	LOCKTAG tag = worker_lock_tag(relid, lock);

	if (!ConditionalLockRelationOid(relid, AccessShareLock) ||
		(lock != WITH_NO_LOCK &&
		 LockAcquire(&tag, ShareLock, false, true) == LOCKACQUIRE_NOT_AVAIL))
		return false;
	AcceptInvalidationMessages();
	return true;
}

/*
 * The lock's holder may go on to alter or drop the stream.  It would then wait
 * for the relation's lock or, in WaitForLockers, for any transaction that it
 * has seen with that lock.  So each wait has a transaction of its own.
 */
void
lock_wait_for_worker(Oid relid, WorkerLock lock)
{
	LOCKTAG tag = worker_lock_tag(relid, lock);

	StartTransactionCommand();
	LockRelationOid(relid, AccessShareLock);
	CommitTransactionCommand();
	if (lock == WITH_NO_LOCK)
		return;
	StartTransactionCommand();
	(void) LockAcquire(&tag, ShareLock, false, false);
	CommitTransactionCommand();
}

/* The build comes first, so that the consumers go on while we wait for it. */
void
lock_workers_out(Oid relid)
{
	LockDatabaseObject(RelationRelationId, relid, SUBJECT_BUILD, ExclusiveLock);
	lock_ingest_exclusive(relid);
}

void
lock_ingest_exclusive(Oid relid)
{
	LockDatabaseObject(RelationRelationId, relid, SUBJECT_INGEST,
					   ExclusiveLock);
}

void
lock_progress(Oid relid, int consumer)
{
	LockDatabaseObject(RelationRelationId, relid,
					   SUBJECT_FIRST_PROGRESS + consumer, ExclusiveLock);
}

void
lock_all_consumers(Oid relid)
{
	LockDatabaseObject(RelationRelationId, relid, SUBJECT_ALL_CONSUMERS,
					   ExclusiveLock);
}

bool
stream_has_writers(Oid relid)
{
	LOCKTAG tag;
	int holders;

	SET_LOCKTAG_RELATION(tag, MyDatabaseId, relid);
	pfree(GetLockConflicts(&tag, ShareLock, &holders));
	return holders > 0;
}

void (*stream_write_hook)(Oid relid);

void
stream_note_write(Oid relid)
{
	if (stream_write_hook)
		stream_write_hook(relid);
}
