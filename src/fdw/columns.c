/*
 * columns.c
 *	  What each column of a stream's relation holds.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_type_d.h"
#include "utils/builtins.h"
#include "utils/rel.h"

#include "fdw/columns.h"
#include "query/series_set.h"
#include "store/catalog/stream_state.h"

static const char *const role_names[COLUMN_LABEL] = {
	[COLUMN_TS] = "ts",			[COLUMN_METRIC] = "metric",
	[COLUMN_LABELS] = "labels", [COLUMN_SERIES_ID] = "series_id",
	[COLUMN_VALUE] = "value",
};

static ColumnRole
role_of_name(const char *name)
{
	for (ColumnRole role = 0; role < COLUMN_LABEL; role++)
		if (strcmp(name, role_names[role]) == 0)
			return role;
	return COLUMN_LABEL;
}

static Oid
type_of_role(const Stream *stream, ColumnRole role)
{
	switch (role)
	{
		case COLUMN_TS:
			return TIMESTAMPTZOID;
		case COLUMN_LABELS:
			return JSONBOID;
		case COLUMN_SERIES_ID:
			return INT8OID;
		case COLUMN_VALUE:
			return stream->value_type;
		default:
			return TEXTOID;
	}
}

static void
refuse_column(const Stream *stream, const char *name, ColumnRole role)
{
	ereport(ERROR, (errcode(ERRCODE_INVALID_TABLE_DEFINITION),
					errmsg("the columns of stream \"%s\" have been changed",
						   stream->name),
					errdetail("It needs a column \"%s\" of type %s.", name,
							  format_type_be(type_of_role(stream, role)))));
}

/*
 * Event triggers refuse changes to the columns, but they can be turned off,
 * and a datum of the wrong type would crash the server.
 */
Columns *
columns_open(Oid relid, LOCKMODE mode)
{
	Columns *columns = palloc(sizeof(Columns));
	Relation relation;

	columns->stream = stream_open(relid, mode, false);
	if (mode == RowExclusiveLock)
		stream_note_write(relid);
	relation = relation_open(relid, NoLock);
	columns->desc = CreateTupleDescCopy(RelationGetDescr(relation));
	relation_close(relation, NoLock);

	columns->roles = palloc(columns->desc->natts * sizeof(ColumnRole));
	for (ColumnRole role = 0; role < COLUMN_LABEL; role++)
		columns->index[role] = -1;
	for (int i = 0; i < columns->desc->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(columns->desc, i);
		ColumnRole role = role_of_name(NameStr(column->attname));

		if (column->attisdropped)
			role = COLUMN_OTHER;
		else if (column->atttypid != type_of_role(columns->stream, role))
			refuse_column(columns->stream, NameStr(column->attname), role);
		columns->roles[i] = role;
		if (role < COLUMN_LABEL)
			columns->index[role] = i;
	}
	for (ColumnRole role = 0; role < COLUMN_LABEL; role++)
		if (columns->index[role] < 0)
			refuse_column(columns->stream, role_names[role], role);
	return columns;
}

void
columns_store_series(const Columns *columns, const Series *series,
					 TupleTableSlot *slot)
{
	ExecClearTuple(slot);
	for (int i = 0; i < columns->desc->natts; i++)
	{
		ColumnRole role = columns->roles[i];
		Datum *datum = &slot->tts_values[i];
		Slice value;

		slot->tts_isnull[i] = false;
		if (role == COLUMN_METRIC)
			*datum = CStringGetTextDatum(series_metric(series).data);
		else if (role == COLUMN_LABELS)
			*datum = PointerGetDatum(series_labels(series));
		else if (role == COLUMN_SERIES_ID)
			*datum = Int64GetDatum(series->id);
		else if (role == COLUMN_LABEL &&
				 series_label(series, columns_name(columns, i), &value))
			*datum = PointerGetDatum(
				cstring_to_text_with_len(value.data, value.size));
		else
			slot->tts_isnull[i] = true;
	}
	ExecStoreVirtualTuple(slot);
}
