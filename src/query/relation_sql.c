/*
 * relation_sql.c
 *	  Queries of any relation that has the columns ts, metric and value.
 *
 * They are written so that a stream's scan, beneath a view, and postgres_fdw
 * can take over both the conditions and the aggregates.
 */
#include "postgres.h"

#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/partcache.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "glue/compat.h"
#include "glue/value.h"
#include "query/relation_labels.h"
#include "query/relation_sql.h"

static Oid
column_type(Oid relid, const char *name)
{
	AttrNumber number = get_attnum(relid, name);

	return number > 0 ? getBaseType(get_atttype(relid, number)) : InvalidOid;
}

static void
check_column(Relation relation, const char *name, bool (*fits)(Oid type),
			 const char *types)
{
	Oid type = column_type(RelationGetRelid(relation), name);

	if (!OidIsValid(type))
		ereport(
			ERROR,
			(errcode(ERRCODE_WRONG_OBJECT_TYPE),
			 errmsg("\"%s\" is not a stream, and has no column \"%s\"",
					RelationGetRelationName(relation), name),
			 errhint(
				 "Make a view of it with the columns ts, metric and value.")));
	if (fits != NULL && !fits(type))
		ereport(ERROR, (errcode(ERRCODE_DATATYPE_MISMATCH),
						errmsg("column \"%s\" of \"%s\" cannot be of type %s",
							   name, RelationGetRelationName(relation),
							   format_type_be(type)),
						errhint("Make a view that casts it to %s.", types)));
}

static bool
is_time_type(Oid type)
{
	return type == TIMESTAMPTZOID || type == TIMESTAMPOID || type == DATEOID;
}

static bool
is_sample_column(const char *name)
{
	return strcmp(name, "ts") == 0 || strcmp(name, "metric") == 0 ||
		   strcmp(name, "value") == 0;
}

/* Partitions can only aggregate on their own if their key is grouped by. */
static void
group_by_partition_key(StringInfo group_by, Relation relation)
{
	PartitionKey key = RelationGetPartitionKey(relation);

	for (int i = 0; key != NULL && i < key->partnatts; i++)
	{
		char *name = key->partattrs[i] > 0
						 ? get_attname(RelationGetRelid(relation),
									   key->partattrs[i], false)
						 : NULL;

		if (name != NULL && !is_sample_column(name) &&
			key->strategy == PARTITION_STRATEGY_LIST)
			appendStringInfo(group_by, ", r.%s", quote_identifier(name));
	}
}

RelationSql *
relation_sql_create(Relation relation)
{
	RelationSql *sql = palloc0(sizeof(RelationSql));
	TupleDesc desc = RelationGetDescr(relation);
	StringInfoData group_by;

	check_column(relation, "ts", is_time_type, "timestamptz");
	check_column(relation, "metric", NULL, NULL);
	check_column(relation, "value", value_type_is_supported,
				 "bigint, double precision or numeric");
	sql->relid = RelationGetRelid(relation);
	sql->name = quote_qualified_identifier(
		get_namespace_name(RelationGetNamespace(relation)),
		RelationGetRelationName(relation));

	initStringInfo(&group_by);
	appendStringInfoString(&group_by, "r.metric");
	if (OidIsValid(column_type(sql->relid, "labels")))
	{
		sql->labels = "r.labels::pg_catalog.jsonb";
		appendStringInfo(&group_by, ", %s", sql->labels);
		group_by_partition_key(&group_by, relation);
	}
	for (int i = 0; sql->labels == NULL && i < desc->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(desc, i);
		char *name = pstrdup(NameStr(column->attname));

		if (column->attisdropped || is_sample_column(name))
			continue;
		sql->label_columns = lappend(sql->label_columns, name);
		appendStringInfo(&group_by, ", r.%s", quote_identifier(name));
	}
	sql->group_by = group_by.data;
	return sql;
}

/*
 * The text that a matcher tests, or NULL if it is not worth a condition.  The
 * cast of a label from another type could not be sent to a foreign server.
 */
static char *
matched_text(const RelationSql *sql, const Matcher *matcher)
{
	const char *column = matcher->label ? matcher->label : "metric";
	Oid type;
	int32 typmod;
	Oid collation;

	if (matcher->label != NULL && sql->labels != NULL)
		return psprintf("(%s OPERATOR(pg_catalog.->>) %s)", sql->labels,
						quote_literal_cstr(matcher->label));
	if (matcher->label != NULL &&
		(is_sample_column(column) || strlen(column) >= NAMEDATALEN ||
		 get_attnum(sql->relid, column) <= 0))
		return NULL;
	get_atttypetypmodcoll(sql->relid, get_attnum(sql->relid, column), &type,
						  &typmod, &collation);
	if (OidIsValid(collation) ? !get_collation_isdeterministic(collation)
							  : matcher->label != NULL)
		return NULL;
	return psprintf("r.%s::pg_catalog.text", quote_identifier(column));
}

static void
append_condition(StringInfo query, const RelationSql *sql,
				 const Matcher *matcher)
{
	char *text = matched_text(sql, matcher);
	ListCell *cell;

	if (text == NULL ||
		(matcher->regex != NULL && regex_for_sql(matcher->regex) == NULL))
		return;
	appendStringInfoString(query, " AND (");
	if (matcher_accepts(matcher, (Slice){"", 0}))
		appendStringInfo(query, "%s IS NULL OR ", text);
	appendStringInfo(query, "%s%s ", matcher->negated ? "NOT " : "", text);
	if (matcher->regex != NULL)
	{
		appendStringInfo(query, "OPERATOR(pg_catalog.~) %s)",
						 quote_literal_cstr(regex_for_sql(matcher->regex)));
		return;
	}
	appendStringInfoString(query, "OPERATOR(pg_catalog.=) ANY (ARRAY[");
	foreach (cell, matcher->values)
		appendStringInfo(query, "%s%s", foreach_current_index(cell) ? ", " : "",
						 quote_literal_cstr(lfirst(cell)));
	appendStringInfoString(query, "]::pg_catalog.text[]))");
}

static char *
query_text(const RelationSql *sql, const char *aggregates, List *matchers,
		   CrTime since, CrTime until)
{
	StringInfoData query;
	ListCell *cell;

	initStringInfo(&query);
	appendStringInfoString(&query, "SELECT r.metric::pg_catalog.text");
	if (sql->labels != NULL)
		appendStringInfo(&query, ", %s", sql->labels);
	foreach (cell, sql->label_columns)
		appendStringInfo(&query, ", r.%s::pg_catalog.text",
						 quote_identifier(lfirst(cell)));
	if (aggregates != NULL)
		appendStringInfo(&query, ", %s", aggregates);
	appendStringInfo(&query, " FROM %s r WHERE true", sql->name);
	foreach (cell, matchers)
		append_condition(&query, sql, lfirst(cell));
	if (since > CR_TIME_MIN)
		appendStringInfoString(&query, " AND r.ts OPERATOR(pg_catalog.>=) $1");
	if (until < CR_TIME_MAX)
		appendStringInfoString(&query, " AND r.ts OPERATOR(pg_catalog.<=) $2");
	appendStringInfo(&query, " GROUP BY %s", sql->group_by);
	return query.data;
}

/* Give SPI's rows to the receiver, which runs in the context "caller". */
static void
give_rows(const RelationSql *sql, MemoryContext caller, RowReceiver receive,
		  void *arg)
{
	const SPITupleTable *rows = SPI_tuptable;
	Datum *values = palloc(rows->tupdesc->natts * sizeof(Datum));
	bool *nulls = palloc(rows->tupdesc->natts * sizeof(bool));
	int keys = 1 + (sql->labels ? 1 : list_length(sql->label_columns));
	MemoryContext own = CurrentMemoryContext;
	MemoryContext for_row =
		AllocSetContextCreate(own, "counter_rate row", ALLOCSET_DEFAULT_SIZES);

	for (uint64 i = 0; i < rows->numvals; i++)
	{
		Slice key;

		CHECK_FOR_INTERRUPTS();
		MemoryContextReset(for_row);
		MemoryContextSwitchTo(for_row);
		heap_deform_tuple(rows->vals[i], rows->tupdesc, values, nulls);
		key = relation_series_key(sql, values, nulls);
		MemoryContextSwitchTo(caller);
		if (key.data != NULL)
			receive(arg, key, values + keys, nulls + keys);
	}
	MemoryContextSwitchTo(own);
}

void
relation_sql_run(const RelationSql *sql, const char *aggregates, List *matchers,
				 CrTime since, CrTime until, RowReceiver receive, void *arg)
{
	MemoryContext caller = CurrentMemoryContext;
	Oid types[] = {TIMESTAMPTZOID, TIMESTAMPTZOID};
	Datum bounds[] = {TimestampTzGetDatum(Min(since, CR_TIME_MAX)),
					  TimestampTzGetDatum(Max(until, CR_TIME_MIN))};
	int level = NewGUCNestLevel();

	set_config_option("enable_partitionwise_aggregate", "on", PGC_USERSET,
					  PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
	SPI_connect();
	if (SPI_execute_with_args(
			query_text(sql, aggregates, matchers, since, until),
			lengthof(types), types, bounds, NULL, true, 0) != SPI_OK_SELECT)
		elog(ERROR, "could not query %s", sql->name);
	give_rows(sql, caller, receive, arg);
	SPI_finish();
	AtEOXact_GUC(true, level);
}
