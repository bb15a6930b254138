/*
 * label_groups.c
 *	  The series that a call of rates sums, by its "filter" and "group_by".
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "query/label_groups.h"
#include "query/series.h"

/* A series with its values of the labels to group by, each ended by a NUL. */
typedef struct Keyed
{
	Series *series;
	Slice key;
} Keyed;

static void
refuse_filter(const char *detail)
{
	ereport(
		ERROR,
		(errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("invalid filter"),
		 errdetail_internal("%s", detail),
		 errhint(
			 "Write it like {\"dc\": \"east\", \"host\": [\"a\", \"b\"]}.")));
}

/* Labels are text, so {"cpu": 0} can only mean "0".  Null is "", no label. */
static char *
filter_value(const JsonbValue *value, const char *name)
{
	switch (value->type)
	{
		case jbvString:
			return pnstrdup(value->val.string.val, value->val.string.len);
		case jbvNumeric:
			return DatumGetCString(DirectFunctionCall1(
				numeric_out, NumericGetDatum(value->val.numeric)));
		case jbvBool:
			return value->val.boolean ? "true" : "false";
		case jbvNull:
			return "";
		default:
			refuse_filter(psprintf(
				"Label \"%s\" needs a value or an array of values.", name));
			pg_unreachable();
	}
}

static List *
filter_values(const JsonbValue *given, const char *name)
{
	List *values = NIL;

	if (given->type != jbvBinary ||
		!JsonContainerIsArray(given->val.binary.data))
		return list_make1(filter_value(given, name));
	for (uint32 i = 0; i < JsonContainerSize(given->val.binary.data); i++)
		values = lappend(values, filter_value(getIthJsonbValueFromContainer(
												  given->val.binary.data, i),
											  name));
	return values;
}

/* A list of LabelMatch, in which "" stands for the absence of the label. */
static List *
read_filter(Jsonb *filter)
{
	JsonbIterator *iterator = JsonbIteratorInit(&filter->root);
	JsonbIteratorToken token;
	JsonbValue item;
	List *matches = NIL;

	if (!JB_ROOT_IS_OBJECT(filter))
		refuse_filter("It is not a JSON object.");
	while ((token = JsonbIteratorNext(&iterator, &item, true)) != WJB_DONE)
	{
		LabelMatch *match;

		if (token != WJB_KEY)
			continue;
		match = palloc(sizeof(LabelMatch));
		match->name = pnstrdup(item.val.string.val, item.val.string.len);
		JsonbIteratorNext(&iterator, &item, true);
		match->values = filter_values(&item, match->name);
		matches = lappend(matches, match);
	}
	return matches;
}

static Slice
label_or_empty(const Series *series, const char *name)
{
	Slice value = {"", 0};

	series_label(series, name, &value);
	return value;
}

static bool
match_accepts(const LabelMatch *match, Slice value)
{
	ListCell *cell;

	foreach (cell, match->values)
		if (strlen(lfirst(cell)) == (size_t) value.size &&
			memcmp(lfirst(cell), value.data, value.size) == 0)
			return true;
	return false;
}

static List *
keep_matching(List *series, const LabelMatch *match)
{
	List *kept = NIL;
	ListCell *cell;

	foreach (cell, series)
	{
		CHECK_FOR_INTERRUPTS();
		if (match_accepts(match, label_or_empty(lfirst(cell), match->name)))
			kept = lappend(kept, lfirst(cell));
	}
	return kept;
}

List *
label_groups_find(const Stream *stream, Snapshot snapshot, char *metric,
				  Jsonb *filter)
{
	SeriesFilter indexed = {.metrics = list_make1(metric)};
	List *matches = filter ? read_filter(filter) : NIL;
	List *unindexed = NIL;
	List *series;
	ListCell *cell;

	/* The index holds the labels that series have, not those that they lack. */
	foreach (cell, matches)
	{
		if (match_accepts(lfirst(cell), (Slice){"", 0}))
			unindexed = lappend(unindexed, lfirst(cell));
		else
			indexed.labels = lappend(indexed.labels, lfirst(cell));
	}
	series = series_find(stream, snapshot, &indexed);
	foreach (cell, unindexed)
		series = keep_matching(series, lfirst(cell));
	return series;
}

static List *
read_names(ArrayType *group_by)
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

static Slice
group_key(const Series *series, List *names, StringInfo buffer)
{
	ListCell *cell;

	resetStringInfo(buffer);
	foreach (cell, names)
	{
		Slice value = label_or_empty(series, lfirst(cell));

		appendBinaryStringInfo(buffer, value.data, value.size);
		appendStringInfoChar(buffer, '\0');
	}
	return (Slice){memcpy(palloc(buffer->len), buffer->data, buffer->len),
				   buffer->len};
}

/* Keys have equally many NULs, so none is the beginning of another. */
static int
compare_keys(const Keyed *a, const Keyed *b)
{
	return memcmp(a->key.data, b->key.data, Min(a->key.size, b->key.size));
}

static int
compare_keyed(const void *left, const void *right, void *arg)
{
	const Keyed *a = left;
	const Keyed *b = right;
	int order = compare_keys(a, b);

	if (order != 0)
		return order;
	return (a->series->id > b->series->id) - (a->series->id < b->series->id);
}

static void
push_string(JsonbParseState **state, JsonbIteratorToken token, Slice string)
{
	JsonbValue value = {.type = jbvString};

	value.val.string.val = (char *) string.data;
	value.val.string.len = string.size;
	pushJsonbValue(state, token, &value);
}

static Jsonb *
group_labels(const Series *series, List *names)
{
	JsonbParseState *state = NULL;
	ListCell *cell;

	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	foreach (cell, names)
	{
		char *name = lfirst(cell);
		Slice value;

		if (!series_label(series, name, &value))
			continue;
		push_string(&state, WJB_KEY, (Slice){name, strlen(name)});
		push_string(&state, WJB_VALUE, value);
	}
	return JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL));
}

List *
label_groups_form(List *series, ArrayType *group_by)
{
	List *names = group_by ? read_names(group_by) : NIL;
	int count = list_length(series);
	Keyed *keyed = palloc(count * sizeof(Keyed));
	List *groups = NIL;
	LabelGroup *group = NULL;
	StringInfoData buffer;

	initStringInfo(&buffer);
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		keyed[i].series = list_nth(series, i);
		keyed[i].key = group_key(keyed[i].series, names, &buffer);
	}
	qsort_interruptible(keyed, count, sizeof(Keyed), compare_keyed, NULL);
	for (int i = 0; i < count; i++)
	{
		if (group == NULL || compare_keys(&keyed[i - 1], &keyed[i]) != 0)
		{
			group = palloc0(sizeof(LabelGroup));
			group->labels = group_labels(keyed[i].series, names);
			groups = lappend(groups, group);
		}
		group->series = lappend(group->series, keyed[i].series);
	}
	return groups;
}
