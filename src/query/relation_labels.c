/*
 * relation_labels.c
 *	  The series that a row of any relation belongs to.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/jsonb.h"

#include "glue/compat.h"
#include "query/relation_labels.h"

static Slice
text_or_empty(Datum value, bool isnull)
{
	return slice_of(isnull ? "" : TextDatumGetCString(value));
}

/* As the operator ->> gives it. */
static Slice
json_text(JsonbValue *value)
{
	if (value->type == jbvString)
		return (Slice){value->val.string.val, value->val.string.len};
	if (value->type == jbvNull)
		return slice_of("");
	return slice_of(JsonbToCString(NULL, &JsonbValueToJsonb(value)->root, 0));
}

static void __attribute__((noreturn))
refuse_series(const RelationLabels *from, const char *reason)
{
	ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("a row of %s names no valid series: %s",
						   from->relation, reason)));
}

static Label *
read_object(const RelationLabels *from, Jsonb *object, int *count)
{
	JsonbIterator *iterator = JsonbIteratorInit(&object->root);
	Label *labels = palloc(JB_ROOT_COUNT(object) * sizeof(Label));
	JsonbIteratorToken token;
	JsonbValue item;

	if (!JB_ROOT_IS_OBJECT(object))
		refuse_series(from, "its labels are not a JSON object");
	while ((token = JsonbIteratorNext(&iterator, &item, true)) != WJB_DONE)
	{
		if (token == WJB_KEY)
			labels[*count].name = json_text(&item);
		else if (token == WJB_VALUE)
			labels[(*count)++].value = json_text(&item);
	}
	return labels;
}

Slice
relation_series_key(const RelationLabels *from, const Datum *values,
					const bool *nulls)
{
	Slice metric = text_or_empty(values[0], nulls[0]);
	Label *labels = palloc(list_length(from->columns) * sizeof(Label));
	int count = 0;
	StringInfoData key;
	const char *reason;

	if (metric.size == 0)
		return (Slice){0};
	for (; count < list_length(from->columns); count++)
		labels[count] =
			(Label){slice_of(list_nth(from->columns, count)),
					text_or_empty(values[count + 1], nulls[count + 1])};
	if (from->has_object && !nulls[1])
		labels = read_object(from, DatumGetJsonbP(values[1]), &count);

	initStringInfo(&key);
	reason = series_key_build(&key, metric, labels, count);
	if (reason != NULL)
		refuse_series(from, reason);
	return (Slice){key.data, key.len};
}
