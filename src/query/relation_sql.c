/*
 * relation_sql.c
 *	  Queries of any relation that has the columns ts, metric and value.
 *
 * They are written so that a stream's scan, beneath a view, and postgres_fdw
 * can take over both the conditions and the aggregates.
 *
 * The planner moves no aggregate into a security_barrier view, which makes a
 * tenant's query a thousand times slower.  A barrier is there to keep the outer
 * query's conditions from hidden rows.  But here the outer query is ours, so
 * for a view of a stream we let the planner merge the two.  The conditions are
 * then only comparisons of the stream's own columns with constants, which can
 * tell nothing of a row.  No regular expression is among them, as its time
 * could.  Any barrier further down stays, since the view may be the caller's.
 */
#include "postgres.h"

#include "access/relation.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/partcache.h"
#include "utils/plancache.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "glue/compat.h"
#include "glue/value.h"
#include "query/relation_sql.h"

#define LABELS_OBJECT "r.labels::pg_catalog.jsonb"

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

/*
 * A foreign partition can only aggregate on its own if its key is grouped by.
 * The key of a list has few values, so that cuts a series into few parts.
 */
static void
group_by_partition_key(StringInfo group_by, const RelationSql *sql)
{
	Relation table = relation_open(sql->origin.relid, NoLock);
	PartitionKey key = RelationGetPartitionKey(table);
	bool is_list = key != NULL && key->strategy == PARTITION_STRATEGY_LIST;

	for (int i = 0; is_list && i < key->partnatts; i++)
	{
		char *name = get_attname(sql->origin.relid, key->partattrs[i], true);

		if (name != NULL && !is_sample_column(name) &&
			get_attnum(sql->relid, name) > 0)
			appendStringInfo(group_by, ", r.%s", quote_identifier(name));
	}
	relation_close(table, NoLock);
}

RelationSql *
relation_sql_create(Relation relation, const RelationOrigin *origin)
{
	RelationSql *sql = palloc0(sizeof(RelationSql));
	TupleDesc desc = RelationGetDescr(relation);
	StringInfoData group_by;

	check_column(relation, "ts", is_time_type, "timestamptz");
	check_column(relation, "metric", NULL, NULL);
	check_column(relation, "value", value_type_is_supported,
				 "bigint, double precision or numeric");
	sql->relid = RelationGetRelid(relation);
	sql->origin = *origin;
	sql->merges_barrier = origin->stream != NULL &&
						  relation->rd_rel->relkind == RELKIND_VIEW &&
						  RelationIsSecurityView(relation) &&
						  column_origin(sql->relid, "ts") == origin->relid;
	sql->labels.relation = quote_qualified_identifier(
		get_namespace_name(RelationGetNamespace(relation)),
		RelationGetRelationName(relation));

	initStringInfo(&group_by);
	appendStringInfoString(&group_by, "r.metric");
	if (OidIsValid(column_type(sql->relid, "labels")))
	{
		sql->labels.has_object = true;
		appendStringInfo(&group_by, ", %s", LABELS_OBJECT);
		if (origin->is_remote)
			group_by_partition_key(&group_by, sql);
	}
	for (int i = 0; !sql->labels.has_object && i < desc->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(desc, i);
		char *name = pstrdup(NameStr(column->attname));

		if (column->attisdropped || is_sample_column(name))
			continue;
		sql->labels.columns = lappend(sql->labels.columns, name);
		appendStringInfo(&group_by, ", r.%s", quote_identifier(name));
	}
	sql->group_by = group_by.data;
	return sql;
}

/*
 * postgres_fdw ships an operator on text only if its collation comes from a
 * column.  The name is given one by appending none of the metric's letters.
 */
static char *
label_of_object(const RelationSql *sql, const char *label)
{
	char *name = quote_literal_cstr(label);

	if (sql->origin.is_remote || !OidIsValid(sql->origin.relid))
		name = psprintf(
			"pg_catalog.textcat(%s, pg_catalog.left(r.metric::pg_catalog.text, 0))",
			name);
	return psprintf("(" LABELS_OBJECT " OPERATOR(pg_catalog.->>) %s)", name);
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

	if (sql->merges_barrier &&
		(matcher->regex != NULL ||
		 column_origin(sql->relid, matcher->label && sql->labels.has_object
									   ? "labels"
									   : column) != sql->origin.relid))
		return NULL;
	if (matcher->label != NULL && sql->labels.has_object)
		return label_of_object(sql, matcher->label);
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
	if (matcher_accepts(matcher, LITERAL("")))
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
	if (sql->origin.stream != NULL)
		appendStringInfoString(&query, KNOWN_STREAM_MARK);
	appendStringInfoString(&query, "SELECT r.metric::pg_catalog.text");
	if (sql->labels.has_object)
		appendStringInfo(&query, ", %s", LABELS_OBJECT);
	foreach (cell, sql->labels.columns)
		appendStringInfo(&query, ", r.%s::pg_catalog.text",
						 quote_identifier(lfirst(cell)));
	if (aggregates != NULL)
		appendStringInfo(&query, ", %s", aggregates);
	appendStringInfo(&query, " FROM %s r WHERE true", sql->labels.relation);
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
	int keys =
		1 + (sql->labels.has_object ? 1 : list_length(sql->labels.columns));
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
		key = relation_series_key(&sql->labels, values, nulls);
		MemoryContextSwitchTo(caller);
		if (key.data != NULL)
			receive(arg, key, values + keys, nulls + keys);
	}
	MemoryContextSwitchTo(own);
}

static void
set_for_query(const char *name, const char *value)
{
	set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE,
					  true, 0, false);
}

/*
 * The planner expects far too few rows from a foreign table, and from a
 * condition on jsonb.  So leave it no cheap way to aggregate foreign rows here,
 * or to sort a table's by their labels, which takes twice the time of hashing.
 * The penalties must not set off JIT.
 */
static void
guide_planner(const RelationSql *sql)
{
	const RelationOrigin *origin = &sql->origin;

	if (!OidIsValid(origin->relid) || origin->stream != NULL ||
		!(origin->is_remote || sql->labels.has_object))
		return;
	set_for_query("enable_sort", "off");
	set_for_query("jit", "off");
	if (!origin->is_remote)
		return;
	set_for_query("enable_hashagg", "off");
	set_for_query("enable_partitionwise_aggregate", "on");
}

static void
merge_barrier(SPIPlanPtr plan)
{
	const CachedPlanSource *source = linitial(SPI_plan_get_plan_sources(plan));
	const Query *query = linitial_node(Query, source->query_list);

	linitial_node(RangeTblEntry, query->rtable)->security_barrier = false;
}

void
relation_sql_run(const RelationSql *sql, const char *aggregates, List *matchers,
				 CrTime since, CrTime until, RowReceiver receive, void *arg)
{
	MemoryContext caller = CurrentMemoryContext;
	Oid types[] = {TIMESTAMPTZOID, TIMESTAMPTZOID};
	Datum bounds[] = {TimestampTzGetDatum(Min(since, CR_TIME_MAX)),
					  TimestampTzGetDatum(Max(until, CR_TIME_MIN))};
	SPIPlanPtr plan;
	int level = NewGUCNestLevel();

	guide_planner(sql);
	SPI_connect();
	plan = SPI_prepare_cursor(
		query_text(sql, aggregates, matchers, since, until), lengthof(types),
		types, CURSOR_OPT_PARALLEL_OK | CURSOR_OPT_CUSTOM_PLAN);
	if (sql->merges_barrier)
		merge_barrier(plan);
	if (SPI_execute_plan(plan, bounds, NULL, true, 0) != SPI_OK_SELECT)
		elog(ERROR, "could not query %s", sql->labels.relation);
	give_rows(sql, caller, receive, arg);
	SPI_finish();
	AtEOXact_GUC(true, level);
}
