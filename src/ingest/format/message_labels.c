/*
 * message_labels.c
 *	  Labels that come beside a message, and go to each of its series.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"

#include "core/bytes.h"
#include "ingest/format/message_labels.h"
#include "ingest/format/slice.h"
#include "store/catalog/metric_rules.h"

static bool
is_text(Slice text)
{
	return pg_encoding_verifymbstr(PG_UTF8, text.data, text.size) == text.size;
}

static bool
is_convertible(Slice text)
{
	int encoding = GetDatabaseEncoding();
	int room = text.size * MAX_CONVERSION_GROWTH + 1;
	unsigned char *converted;
	int done;

	if (encoding == PG_UTF8 || encoding == PG_SQL_ASCII)
		return true;
	converted = palloc(room);
	done = pg_do_encoding_conversion_buf(
		FindDefaultConversionProc(PG_UTF8, encoding), PG_UTF8, encoding,
		(unsigned char *) text.data, text.size, converted, room, true);
	pfree(converted);
	return done == text.size;
}

const char *
message_labels_build(Label *labels, int count, Slice *result)
{
	Slice metric = LITERAL("m");
	StringInfoData key;
	const char *problem;

	for (int i = 0; i < count; i++)
	{
		Label label = labels[i];

		if (label.name.size + (int64) label.value.size > SERIES_MAX_LABEL_BYTES)
			return LABELS_TOO_LONG;
		if (!is_text(label.name) || !is_text(label.value))
			return "a label has a NUL byte or invalid UTF-8";
		if (!is_convertible(label.name) || !is_convertible(label.value))
			return "a label has a character that the database's encoding lacks";
		if (slice_is(label.name, LITERAL("__name__")))
			return "\"__name__\" stands for the metric, and is no label";
	}

	/* They are what follows the metric in a key. */
	initStringInfo(&key);
	problem = series_key_build(&key, metric, labels, count);
	if (problem == NULL)
		*result = slice_between(key.data + metric.size + 1, key.data + key.len);
	return problem;
}

static Slice
take_text(Slice *rest)
{
	const char *start = rest->data;
	const char *end = memchr(start, '\0', rest->size);

	cr_require(end != NULL, "a message has broken labels");
	*rest = slice_between(end + 1, slice_end(*rest));
	return slice_between(start, end);
}

bool
message_labels_next(Slice *rest, Label *label)
{
	if (rest->size == 0)
		return false;
	label->name = take_text(rest);
	label->value = take_text(rest);
	return true;
}

/* A number or boolean is kept as it is written, as in the format json. */
static Slice
scalar_text(JsonbValue *value)
{
	if (value->type == jbvNull)
		return LITERAL("");
	if (value->type == jbvString)
		return slice_from_server(
			pnstrdup(value->val.string.val, value->val.string.len));
	if (value->type == jbvBinary)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a label is an object or array, not text"));
	return slice_from_server(
		JsonbToCString(NULL, &JsonbValueToJsonb(value)->root, 0));
}

Slice
message_labels_from_jsonb(Jsonb *object)
{
	JsonbIterator *iterator = JsonbIteratorInit(&object->root);
	JsonbIteratorToken token;
	JsonbValue item;
	const char *problem;
	Slice result = {0};
	Label *labels;
	int count = 0;

	if (!JB_ROOT_IS_OBJECT(object))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("labels must be a JSON object"),
				errhint("Write them like {\"host\": \"web1\"}."));
	labels = palloc(sizeof(Label) * JB_ROOT_COUNT(object));
	while ((token = JsonbIteratorNext(&iterator, &item, true)) != WJB_DONE)
		if (token == WJB_KEY)
			labels[count].name = scalar_text(&item);
		else if (token == WJB_VALUE)
			labels[count++].value = scalar_text(&item);
	problem = message_labels_build(labels, count, &result);
	if (problem != NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid labels: %s", problem));
	return result;
}

static void
push_text(JsonbParseState **state, JsonbIteratorToken token, Slice text)
{
	JsonbValue value = {.type = jbvString};

	value.val.string.val = pg_any_to_server(text.data, text.size, PG_UTF8);
	value.val.string.len = (int) strlen(value.val.string.val);
	pushJsonbValue(state, token, &value);
}

Jsonb *
message_labels_to_jsonb(Slice labels)
{
	JsonbParseState *state = NULL;
	Label label;

	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	while (message_labels_next(&labels, &label))
	{
		push_text(&state, WJB_KEY, label.name);
		push_text(&state, WJB_VALUE, label.value);
	}
	return JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL));
}
