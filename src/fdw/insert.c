/*
 * insert.c
 *	  INSERT and COPY FROM on a stream's relation.
 *
 * Rows go to the main table, not through a segment, so a backfill needs no
 * worker and commits or aborts with its transaction.
 */
#include "postgres.h"

#include <math.h>

#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "fdw/columns.h"
#include "fdw/insert.h"
#include "glue/compat.h"
#include "glue/value.h"
#include "query/downsampled.h"
#include "store/catalog/metrics.h"
#include "store/maintenance/expiry.h"
#include "store/samples/batch.h"

typedef struct Insertion
{
	CmdType operation; /* first, as in every ri_FdwState of ours */
	Columns *columns;
	Batch *batch;
	MetricCatalog *metrics; /* read at the first value that no counter has */
	MemoryContext row_context;
	StringInfoData key;		   /* of the current row's series */
	TupleTableSlot *stored;	   /* the row as a scan would give it */
	TimestampTz earliest_time; /* that retention would keep */
	TimestampTz latest_time;   /* that time.max.ahead allows */
	int64 expired;			   /* samples before earliest_time */
	CrTime first_time;		   /* of all the samples */
	CrTime last_time;
} Insertion;

void
insert_begin(ModifyTableState *node, ResultRelInfo *target)
{
	Insertion *insertion = palloc0(sizeof(Insertion));

	insertion->operation = CMD_INSERT;
	insertion->columns = columns_open(RelationGetRelid(target->ri_RelationDesc),
									  RowExclusiveLock);
	insertion->row_context = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate insert", ALLOCSET_DEFAULT_SIZES);
	initStringInfo(&insertion->key);
	insertion->stored = ExecInitExtraTupleSlot(
		node->ps.state, insertion->columns->desc, &TTSOpsVirtual);
	insertion->latest_time = insertion->last_time = DT_NOBEGIN;
	insertion->first_time = DT_NOEND;
	insertion->earliest_time =
		expiry_now(insertion->columns->stream, true).cutoff;
	target->ri_FdwState = insertion;
}

static Datum
required_column(const Columns *columns, TupleTableSlot *row, ColumnRole role)
{
	int index = columns->index[role];

	if (row->tts_isnull[index])
		ereport(ERROR,
				(errcode(ERRCODE_NOT_NULL_VIOLATION),
				 errmsg("null value in column \"%s\" of stream \"%s\"",
						columns_name(columns, index), columns->stream->name),
				 errhint("A sample needs ts, metric and value.")));
	return row->tts_values[index];
}

static Slice
slice_of_text(Datum datum)
{
	text *string = DatumGetTextPP(datum);

	return (Slice){VARDATA_ANY(string), VARSIZE_ANY_EXHDR(string)};
}

/* Append an object's labels, and return their number.  A null is no label. */
static int
read_labels_column(Jsonb *object, Label *labels)
{
	JsonbIterator *iterator = JsonbIteratorInit(&object->root);
	JsonbIteratorToken token;
	JsonbValue item;
	Slice name = {0};
	int count = 0;

	while ((token = JsonbIteratorNext(&iterator, &item, true)) != WJB_DONE)
	{
		if (token == WJB_KEY)
			name = (Slice){item.val.string.val, item.val.string.len};
		else if (token == WJB_VALUE && item.type == jbvString)
			labels[count++] =
				(Label){name, {item.val.string.val, item.val.string.len}};
		else if (token == WJB_VALUE && item.type != jbvNull)
			ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
							errmsg("label \"%.*s\" is not a string", name.size,
								   name.data),
							errhint("Write its value in double quotes.")));
	}
	return count;
}

/* "object" is the same row's labels, or NULL. */
static Label
read_label_column(const char *name, Datum datum, Jsonb *object)
{
	Slice value = slice_of_text(datum);
	JsonbValue other;

	if (object != NULL && value.size > 0 &&
		getKeyJsonValueFromContainer(&object->root, name, strlen(name),
									 &other) &&
		other.type == jbvString && other.val.string.len > 0 &&
		(other.val.string.len != value.size ||
		 memcmp(other.val.string.val, value.data, value.size) != 0))
		ereport(
			ERROR,
			(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			 errmsg("label \"%s\" has two values", name),
			 errdetail("Its column says \"%.*s\", and labels says \"%.*s\".",
					   value.size, value.data, other.val.string.len,
					   other.val.string.val),
			 errhint("Give it in only one of them.")));
	return (Label){slice_of(name), value};
}

static void
refuse_sample(const Stream *stream, int code, const char *reason)
{
	ereport(ERROR, (errcode(code), errmsg("cannot add to stream \"%s\": %s",
										  stream->name, reason)));
}

/* A row's series has the labels of its label columns and of "labels". */
static void
read_key(Insertion *insertion, TupleTableSlot *row)
{
	const Columns *columns = insertion->columns;
	Slice metric = slice_of_text(required_column(columns, row, COLUMN_METRIC));
	int index = columns->index[COLUMN_LABELS];
	Jsonb *object =
		row->tts_isnull[index] ? NULL : DatumGetJsonbP(row->tts_values[index]);
	Label *labels;
	int count = 0;
	const char *problem;

	if (object != NULL && !JB_ROOT_IS_OBJECT(object))
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("labels must be a JSON object"),
						errhint("Write them like {\"host\": \"web1\"}.")));
	labels = palloc(sizeof(Label) * (columns->desc->natts +
									 (object ? JB_ROOT_COUNT(object) : 0)));
	if (object != NULL)
		count = read_labels_column(object, labels);
	for (int i = 0; i < columns->desc->natts; i++)
		if (columns->roles[i] == COLUMN_LABEL && !row->tts_isnull[i])
			labels[count++] = read_label_column(columns_name(columns, i),
												row->tts_values[i], object);
	problem = series_key_build(&insertion->key, metric, labels, count);
	if (problem != NULL)
		refuse_sample(columns->stream, ERRCODE_INVALID_PARAMETER_VALUE,
					  problem);
}

/* Read a value that only a gauge can have; false if it is not one. */
static bool
read_gauge_value(Datum datum, Oid type, CrValue *value)
{
	if (type == INT8OID)
		value->whole = (uint64) DatumGetInt64(datum);
	else if (type != FLOAT8OID || DatumGetFloat8(datum) == 0)
		return false;
	else /* no NaN may pass for a stale mark */
		value->real = isnan(DatumGetFloat8(datum)) ? get_float8_nan()
												   : DatumGetFloat8(datum);
	return value->whole > cr_counter_limit(value_type_of(type));
}

/* Whether the current row's metric is a gauge, or of unknown type. */
static bool
is_no_counter(Insertion *insertion)
{
	const Stream *stream = insertion->columns->stream;

	if (stream->gauges == NIL)
		return false;
	if (insertion->metrics == NULL)
	{
		MemoryContext caller =
			MemoryContextSwitchTo(GetMemoryChunkContext(insertion));

		insertion->metrics = metrics_open(stream);
		MemoryContextSwitchTo(caller);
	}
	return metrics_find(insertion->metrics, insertion->key.data).type !=
		   METRIC_COUNTER;
}

/* A numeric stream has no room for these, so even a gauge cannot have them. */
static void
check_numeric_gauge(Insertion *insertion, TimestampTz time, Datum datum)
{
	double value = value_read_gauge(time, datum, NUMERICOID);

	if ((value < 0 || isinf(value)) && is_no_counter(insertion))
		ereport(
			ERROR,
			(errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			 errmsg("stream \"%s\" holds only whole numbers from 0 to 2^64 - 1",
					insertion->columns->stream->name),
			 errdetail("The sample at %s has the value %g.", time_to_text(time),
					   value),
			 errhint("Other values need a stream of double precision.")));
}

/* Check a row and set the key.  Return false for a counter's NaN: no sample. */
static bool
read_row(Insertion *insertion, TupleTableSlot *row, CrSample *sample)
{
	const Columns *columns = insertion->columns;
	const Stream *stream = columns->stream;
	Datum value;
	CrKind kind;

	slot_getallattrs(row);
	sample->time =
		DatumGetTimestampTz(required_column(columns, row, COLUMN_TS));
	value = required_column(columns, row, COLUMN_VALUE);
	read_key(insertion, row);
	if (unlikely(read_gauge_value(value, stream->value_type, &sample->value)) &&
		!TIMESTAMP_NOT_FINITE(sample->time) && is_no_counter(insertion))
		return true;
	if (stream->value_type == NUMERICOID && stream->gauges != NIL)
		check_numeric_gauge(insertion, sample->time, value);
	if (!value_read(sample->time, value, stream->value_type, &kind,
					&sample->value))
		return false;
	if (kind != stream->kind)
		ereport(ERROR,
				(errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				 errmsg("stream \"%s\" holds only whole numbers below 2^64",
						stream->name),
				 errdetail("The sample at %s has the value %s.",
						   time_to_text(sample->time),
						   value_to_text(kind, sample->value)),
				 errhint("Other values need a stream of double precision.")));
	return true;
}

static void
check_time(Insertion *insertion, TimestampTz time)
{
	const Stream *stream = insertion->columns->stream;

	insertion->first_time = Min(insertion->first_time, time);
	insertion->last_time = Max(insertion->last_time, time);
	insertion->expired += time < insertion->earliest_time;
	if (likely(time <= insertion->latest_time))
		return;

	/* A COPY may go on for long, and its rows arrive as it does. */
	insertion->latest_time =
		settings_latest_time(&stream->settings, GetCurrentTimestamp());
	if (time > insertion->latest_time)
		refuse_sample(
			stream, ERRCODE_DATETIME_FIELD_OVERFLOW,
			psprintf("time %s is further ahead than time.max.ahead allows",
					 time_to_text(time)));
}

static Slice
current_key(const Insertion *insertion)
{
	return (Slice){insertion->key.data, insertion->key.len};
}

static void
write_sample(Insertion *insertion, EState *estate, CrSample sample)
{
	MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);
	const Stream *stream = insertion->columns->stream;
	const char *problem;

	if (insertion->batch == NULL)
	{
		insertion->batch = batch_create(stream);
		batch_begin(insertion->batch, BATCH_BACKFILL);
	}
	MemoryContextSwitchTo(caller);
	problem = batch_add(insertion->batch, current_key(insertion), sample);
	if (problem != NULL)
		refuse_sample(stream, ERRCODE_PROGRAM_LIMIT_EXCEEDED, problem);
}

static TupleTableSlot *
stored_row(Insertion *insertion, CrSample sample)
{
	const Columns *columns = insertion->columns;
	TupleTableSlot *slot = insertion->stored;
	Slice key = current_key(insertion);
	int ts = columns->index[COLUMN_TS];
	int value = columns->index[COLUMN_VALUE];

	columns_store_series(columns, series_of_key(series_key_id(key), key), slot);
	slot->tts_values[ts] = TimestampTzGetDatum(sample.time);
	slot->tts_values[value] =
		stored_value_to_datum(sample.value, columns->stream->value_type);
	slot->tts_isnull[ts] = slot->tts_isnull[value] = false;
	return slot;
}

TupleTableSlot *
insert_row(EState *estate, ResultRelInfo *target, TupleTableSlot *slot,
		   TupleTableSlot *row)
{
	Insertion *insertion = target->ri_FdwState;
	MemoryContext caller = MemoryContextSwitchTo(insertion->row_context);
	CrSample sample;

	MemoryContextReset(insertion->row_context);
	if (read_row(insertion, slot, &sample))
	{
		check_time(insertion, sample.time);
		write_sample(insertion, estate, sample);
		if (target->ri_projectReturning != NULL ||
			target->ri_WithCheckOptions != NIL || target->ri_TrigDesc != NULL)
			slot = stored_row(insertion, sample);
	}
	else
		slot = NULL;
	MemoryContextSwitchTo(caller);
	return slot;
}

void
insert_finish(EState *estate, ResultRelInfo *target)
{
	Insertion *insertion = target->ri_FdwState;

	if (insertion->batch != NULL)
		batch_end(insertion->batch);
	notify_of_late_samples(insertion->columns->stream, insertion->first_time,
						   insertion->last_time);
	if (insertion->expired > 0)
		ereport(
			WARNING,
			(errcode(ERRCODE_WARNING),
			 errmsg_plural(
				 "%lld sample is older than the retention of stream \"%s\"",
				 "%lld samples are older than the retention of stream \"%s\"",
				 insertion->expired, (long long) insertion->expired,
				 insertion->columns->stream->name),
			 errdetail("Such samples will soon be dropped."),
			 errhint(
				 "To keep them, raise the setting \"retention\" and insert them again.")));
}
