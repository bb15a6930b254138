/*
 * inbox.c
 *	  The messages that were published to a stream and are not yet consumed.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/xact.h"
#include "fmgr.h"
#include "storage/lmgr.h"
#include "storage/procarray.h"
#include "utils/builtins.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "glue/compat.h"
#include "store/catalog/inbox.h"
#include "store/table/table.h"
#include "store/table/table_ddl.h"
#include "store/table/table_vacuum.h"

enum
{
	INBOX_TRANSACTION,
	INBOX_NUMBER,
	INBOX_PUBLISHED_AT,
	INBOX_MESSAGE,
	INBOX_LABELS,
	INBOX_COLUMNS
};

/* Messages do not stay long enough for compression to pay. */
static const TableDef inbox = {
	"inbox",
	{INT8OID, INT8OID, TIMESTAMPTZOID, BYTEAOID, BYTEAOID},
	"CREATE TABLE %1$s (transaction int8 NOT NULL, number int8 NOT NULL,"
	" published_at timestamptz NOT NULL, message bytea NOT NULL);"
	"ALTER TABLE %1$s ALTER message SET STORAGE EXTERNAL;"
	"CREATE INDEX %1$s_key ON %1$s (transaction, number)",
	.added_columns = 1};

struct InboxScan
{
	Table *table;
	TableScan *rows;
	InboxRange range;
	bool in_first; /* still within the range's first transaction */
	bytea *copy;   /* of the current message, if it was toasted */
	bytea *labels; /* a copy of its labels, if it has any */
};

void
inbox_create_storage(int32 stream_id)
{
	storage_create(&inbox, stream_id);
}

bool
inbox_add_labels_column(int32 stream_id)
{
	return storage_try_add_column(&inbox, stream_id, "labels bytea");
}

void
inbox_add(int32 stream_id, const bytea *message, Slice labels)
{
	static int64 published = 0;
	Table *table = storage_open(&inbox, stream_id, RowExclusiveLock);
	bool nulls[INBOX_COLUMNS] = {[INBOX_LABELS] = labels.size == 0};
	Datum values[INBOX_COLUMNS] = {
		Int64GetDatum(U64FromFullTransactionId(GetTopFullTransactionId())),
		Int64GetDatum(++published), TimestampTzGetDatum(GetCurrentTimestamp()),
		PointerGetDatum(message)};

	if (labels.size > 0)
		values[INBOX_LABELS] =
			PointerGetDatum(cstring_to_text_with_len(labels.data, labels.size));
	storage_insert(table, values, nulls);
	storage_close(table);
}

/*
 * Scan keys cannot compare rows, so a range takes two scans: the rest of its
 * first transaction, and the transactions after that.
 */
InboxScan *
inbox_scan(int32 stream_id, InboxRange range, LOCKMODE mode)
{
	InboxScan *scan = palloc0(sizeof(InboxScan));
	Datum first = Int64GetDatum(range.first.transaction);
	TableKey keys[] = {{INBOX_TRANSACTION, BTGreaterEqualStrategyNumber, first},
					   {INBOX_TRANSACTION, BTLessEqualStrategyNumber, first},
					   {INBOX_NUMBER, BTGreaterEqualStrategyNumber,
						Int64GetDatum(range.first.number)}};

	scan->table = storage_open(&inbox, stream_id, mode);
	scan->rows = storage_scan(scan->table, "key", NULL, keys, lengthof(keys));
	scan->range = range;
	scan->in_first = true;
	return scan;
}

static InboxKey
current_key(const TableScan *rows)
{
	return (InboxKey){DatumGetInt64(rows->values[INBOX_TRANSACTION]),
					  DatumGetInt64(rows->values[INBOX_NUMBER])};
}

static void
free_copy(InboxScan *scan)
{
	if (scan->copy)
		pfree(scan->copy);
	if (scan->labels)
		pfree(scan->labels);
	scan->copy = scan->labels = NULL;
}

bool
inbox_next(InboxScan *scan, InboxKey *key)
{
	bool found;

	free_copy(scan);
	found = storage_next(scan->rows);
	if (!found && scan->in_first)
	{
		Datum rest[] = {Int64GetDatum(scan->range.first.transaction + 1),
						Int64GetDatum(scan->range.last_transaction),
						Int64GetDatum(0)};

		scan->in_first = false;
		storage_rescan(scan->rows, rest, ForwardScanDirection);
		found = storage_next(scan->rows);
	}
	if (found)
		*key = current_key(scan->rows);
	return found;
}

const bytea *
inbox_take(InboxScan *scan, int32 limit, TimestampTz *published_at,
		   Slice *labels)
{
	Datum stored = scan->rows->values[INBOX_MESSAGE];
	bytea *message = toast_raw_datum_size(stored) - VARHDRSZ > (Size) limit
						 ? DatumGetByteaPSlice(stored, 0, limit)
						 : DatumGetByteaPP(stored);

	if (PointerGetDatum(message) != stored)
		scan->copy = message;
	*labels = (Slice){0};
	if (!scan->rows->nulls[INBOX_LABELS])
	{
		scan->labels = DatumGetByteaPCopy(scan->rows->values[INBOX_LABELS]);
		*labels = (Slice){VARDATA(scan->labels),
						  (int) VARSIZE(scan->labels) - VARHDRSZ};
	}
	*published_at = DatumGetTimestampTz(scan->rows->values[INBOX_PUBLISHED_AT]);
	storage_delete(scan->table, &scan->rows->tid);
	return message;
}

void
inbox_end_scan(InboxScan *scan)
{
	free_copy(scan);
	storage_end_scan(scan->rows);
	storage_close(scan->table);
	pfree(scan);
}

bool
inbox_last(int32 stream_id, InboxKey *key)
{
	Table *table = storage_open(&inbox, stream_id, AccessShareLock);
	TableScan *rows = storage_scan(table, "key", NULL, NULL, 0);
	bool found;

	storage_rescan(rows, NULL, BackwardScanDirection);
	found = storage_next(rows);
	if (found)
		*key = current_key(rows);
	storage_finish(rows);
	return found;
}

int64
inbox_count(int32 stream_id, Snapshot snapshot)
{
	Table *table = storage_open(&inbox, stream_id, AccessShareLock);
	TableScan *rows = storage_scan(table, "key", snapshot, NULL, 0);
	Oid relid = RelationGetRelid(table->relation);
	int64 count = 0;

	while (storage_next(rows))
		count++;
	storage_finish(rows);

	/* A query of the streams may go on to wait for their migration. */
	UnlockRelationOid(relid, AccessShareLock);
	return count;
}

int64
inbox_size(int32 stream_id)
{
	Table *table = storage_open(&inbox, stream_id, AccessShareLock);
	int64 size = DatumGetInt64(DirectFunctionCall1(
		pg_table_size, ObjectIdGetDatum(RelationGetRelid(table->relation))));

	storage_close(table);
	return size;
}

bool
inbox_can_vacuum(int32 stream_id, TransactionId xid)
{
	Table *table = storage_open(&inbox, stream_id, AccessShareLock);
	TransactionId oldest = GetOldestNonRemovableTransactionId(table->relation);

	storage_close(table);
	return TransactionIdPrecedesOrEquals(xid, oldest);
}

void
inbox_vacuum(int32 stream_id, bool shrink)
{
	storage_vacuum(&inbox, stream_id, shrink);
}
