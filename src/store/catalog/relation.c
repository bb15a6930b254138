/*
 * relation.c
 *	  The foreign table through which users see a stream.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/heap.h"
#include "catalog/pg_type_d.h"
#include "executor/spi.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "store/catalog/relation.h"

typedef struct Column
{
	const char *name;
	Oid type; /* InvalidOid for the stream's value type */
} Column;

/* The labels' columns come after the first two, or last if added later. */
static const Column fixed_columns[] = {{"ts", TIMESTAMPTZOID},
									   {"metric", TEXTOID},
									   {"labels", JSONBOID},
									   {"series_id", INT8OID},
									   {"value", InvalidOid}};
#define COLUMNS_BEFORE_LABELS 2

static const Column *
find_fixed_column(const char *name)
{
	for (size_t i = 0; i < lengthof(fixed_columns); i++)
		if (strcmp(name, fixed_columns[i].name) == 0)
			return &fixed_columns[i];
	return NULL;
}

bool
relation_reserves(const char *name)
{
	return find_fixed_column(name) != NULL ||
		   SystemAttributeByName(name) != NULL;
}

/* The type that a column of this name must have, or InvalidOid. */
static Oid
column_type(const Stream *stream, const char *name)
{
	const Column *fixed = find_fixed_column(name);
	ListCell *cell;

	if (fixed != NULL)
		return OidIsValid(fixed->type) ? fixed->type : stream->value_type;
	foreach (cell, stream->labels)
		if (strcmp(name, ((Mapping *) lfirst(cell))->name) == 0)
			return TEXTOID;
	return InvalidOid;
}

/* The type is spelled so that no search_path can change its meaning. */
static void
append_column(StringInfo sql, const Stream *stream, const char *name)
{
	appendStringInfo(sql, "%s %s,", quote_identifier(name),
					 format_type_be_qualified(column_type(stream, name)));
}

/* Run a statement, and return the OIDs in the first column of its rows. */
static List *
run(const char *sql)
{
	MemoryContext caller = CurrentMemoryContext;
	List *oids = NIL;

	SPI_connect();
	if (SPI_execute(sql, false, 0) < 0)
		elog(ERROR, "could not run \"%s\"", sql);
	MemoryContextSwitchTo(caller);
	for (uint64 i = 0; i < SPI_processed; i++)
	{
		bool null;
		Datum oid = SPI_getbinval(SPI_tuptable->vals[i], SPI_tuptable->tupdesc,
								  1, &null);

		oids = lappend_oid(oids, DatumGetObjectId(oid));
	}
	SPI_finish();
	return oids;
}

Oid
relation_create(const Stream *stream, Oid schema, const char *name)
{
	StringInfoData sql;
	ListCell *cell;

	initStringInfo(&sql);
	appendStringInfo(
		&sql, "CREATE FOREIGN TABLE %s (",
		quote_qualified_identifier(get_namespace_name(schema), name));
	for (size_t i = 0; i < lengthof(fixed_columns); i++)
	{
		if (i == COLUMNS_BEFORE_LABELS)
			foreach (cell, stream->labels)
				append_column(&sql, stream, ((Mapping *) lfirst(cell))->name);
		append_column(&sql, stream, fixed_columns[i].name);
	}
	sql.len--;
	appendStringInfoString(&sql, ") SERVER counter_rate_streams");
	run(sql.data);
	return get_relname_relid(name, schema);
}

static char *
qualified_name(const Stream *stream)
{
	return quote_qualified_identifier(
		get_namespace_name(get_rel_namespace(stream->relid)), stream->name);
}

void
relation_drop(const Stream *stream)
{
	run(psprintf("DROP FOREIGN TABLE %s", qualified_name(stream)));
}

void
relation_add_labels(const Stream *stream, List *labels)
{
	StringInfoData sql;
	ListCell *cell;

	initStringInfo(&sql);
	appendStringInfo(&sql, "ALTER FOREIGN TABLE %s", qualified_name(stream));
	foreach (cell, labels)
	{
		appendStringInfoString(&sql, " ADD COLUMN ");
		append_column(&sql, stream, ((Mapping *) lfirst(cell))->name);
	}
	sql.data[--sql.len] = '\0';
	run(sql.data);
}

bool
relation_matches(const Stream *stream)
{
	Relation relation = table_open(stream->relid, NoLock);
	TupleDesc columns = RelationGetDescr(relation);
	bool matches = columns->natts ==
				   (int) lengthof(fixed_columns) + list_length(stream->labels);

	for (int i = 0; matches && i < columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(columns, i);

		matches =
			!column->attisdropped &&
			column->atttypid == column_type(stream, NameStr(column->attname)) &&
			column->attcollation == get_typcollation(column->atttypid) &&
			column->atttypmod == -1 && !column->attnotnull &&
			!column->atthasdef;
	}
	table_close(relation, NoLock);
	return matches;
}

/* The triggers' functions pin search_path for these two. */

List *
relations_altered(void)
{
	return run("SELECT objid FROM pg_event_trigger_ddl_commands() "
			   "WHERE classid = 'pg_class'::regclass");
}

List *
relations_dropped(void)
{
	return run("SELECT objid FROM pg_event_trigger_dropped_objects() WHERE "
			   "object_type IN ('foreign table', 'foreign table column')");
}
