/*
 * label_groups.c
 *	  Grouping series by the argument "group_by".
 *
 * A series' key is one bytea: its value of each label, ended by a NUL.
 */
#include "postgres.h"

#include "catalog/pg_operator_d.h"
#include "utils/builtins.h"

#include "glue/compat.h"
#include "query/label_groups.h"

typedef struct KeyBuilder
{
	List *names;
	StringInfoData key;
} KeyBuilder;

List *
label_groups_read(ArrayType *group_by)
{
	ArrayIterator iterator = array_create_iterator(group_by, 0, NULL);
	List *names = NIL;
	Datum name;
	bool isnull;

	while (array_iterate(iterator, &name, &isnull))
	{
		if (isnull)
			ereport(ERROR, (errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
							errmsg("group_by must not contain nulls")));
		names = lappend(names, TextDatumGetCString(name));
	}
	return names;
}

static void
build_key(void *arg, const Series *series, Datum *values, bool *nulls)
{
	KeyBuilder *builder = arg;
	StringInfo key = &builder->key;
	ListCell *cell;

	key->len = VARHDRSZ;
	foreach (cell, builder->names)
	{
		Slice value;

		if (series_label(series, lfirst(cell), &value))
			appendBinaryStringInfo(key, value.data, value.size);
		appendStringInfoChar(key, '\0');
	}
	SET_VARSIZE(key->data, key->len);
	values[0] = PointerGetDatum(key->data);
	nulls[0] = false;
}

SeriesGroups *
label_groups_begin(List *series, List *names)
{
	GroupColumn key = {.type = BYTEAOID, .sort_operator = ByteaLessOperator};
	KeyBuilder builder = {names};

	initStringInfo(&builder.key);
	return series_groups_begin(series,
							   &(SeriesGrouping){&key, 1, build_key, &builder});
}

static void
push_string(JsonbParseState **state, JsonbIteratorToken token, char *string)
{
	JsonbValue value = {.type = jbvString};

	value.val.string.val = string;
	value.val.string.len = strlen(string);
	pushJsonbValue(state, token, &value);
}

char *
label_groups_first_value(const SeriesGroup *group)
{
	return VARDATA_ANY(DatumGetPointer(group->values[0]));
}

Jsonb *
label_groups_labels(const SeriesGroup *group, List *names)
{
	char *value = label_groups_first_value(group);
	JsonbParseState *state = NULL;
	ListCell *cell;

	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	foreach (cell, names)
	{
		if (value[0] != '\0')
		{
			push_string(&state, WJB_KEY, lfirst(cell));
			push_string(&state, WJB_VALUE, value);
		}
		value += strlen(value) + 1;
	}
	return JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL));
}
