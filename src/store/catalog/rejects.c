/*
 * rejects.c
 *	  The latest lines and documents that a stream could not read.
 */
#include "postgres.h"

#include "lib/ilist.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "glue/compat.h"
#include "store/catalog/rejects.h"
#include "store/table/table.h"
#include "store/table/table_ddl.h"
#include "store/table/table_vacuum.h"

#define REJECTS_KEPT 10000
#define LEAST_WEIGHT (64 * 1024 * 1024 / REJECTS_KEPT)
#define BUDGET ((int64) LEAST_WEIGHT * REJECTS_KEPT)

enum
{
	REJECT_WEIGHT,
	REJECT_MESSAGE_TIME,
	REJECT_REJECTED_AT,
	REJECT_CONSUMER,
	REJECT_PARTITION,
	REJECT_RETRYABLE,
	REJECT_POSITION,
	REJECT_REASON,
	REJECT_MESSAGE,
	REJECT_LABELS,
	REJECT_COLUMNS
};

static const TableDef rejects = {
	"rejects",
	{INT8OID, TIMESTAMPTZOID, TIMESTAMPTZOID, INT4OID, INT4OID, BOOLOID,
	 TEXTOID, TEXTOID, BYTEAOID, BYTEAOID},
	"CREATE TABLE %1$s (weight int8 NOT NULL,"
	" message_time timestamptz NOT NULL, rejected_at timestamptz NOT NULL,"
	" consumer int4 NOT NULL, partition int4 NOT NULL,"
	" retryable bool NOT NULL, position text NOT NULL, reason text NOT NULL,"
	" message bytea NOT NULL);"
	"CREATE INDEX %1$s_key ON %1$s (consumer, weight)",
	.added_columns = 1};

/* A reject that is not yet written, followed by its bytes and texts. */
typedef struct Pending
{
	dlist_node node;
	int64 weight;
	Reject reject;
	char bytes[FLEXIBLE_ARRAY_MEMBER];
} Pending;

/*
 * One message can hold millions of bad lines.  So rejects wait in memory, and
 * only those that are within the budget at the end are written.
 */
struct RejectWriter
{
	int32 stream_id;
	Progress *progress;
	int64 first_weight;
	MemoryContext memory;
	dlist_head pending; /* oldest first */
};

void
rejects_create_storage(int32 stream_id)
{
	storage_create(&rejects, stream_id);
}

bool
rejects_have_labels_column(int32 stream_id)
{
	return storage_is_complete(&rejects, stream_id);
}

bool
rejects_add_labels_column(int32 stream_id)
{
	return storage_try_add_column(&rejects, stream_id, "labels bytea");
}

RejectWriter *
rejects_begin(int32 stream_id, Progress *progress)
{
	RejectWriter *writer = palloc(sizeof(RejectWriter));

	writer->stream_id = stream_id;
	writer->progress = progress;
	writer->first_weight = progress->reject_weight;
	writer->memory = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate rejects", ALLOCSET_DEFAULT_SIZES);
	dlist_init(&writer->pending);
	return writer;
}

/* Copy some bytes to *next, and move that past them. */
static const char *
keep(char **next, const char *bytes, size_t size)
{
	if (size > 0)
		memcpy(*next, bytes, size);
	*next += size;
	return *next - size;
}

void
rejects_add(RejectWriter *writer, const Reject *reject)
{
	size_t position_size = strlen(reject->position) + 1;
	size_t reason_size = strlen(reject->reason) + 1;
	Pending *pending = MemoryContextAlloc(
		writer->memory, sizeof(Pending) + reject->size + reject->labels.size +
							position_size + reason_size);
	char *next = pending->bytes;
	Pending *oldest;

	writer->progress->reject_weight +=
		Max(reject->size + reject->labels.size, LEAST_WEIGHT);
	pending->weight = writer->progress->reject_weight;
	pending->reject = *reject;
	pending->reject.data = keep(&next, reject->data, reject->size);
	pending->reject.labels.data =
		keep(&next, reject->labels.data, reject->labels.size);
	pending->reject.position = keep(&next, reject->position, position_size);
	pending->reject.reason = keep(&next, reject->reason, reason_size);
	dlist_push_tail(&writer->pending, &pending->node);

	while ((oldest = dlist_head_element(Pending, node, &writer->pending))
			   ->weight <= pending->weight - BUDGET)
	{
		dlist_delete(&oldest->node);
		pfree(oldest);
	}
}

static void
write_reject(Table *table, int consumer, const Pending *pending)
{
	const Reject *reject = &pending->reject;
	text *position = cstring_to_text(reject->position);
	text *reason = cstring_to_text(reject->reason);
	bytea *message = cstring_to_text_with_len(reject->data, (int) reject->size);
	bytea *labels =
		cstring_to_text_with_len(reject->labels.data, reject->labels.size);
	bool nulls[REJECT_COLUMNS] = {[REJECT_LABELS] = reject->labels.size == 0};
	Datum values[REJECT_COLUMNS] = {
		[REJECT_WEIGHT] = Int64GetDatum(pending->weight),
		[REJECT_MESSAGE_TIME] = TimestampTzGetDatum(reject->message_time),
		[REJECT_REJECTED_AT] = TimestampTzGetDatum(reject->rejected_at),
		[REJECT_CONSUMER] = Int32GetDatum(consumer),
		[REJECT_PARTITION] = Int32GetDatum(reject->partition),
		[REJECT_RETRYABLE] = BoolGetDatum(reject->retryable),
		[REJECT_POSITION] = PointerGetDatum(position),
		[REJECT_REASON] = PointerGetDatum(reason),
		[REJECT_MESSAGE] = PointerGetDatum(message),
		[REJECT_LABELS] = PointerGetDatum(labels)};

	storage_insert(table, values, nulls);
	pfree(labels);
	pfree(position);
	pfree(reason);
	pfree(message);
}

/* Delete the rejects that have come to be over the budget. */
static void
make_room(Table *table, const RejectWriter *writer)
{
	const Progress *progress = writer->progress;
	TableKey keys[] = {{REJECT_CONSUMER, BTEqualStrategyNumber,
						Int32GetDatum(progress->consumer)},
					   {REJECT_WEIGHT, BTGreaterStrategyNumber,
						Int64GetDatum(writer->first_weight - BUDGET)},
					   {REJECT_WEIGHT, BTLessEqualStrategyNumber,
						Int64GetDatum(progress->reject_weight - BUDGET)}};
	TableScan *scan = storage_scan(table, "key", NULL, keys, lengthof(keys));

	while (storage_next(scan))
		storage_delete(table, &scan->tid);
	storage_end_scan(scan);
}

void
rejects_end(RejectWriter *writer)
{
	Table *table = storage_open(&rejects, writer->stream_id, RowExclusiveLock);
	dlist_iter each;

	if (writer->progress->reject_weight > BUDGET)
		make_room(table, writer);
	dlist_foreach (each, &writer->pending)
	{
		CHECK_FOR_INTERRUPTS();
		write_reject(table, writer->progress->consumer,
					 dlist_container(Pending, node, each.cur));
	}
	storage_close(table);
	MemoryContextDelete(writer->memory);
	pfree(writer);
}

/* Visit the current row, and free what that took. */
static void
visit_row(const TableScan *scan, RejectVisitor visit, void *arg)
{
	const Datum *values = scan->values;
	bytea *message = DatumGetByteaPCopy(values[REJECT_MESSAGE]);
	char *position = TextDatumGetCString(values[REJECT_POSITION]);
	char *reason = TextDatumGetCString(values[REJECT_REASON]);
	bytea *labels = scan->nulls[REJECT_LABELS]
						? cstring_to_text("")
						: DatumGetByteaPCopy(values[REJECT_LABELS]);
	Reject reject = {
		.partition = DatumGetInt32(values[REJECT_PARTITION]),
		.position = position,
		.data = VARDATA(message),
		.size = VARSIZE(message) - VARHDRSZ,
		.labels = {VARDATA(labels), (int) VARSIZE(labels) - VARHDRSZ},
		.retryable = DatumGetBool(values[REJECT_RETRYABLE]),
		.message_time = DatumGetTimestampTz(values[REJECT_MESSAGE_TIME]),
		.reason = reason,
		.rejected_at = DatumGetTimestampTz(values[REJECT_REJECTED_AT])};

	visit(&reject, arg);
	pfree(labels);
	pfree(message);
	pfree(position);
	pfree(reason);
}

void
rejects_visit(int32 stream_id, Snapshot snapshot, RejectVisitor visit,
			  void *arg)
{
	Table *table = storage_open(&rejects, stream_id, AccessShareLock);
	TableScan *scan = storage_scan(table, "key", snapshot, NULL, 0);

	while (storage_next(scan))
		visit_row(scan, visit, arg);
	storage_finish(scan);
}

void
rejects_take(int32 stream_id, int consumer, RejectVisitor visit, void *arg)
{
	Table *table = storage_open(&rejects, stream_id, RowExclusiveLock);
	TableKey key = {REJECT_CONSUMER, BTEqualStrategyNumber,
					Int32GetDatum(consumer)};
	TableScan *scan = storage_scan(table, "key", NULL, &key, 1);

	while (storage_next(scan))
	{
		if (!DatumGetBool(scan->values[REJECT_RETRYABLE]))
			continue;
		visit_row(scan, visit, arg);
		storage_delete(table, &scan->tid);
	}
	storage_finish(scan);
}

void
rejects_vacuum(int32 stream_id, bool shrink)
{
	storage_vacuum(&rejects, stream_id, shrink);
}
