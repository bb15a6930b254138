/*
 * label_groups.c
 *	  Grouping series by the argument "group_by".
 *
 * A series' key is one bytea: its value of each named label, ended by a NUL.
 * Under ALL_LABELS, the name and the value of each that it has follow likewise.
 */
#include "postgres.h"

#include "catalog/pg_operator_d.h"
#include "utils/builtins.h"

#include "glue/compat.h"
#include "query/label_groups.h"
#include "query/matcher.h"

typedef struct KeyBuilder
{
	const LabelGrouping *grouping;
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

LabelGrouping
label_grouping_make(List *names, bool several_metrics, const char *ignored)
{
	LabelGrouping grouping = {.ignored = ignored};
	ListCell *cell;

	foreach (cell, names)
	{
		if (strcmp(lfirst(cell), ALL_LABELS) == 0)
			grouping.all = true;
		else
			grouping.names = lappend(grouping.names, lfirst(cell));
	}
	if (grouping.all && several_metrics)
		grouping.names = lappend(grouping.names, pstrdup(METRIC_LABEL));
	return grouping;
}

List *
label_grouping_labels(const LabelGrouping *grouping)
{
	List *labels = NIL;
	ListCell *cell;

	foreach (cell, grouping->names)
		if (strcmp(lfirst(cell), METRIC_LABEL) != 0)
			labels = lappend(labels, lfirst(cell));
	return labels;
}

static void
append_to_key(StringInfo key, Slice text)
{
	appendBinaryStringInfo(key, text.data, text.size);
	appendStringInfoChar(key, '\0');
}

static int
compare_labels(const void *a, const void *b)
{
	return slice_compare(((const Label *) a)->name, ((const Label *) b)->name);
}

static void
append_all_labels(StringInfo key, const Series *series, const char *ignored)
{
	JsonbIterator *iterator = JsonbIteratorInit(&series->labels->root);
	Label *labels = palloc(JB_ROOT_COUNT(series->labels) * sizeof(Label));
	JsonbIteratorToken token;
	JsonbValue item;
	int count = 0;

	while ((token = JsonbIteratorNext(&iterator, &item, true)) != WJB_DONE)
	{
		if (token == WJB_KEY)
			labels[count].name =
				(Slice){item.val.string.val, item.val.string.len};
		else if (token == WJB_VALUE)
			labels[count++].value =
				(Slice){item.val.string.val, item.val.string.len};
	}
	qsort(labels, count, sizeof(Label), compare_labels);
	for (int i = 0; i < count; i++)
		if (ignored == NULL ||
			slice_compare(labels[i].name, (Slice){ignored, strlen(ignored)}) !=
				0)
		{
			append_to_key(key, labels[i].name);
			append_to_key(key, labels[i].value);
		}
	pfree(labels);
}

static void
build_key(void *arg, const Series *series, Datum *values, bool *nulls)
{
	KeyBuilder *builder = arg;
	StringInfo key = &builder->key;
	ListCell *cell;

	key->len = VARHDRSZ;
	foreach (cell, builder->grouping->names)
	{
		Slice value = {"", 0};

		if (!series_label(series, lfirst(cell), &value) &&
			strcmp(lfirst(cell), METRIC_LABEL) == 0)
			value = series_metric(series);
		append_to_key(key, value);
	}
	if (builder->grouping->all)
		append_all_labels(key, series, builder->grouping->ignored);
	SET_VARSIZE(key->data, key->len);
	values[0] = PointerGetDatum(key->data);
	nulls[0] = false;
}

SeriesGroups *
label_groups_begin(List *series, const LabelGrouping *grouping)
{
	GroupColumn key = {.type = BYTEAOID, .sort_operator = ByteaLessOperator};
	KeyBuilder builder = {grouping};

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

/* Return where the next part of the key begins. */
static char *
push_label(JsonbParseState **state, char *name, char *value)
{
	if (value[0] != '\0')
	{
		push_string(state, WJB_KEY, name);
		push_string(state, WJB_VALUE, value);
	}
	return value + strlen(value) + 1;
}

Jsonb *
label_groups_labels(const SeriesGroup *group, const LabelGrouping *grouping)
{
	char *at = label_groups_first_value(group);
	char *end = at + VARSIZE_ANY_EXHDR(DatumGetPointer(group->values[0]));
	JsonbParseState *state = NULL;
	ListCell *cell;

	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	foreach (cell, grouping->names)
		at = push_label(&state, lfirst(cell), at);
	while (at < end)
		at = push_label(&state, at, at + strlen(at) + 1);
	return JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL));
}
