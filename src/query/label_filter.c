/*
 * label_filter.c
 *	  Selecting series by a metric and the argument "filter".
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "query/label_filter.h"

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

static int
compare_values(const ListCell *a, const ListCell *b)
{
	return strcmp(lfirst(a), lfirst(b));
}

List *
label_filter_read(Jsonb *filter)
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
		list_sort(match->values, compare_values);
		matches = lappend(matches, match);
	}
	return matches;
}

static int
compare_with_value(const void *slice, const void *cell)
{
	const char *value = lfirst((const ListCell *) cell);

	return slice_compare(*(const Slice *) slice, (Slice){value, strlen(value)});
}

static bool
match_accepts(const LabelMatch *match, Slice value)
{
	return match->values != NIL &&
		   bsearch(&value, match->values->elements, list_length(match->values),
				   sizeof(ListCell), compare_with_value) != NULL;
}

static bool
has_all_matches(void *matches, const Series *series)
{
	ListCell *cell;

	foreach (cell, (List *) matches)
	{
		const LabelMatch *match = lfirst(cell);
		Slice value = {"", 0};

		series_label(series, match->name, &value);
		if (!match_accepts(match, value))
			return false;
	}
	return true;
}

void
label_filter_apply(SeriesQuery *query, const char *metric, List *matches)
{
	List *unindexed = NIL;
	ListCell *cell;

	/* The index holds the labels that series have, not those that they lack. */
	query->filter = (SeriesFilter){metric ? list_make1(pstrdup(metric)) : NIL};
	foreach (cell, matches)
	{
		if (match_accepts(lfirst(cell), (Slice){"", 0}))
			unindexed = lappend(unindexed, lfirst(cell));
		else
			query->filter.labels = lappend(query->filter.labels, lfirst(cell));
	}
	query->test = unindexed != NIL ? has_all_matches : NULL;
	query->arg = unindexed;
}

List *
label_filter_names(List *matches)
{
	List *names = NIL;
	ListCell *cell;

	foreach (cell, matches)
		names = lappend(names, ((LabelMatch *) lfirst(cell))->name);
	return names;
}
