/*
 * label_groups.c
 *	  Grouping series by the argument "group_by".
 *
 * A series' key is its value of each named label, ended by a NUL.
 * Under ALL_LABELS, the name and the value of each that it has follow likewise.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "glue/compat.h"
#include "query/key_ranks.h"
#include "query/label_groups.h"
#include "query/matcher.h"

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

static void
append_all_labels(StringInfo key, const Series *series, const char *ignored)
{
	for (int i = 0; i < series_label_count(series); i++)
	{
		Label label = series_label_at(series, i);

		if (ignored != NULL && strcmp(label.name.data, ignored) == 0)
			continue;
		append_to_key(key, label.name);
		append_to_key(key, label.value);
	}
}

Slice
label_groups_value(const Series *series, const char *name)
{
	Slice value = LITERAL("");

	if (!series_label(series, name, &value) && strcmp(name, METRIC_LABEL) == 0)
		return series_metric(series);
	return value;
}

static Slice
build_key(StringInfo key, const LabelGrouping *grouping, const Series *series)
{
	ListCell *cell;

	resetStringInfo(key);
	foreach (cell, grouping->names)
		append_to_key(key, label_groups_value(series, lfirst(cell)));
	if (grouping->all)
		append_all_labels(key, series, grouping->ignored);
	return (Slice){key->data, key->len};
}

static int *
rank_series(List *series, const LabelGrouping *grouping, int *group_count)
{
	KeyRanks *ranks = key_ranks_begin(list_length(series));
	StringInfoData key;
	ListCell *cell;

	initStringInfo(&key);
	foreach (cell, series)
		key_ranks_add(ranks, build_key(&key, grouping, lfirst(cell)));
	return key_ranks_end(ranks, group_count);
}

LabelGroups
label_groups_make(List *series, const LabelGrouping *grouping)
{
	LabelGroups groups = {series};
	int count = list_length(series);
	int *places = rank_series(series, grouping, &groups.count);

	/* A counting sort, which keeps a group's series in their order. */
	groups.starts = palloc0((groups.count + 1) * sizeof(int));
	for (int i = 0; i < count; i++)
		groups.starts[places[i]]++;
	for (int i = 0; i < groups.count; i++)
		groups.starts[i + 1] += groups.starts[i];
	for (int i = count - 1; i >= 0; i--)
		places[i] = --groups.starts[places[i]];
	for (int i = 0; i < count; i++)
		while (places[i] != i)
		{
			int to = places[i];
			ListCell moved = series->elements[to];

			CHECK_FOR_INTERRUPTS();
			series->elements[to] = series->elements[i];
			series->elements[i] = moved;
			places[i] = places[to];
			places[to] = to;
		}
	pfree(places);
	return groups;
}

SeriesGroup
label_groups_get(const LabelGroups *groups, int number)
{
	int start = groups->starts[number];

	return (SeriesGroup){
		(Series **) &list_nth_cell(groups->series, start)->ptr_value,
		groups->starts[number + 1] - start};
}

static void
push_string(JsonbParseState **state, JsonbIteratorToken token, char *string)
{
	JsonbValue value = {.type = jbvString};

	value.val.string.val = string;
	value.val.string.len = strlen(string);
	pushJsonbValue(state, token, &value);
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
	StringInfo key = makeStringInfo();
	char *at;
	JsonbParseState *state = NULL;
	ListCell *cell;

	build_key(key, grouping, group->series[0]);
	at = key->data;
	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	foreach (cell, grouping->names)
		at = push_label(&state, lfirst(cell), at);
	while (at < key->data + key->len)
		at = push_label(&state, at, at + strlen(at) + 1);
	return JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL));
}
