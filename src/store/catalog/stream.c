/*
 * stream.c
 *	  The catalog of streams.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "commands/sequence.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "glue/compat.h"
#include "glue/text.h"
#include "store/catalog/release.h"
#include "store/catalog/storage_version.h"
#include "store/catalog/stream.h"
#include "store/table/table.h"

enum
{
	COLUMN_ID,
	COLUMN_RELATION,
	COLUMN_REVISION,
	COLUMN_SOURCE,
	COLUMN_FORMAT,
	COLUMN_TIME_FIELD,
	COLUMN_LABELS,
	COLUMN_COUNTERS,
	COLUMN_VALUE_TYPE,
	COLUMN_SETTINGS,
	COLUMN_GAUGES,
	COLUMN_COUNT
};

static const TableDef catalog = {
	.name = "stream",
	.types = {INT4OID, REGCLASSOID, INT8OID, TEXTOID, TEXTOID, TEXTOID,
			  TEXTARRAYOID, TEXTARRAYOID, REGTYPEOID, JSONBOID, TEXTARRAYOID},
	.added_columns = 1,
};

Mapping *
mapping_from_text(const char *text)
{
	Mapping *mapping = palloc(sizeof(Mapping));
	size_t name_size = strcspn(text, "=");
	const char *path = text[name_size] == '=' ? text + name_size + 1 : text;

	mapping->name = text_trimmed(text, name_size);
	mapping->path = text_trimmed(path, strlen(path));
	mapping->pattern = path == text && strchr(text, '*') != NULL;
	return mapping;
}

bool
mappings_have_pattern(List *mappings)
{
	ListCell *cell;

	foreach (cell, mappings)
		if (((Mapping *) lfirst(cell))->pattern)
			return true;
	return false;
}

static List *
mappings_from_datum(Datum array)
{
	List *mappings = NIL;
	Datum *texts;
	int count;

	deconstruct_array(DatumGetArrayTypeP(array), TEXTOID, -1, false,
					  TYPALIGN_INT, &texts, NULL, &count);
	for (int i = 0; i < count; i++)
		mappings =
			lappend(mappings, mapping_from_text(TextDatumGetCString(texts[i])));
	return mappings;
}

static Datum
mappings_to_datum(List *mappings, bool shorten)
{
	int count = list_length(mappings);
	Datum *texts = palloc(sizeof(Datum) * count);

	for (int i = 0; i < count; i++)
	{
		const Mapping *mapping = list_nth(mappings, i);
		bool is_short = mapping->pattern ||
						(shorten && strcmp(mapping->name, mapping->path) == 0 &&
						 strchr(mapping->name, '*') == NULL);

		texts[i] = CStringGetTextDatum(
			is_short ? mapping->name
					 : psprintf("%s=%s", mapping->name, mapping->path));
	}
	return PointerGetDatum(
		construct_array(texts, count, TEXTOID, -1, false, TYPALIGN_INT));
}

Datum
mappings_show(List *mappings)
{
	return mappings_to_datum(mappings, true);
}

/*
 * Scan for one relation's entry or, given none, for all.  Like the system
 * catalogs, this one is read as it is now, also in a parallel query.
 */
static TableScan *
begin_scan(Oid relid, LOCKMODE mode)
{
	Table *table = storage_open(&catalog, STORAGE_SHARED, mode);
	Snapshot now = GetCatalogSnapshot(RelationGetRelid(table->relation));
	TableKey key = {COLUMN_RELATION, BTEqualStrategyNumber,
					ObjectIdGetDatum(relid)};

	if (!OidIsValid(relid))
		return storage_scan(table, NULL, now, NULL, 0);
	return storage_scan(table, "relation_key", now, &key, 1);
}

/*
 * A reader's lock on the catalog goes at once.  Kept while its holder waits
 * for a stream's relation, it would deadlock with DROP EXTENSION.
 */
static void
end_scan(TableScan *scan, LOCKMODE mode)
{
	Oid heap = RelationGetRelid(scan->table->relation);

	storage_finish(scan);
	if (mode == AccessShareLock)
		UnlockRelationOid(heap, AccessShareLock);
}

/* Fill in what follows from the relation. */
static void
complete(Stream *stream)
{
	HeapTuple row = SearchSysCache1(RELOID, ObjectIdGetDatum(stream->relid));
	Form_pg_class class;

	if (!HeapTupleIsValid(row))
		elog(ERROR, "cache lookup failed for relation %u", stream->relid);
	class = (Form_pg_class) GETSTRUCT(row);
	stream->owner = class->relowner;
	stream->name = pstrdup(NameStr(class->relname));
	ReleaseSysCache(row);
}

static Stream *
stream_from_row(const Datum *values, const bool *nulls)
{
	Stream *stream = palloc0(sizeof(Stream));

	stream->id = DatumGetInt32(values[COLUMN_ID]);
	stream->relid = DatumGetObjectId(values[COLUMN_RELATION]);
	stream->revision = DatumGetInt64(values[COLUMN_REVISION]);
	complete(stream);

	/* This comes first, as a later release's settings may be unknown too. */
	stream->storage_version = storage_version_read(stream->id, stream->name);
	stream->source = TextDatumGetCString(values[COLUMN_SOURCE]);
	stream->format = TextDatumGetCString(values[COLUMN_FORMAT]);
	stream->time_field = TextDatumGetCString(values[COLUMN_TIME_FIELD]);
	stream->labels = mappings_from_datum(values[COLUMN_LABELS]);
	stream->counters = mappings_from_datum(values[COLUMN_COUNTERS]);
	if (!nulls[COLUMN_GAUGES])
		stream->gauges = mappings_from_datum(values[COLUMN_GAUGES]);
	stream->value_type = DatumGetObjectId(values[COLUMN_VALUE_TYPE]);
	stream->kind = stream_kind(stream->value_type);
	settings_read(&stream->settings, stream->format,
				  DatumGetJsonbPCopy(values[COLUMN_SETTINGS]));
	return stream;
}

static void
stream_to_row(const Stream *stream, Datum *values, bool *nulls)
{
	memset(nulls, false, COLUMN_COUNT * sizeof(bool));
	values[COLUMN_ID] = Int32GetDatum(stream->id);
	values[COLUMN_RELATION] = ObjectIdGetDatum(stream->relid);
	values[COLUMN_REVISION] = Int64GetDatum(stream->revision);
	values[COLUMN_SOURCE] = CStringGetTextDatum(stream->source);
	values[COLUMN_FORMAT] = CStringGetTextDatum(stream->format);
	values[COLUMN_TIME_FIELD] = CStringGetTextDatum(stream->time_field);
	values[COLUMN_LABELS] = mappings_to_datum(stream->labels, false);
	values[COLUMN_COUNTERS] = mappings_to_datum(stream->counters, false);
	values[COLUMN_GAUGES] = mappings_to_datum(stream->gauges, false);
	nulls[COLUMN_GAUGES] = stream->gauges == NIL;
	values[COLUMN_VALUE_TYPE] = ObjectIdGetDatum(stream->value_type);
	values[COLUMN_SETTINGS] = JsonbPGetDatum(stream->settings.given);
}

static void
report_no_stream(Oid relid)
{
	const char *name = get_rel_name(relid);

	if (name == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("stream with OID %u does not exist", relid));
	ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
			errmsg("\"%s\" is not a stream", name),
			errhint("Streams are made by counter_rate.create_stream."));
}

static bool
is_foreign_table(Oid relid)
{
	return get_rel_relkind(relid) == RELKIND_FOREIGN_TABLE;
}

Stream *
stream_open(Oid relid, LOCKMODE mode, bool missing_ok)
{
	Stream *stream = NULL;

	if (mode != NoLock && is_foreign_table(relid))
		LockRelationOid(relid, mode);

	/* It may have been dropped while we waited. */
	if (is_foreign_table(relid))
	{
		TableScan *scan = begin_scan(relid, AccessShareLock);

		if (storage_next(scan))
			stream = stream_from_row(scan->values, scan->nulls);
		end_scan(scan, AccessShareLock);
	}
	if (stream == NULL && !missing_ok)
		report_no_stream(relid);
	return stream;
}

Oid
stream_relid(int32 id)
{
	Table *table = storage_open(&catalog, STORAGE_SHARED, AccessShareLock);
	TableKey key = {COLUMN_ID, BTEqualStrategyNumber, Int32GetDatum(id)};
	TableScan *scan = storage_scan(table, "pkey", NULL, &key, 1);
	Oid relid = storage_next(scan)
					? DatumGetObjectId(scan->values[COLUMN_RELATION])
					: InvalidOid;

	end_scan(scan, AccessShareLock);
	return relid;
}

void
stream_check_owner(Oid relid)
{
	if (!is_foreign_table(relid))
		report_no_stream(relid);
	if (!compat_owns_relation(relid, GetUserId()))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must be owner of stream %s", get_rel_name(relid)));
}

Stream *
stream_open_owned(Oid relid, LOCKMODE mode)
{
	Stream *stream;

	stream_check_owner(relid);
	stream = stream_open(relid, mode, false);

	/* It may have changed hands while we waited. */
	stream_check_owner(relid);
	return stream;
}

List *
stream_list(void)
{
	TableScan *scan = begin_scan(InvalidOid, AccessShareLock);
	List *relids = NIL;

	while (storage_next(scan))
		relids = lappend_oid(relids,
							 DatumGetObjectId(scan->values[COLUMN_RELATION]));
	end_scan(scan, AccessShareLock);
	list_sort(relids, list_oid_cmp);
	return relids;
}

int32
stream_id(Oid relid)
{
	TableScan *scan;
	int32 id = 0;

	if (!OidIsValid(relid))
		return 0;
	scan = begin_scan(relid, AccessShareLock);
	if (storage_next(scan))
		id = DatumGetInt32(scan->values[COLUMN_ID]);
	end_scan(scan, AccessShareLock);
	return id;
}

static void
check_release(const Stream *stream)
{
	release_check_definition(stream->format, stream->settings.given);
	if (mappings_have_pattern(stream->counters))
		release_require("1.1.0", "a pattern in counters");
}

void
stream_insert(Stream *stream)
{
	Table *table = storage_open(&catalog, STORAGE_SHARED, RowExclusiveLock);
	Oid sequence = get_relname_relid("stream_id_seq", storage_namespace());
	Datum values[COLUMN_COUNT];
	bool nulls[COLUMN_COUNT];

	check_release(stream);
	stream->id = (int32) nextval_internal(sequence, false);
	stream->revision = 1;
	complete(stream);
	stream_to_row(stream, values, nulls);
	storage_insert(table, values, nulls);
	storage_close(table);
	stream_set_storage_version(stream, STORAGE_VERSION_LATEST);
}

void
stream_update(Stream *stream)
{
	TableScan *scan = begin_scan(stream->relid, RowExclusiveLock);
	Datum values[COLUMN_COUNT];
	bool nulls[COLUMN_COUNT];

	if (!storage_next(scan))
		report_no_stream(stream->relid);
	check_release(stream);
	stream->revision++;
	stream_to_row(stream, values, nulls);
	storage_update(scan->table, &scan->tid, values, nulls);

	/* Cached plans may rest on the old definition. */
	CacheInvalidateRelcacheByRelid(stream->relid);
	end_scan(scan, RowExclusiveLock);
}

void
stream_set_storage_version(Stream *stream, int version)
{
	/* Cached plans may rest on the old version. */
	CacheInvalidateRelcacheByRelid(stream->relid);
	storage_version_write(stream->id, stream->name, version);
	stream->storage_version = version;
}

void
stream_delete(Oid relid)
{
	TableScan *scan = begin_scan(relid, RowExclusiveLock);

	if (storage_next(scan))
		storage_delete(scan->table, &scan->tid);
	end_scan(scan, RowExclusiveLock);
}
