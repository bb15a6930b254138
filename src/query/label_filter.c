/*
 * label_filter.c
 *	  Reading the argument "filter".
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

List *
label_filter_read(Jsonb *filter)
{
	JsonbIterator *iterator = JsonbIteratorInit(&filter->root);
	JsonbIteratorToken token;
	JsonbValue item;
	List *matchers = NIL;

	if (!JB_ROOT_IS_OBJECT(filter))
		refuse_filter("It is not a JSON object.");
	while ((token = JsonbIteratorNext(&iterator, &item, true)) != WJB_DONE)
	{
		char *name;

		if (token != WJB_KEY)
			continue;
		name = pnstrdup(item.val.string.val, item.val.string.len);
		JsonbIteratorNext(&iterator, &item, true);
		matchers =
			lappend(matchers, matcher_any_of(name, filter_values(&item, name)));
	}
	return matchers;
}
