/*
 * metrics.c
 *	  The catalog of metrics: the type, unit and help of each.
 *
 * Writers never wait for each other, so a family may have several rows.  The
 * latest one holds, and the next change removes the others.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "glue/compat.h"
#include "store/catalog/metrics.h"
#include "store/table/shared_rows.h"

/*
 * Two versions of an exporter may each declare their own help on every page.
 * So after a few changes, a family is written only this often.
 */
#define FREE_WRITES 8
#define WRITE_INTERVAL (10 * USECS_PER_MINUTE)

enum
{
	COLUMN_STREAM,
	COLUMN_FAMILY,
	COLUMN_DECLARED_AT,
	COLUMN_TYPE,
	COLUMN_UNIT,
	COLUMN_HELP,
	COLUMN_COUNT
};

/* Release 1.0.0 lacks the table.  Text is UTF-8, as in the dictionary. */
static const TableDef declarations = {
	"declarations",
	{INT4OID, BYTEAOID, TIMESTAMPTZOID, TEXTOID, BYTEAOID, BYTEAOID}};

struct MetricCatalog
{
	MetricRules rules;
	Families *families;
};

struct MetricWriter
{
	int32 stream_id;
	MemoryContext memory;
	Families *families; /* NULL until they are read */
	int stored;			/* how many the table has */
	List *unwritten;	/* of Family */
	TimestampTz due;	/* when to try those again */
};

const char *
metric_type_name(MetricType type)
{
	static const char *const names[] = {[METRIC_UNKNOWN] = "unknown",
										[METRIC_COUNTER] = "counter",
										[METRIC_GAUGE] = "gauge"};

	return names[type];
}

static Slice
slice_of_column(const TableScan *scan, int column)
{
	const bytea *bytes = DatumGetByteaPP(scan->values[column]);

	return (Slice){VARDATA_ANY(bytes), (int) VARSIZE_ANY_EXHDR(bytes)};
}

static Datum
slice_to_datum(Slice text)
{
	return PointerGetDatum(
		cstring_to_text_with_len(text.size > 0 ? text.data : "", text.size));
}

/* Scan one family's rows or, given none, all the stream's; the oldest first. */
static TableScan *
begin_scan(int32 stream_id, const Slice *family, LOCKMODE mode)
{
	Table *table = storage_open(&declarations, STORAGE_SHARED, mode);
	TableKey keys[] = {
		{COLUMN_STREAM, BTEqualStrategyNumber, Int32GetDatum(stream_id)},
		{COLUMN_FAMILY, BTEqualStrategyNumber,
		 family ? slice_to_datum(*family) : 0}};

	return storage_scan(table, "key",
						GetCatalogSnapshot(RelationGetRelid(table->relation)),
						keys, family ? 2 : 1);
}

static void
load(Families *families, int32 stream_id, const Slice *name)
{
	TableScan *scan;
	List *changes;
	ListCell *cell;

	if (!storage_exists(&declarations, STORAGE_SHARED))
		return;
	scan = begin_scan(stream_id, name, AccessShareLock);
	while (storage_next(scan))
	{
		Family *family =
			families_enter(families, slice_of_column(scan, COLUMN_FAMILY));
		FamilyType type;

		if (family_type_read(slice_of_column(scan, COLUMN_TYPE), &type))
			families_declare(families, family, type);
		families_describe(families, family, slice_of_column(scan, COLUMN_UNIT),
						  slice_of_column(scan, COLUMN_HELP));
	}
	storage_finish(scan);
	changes = families_take_changes(families);
	foreach (cell, changes)
		((Family *) lfirst(cell))->changed = false;
	list_free(changes);
	families_begin_message(families);
}

static const MetricRule *
find_by_name(const MetricRules *rules, Slice name)
{
	for (int i = 0; i < rules->name_count; i++)
		if (slice_is(rules->names[i].name, name))
			return &rules->names[i];
	return NULL;
}

static MetricType
type_of_unnamed(const MetricRules *rules, Families *families, Slice metric)
{
	MetricType type = families_classify(families, metric, DECLARED_EVER);

	(void) metric_rules_keep(rules, metric, &type);
	return type;
}

MetricType
metric_type(const Stream *stream, const char *metric)
{
	MemoryContext memory = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate metric", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	MetricRules rules = metric_rules_make(stream);
	Slice name = slice_of(text_to_utf8(metric));
	const MetricRule *named = find_by_name(&rules, name);
	MetricType type;

	if (named != NULL)
		type = named->type;
	else
	{
		Families *families = families_create();
		Slice stem = metric_stem(name);

		load(families, stream->id, &name);
		load(families, stream->id, &stem);
		type = type_of_unnamed(&rules, families, name);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(memory);
	return type;
}

MetricCatalog *
metrics_open(const Stream *stream)
{
	MetricCatalog *catalog = palloc(sizeof(MetricCatalog));

	catalog->rules = metric_rules_make(stream);
	catalog->families = families_create();
	load(catalog->families, stream->id, NULL);
	return catalog;
}

static const char *
text_to_server(Slice text)
{
	if (text.size == 0)
		return NULL;
	return pg_any_to_server(pnstrdup(text.data, text.size), text.size, PG_UTF8);
}

MetricInfo
metrics_find(MetricCatalog *catalog, const char *metric)
{
	Slice name = slice_of(text_to_utf8(metric));
	const MetricRule *named = find_by_name(&catalog->rules, name);
	const Family *family =
		families_find(catalog->families, named ? named->path : name);

	return (MetricInfo){
		named ? named->type
			  : type_of_unnamed(&catalog->rules, catalog->families, name),
		family ? text_to_server(family->unit) : NULL,
		family ? text_to_server(family->help) : NULL};
}

MetricWriter *
metric_writer_create(int32 stream_id)
{
	MetricWriter *writer = palloc0(sizeof(MetricWriter));

	writer->stream_id = stream_id;
	writer->memory = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate families", ALLOCSET_DEFAULT_SIZES);
	return writer;
}

Families *
metric_writer_begin(MetricWriter *writer)
{
	if (unlikely(writer->families == NULL ||
				 families_count(writer->families) >
					 writer->stored + METRICS_MAX_FAMILIES))
	{
		MemoryContext caller = MemoryContextSwitchTo(writer->memory);

		MemoryContextReset(writer->memory);
		writer->families = families_create();
		writer->unwritten = NIL;
		load(writer->families, writer->stream_id, NULL);
		writer->stored = families_count(writer->families);
		MemoryContextSwitchTo(caller);
	}
	families_begin_message(writer->families);
	return writer->families;
}

/* Where this writer knows less than an old row, the new one keeps that part. */
static void
write_family(MetricWriter *writer, const Family *family, TimestampTz now)
{
	TableScan *scan =
		begin_scan(writer->stream_id, &family->name, RowExclusiveLock);
	FamilyType type = family->type;
	Datum row[COLUMN_COUNT] = {[COLUMN_STREAM] =
								   Int32GetDatum(writer->stream_id),
							   [COLUMN_FAMILY] = slice_to_datum(family->name),
							   [COLUMN_DECLARED_AT] = TimestampTzGetDatum(now),
							   [COLUMN_UNIT] = slice_to_datum(family->unit),
							   [COLUMN_HELP] = slice_to_datum(family->help)};
	bool known = false;

	while (storage_next(scan))
	{
		known = true;
		if (family->type == FAMILY_UNKNOWN)
			(void) family_type_read(slice_of_column(scan, COLUMN_TYPE), &type);
		if (family->unit.size == 0)
			row[COLUMN_UNIT] =
				slice_to_datum(slice_of_column(scan, COLUMN_UNIT));
		if (family->help.size == 0)
			row[COLUMN_HELP] =
				slice_to_datum(slice_of_column(scan, COLUMN_HELP));
		(void) storage_try_delete(scan->table, &scan->tid, false);
	}
	if (known || writer->stored < METRICS_MAX_FAMILIES)
	{
		writer->stored += !known;
		row[COLUMN_TYPE] = CStringGetTextDatum(family_type_name(type));
		storage_insert(scan->table, row, NULL);
	}
	storage_finish(scan);
}

static void
write_changes(MetricWriter *writer)
{
	MemoryContext memory = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate declaration", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	TimestampTz now = GetCurrentTimestamp();
	int left = 0;
	ListCell *cell;

	foreach (cell, writer->unwritten)
	{
		Family *family = lfirst(cell);

		if (family->writes >= FREE_WRITES &&
			now < family->written_at + WRITE_INTERVAL)
		{
			list_nth_cell(writer->unwritten, left++)->ptr_value = family;
			continue;
		}
		family->changed = false;
		family->writes++;
		family->written_at = now;
		if (family->name.size <= SERIES_MAX_METRIC_BYTES)
			write_family(writer, family, now);
		MemoryContextReset(memory);
	}
	writer->unwritten = list_truncate(writer->unwritten, left);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(memory);
}

void
metric_writer_end(MetricWriter *writer)
{
	List *changes = families_take_changes(writer->families);
	MemoryContext caller;

	if (likely(changes == NIL) &&
		(writer->unwritten == NIL || GetCurrentTimestamp() < writer->due))
		return;
	caller = MemoryContextSwitchTo(writer->memory);
	writer->unwritten = list_concat(writer->unwritten, changes);
	list_free(changes);
	MemoryContextSwitchTo(caller);

	/* Without the table, changes wait for ALTER EXTENSION ... UPDATE. */
	if (storage_exists(&declarations, STORAGE_SHARED))
	{
		write_changes(writer);
		writer->due = GetCurrentTimestamp() + USECS_PER_MINUTE;
	}
}

void
metrics_delete(int32 stream_id)
{
	if (storage_exists(&declarations, STORAGE_SHARED))
		shared_delete(&declarations, "key", stream_id);
}
