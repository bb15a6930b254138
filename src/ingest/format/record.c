/*
 * record.c
 *	  From the parts of a line or document to samples, or to a reject.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "ingest/format/number.h"
#include "ingest/format/record.h"
#include "ingest/format/sample_time.h"

/* So much UTF-8 is too long for a metric in any encoding. */
#define LONG_METRIC (MAX_MULTIBYTE_CHAR_LEN * (SERIES_MAX_METRIC_BYTES + 1))

Slice
slice_from_server(const char *text)
{
	char *copy = pstrdup(pg_server_to_any(text, (int) strlen(text), PG_UTF8));

	return (Slice){copy, (int) strlen(copy)};
}

/* The argument holds more than ASCII, so the result is a new C string. */
static void
convert_to_server(void *argument)
{
	Slice *text = argument;
	const char *converted = pg_any_to_server(text->data, text->size, PG_UTF8);

	*text = (Slice){converted, (int) strlen(converted)};
}

/*
 * Leave ASCII alone, and give other text as a copy in the record's memory, or
 * after a fault with NULL data.
 */
static pg_noinline Slice
to_server(Parser *parser, Slice text)
{
	int i = 0;

	while (i < text.size && !IS_HIGHBIT_SET(text.data[i]))
		i++;
	if (i == text.size)
		return text;
	if (!parser_try(parser, convert_to_server, &text))
	{
		parser_fault_in(parser, "text", text,
						"has a character that the database's encoding lacks");
		return (Slice){0};
	}
	text.data = MemoryContextStrdup(parser->scratch, text.data);
	return text;
}

bool
parser_add_label(Parser *parser, Slice name, Slice value)
{
	if (value.size == 0)
		return true;
	if (parser->label_count == SERIES_MAX_LABELS)
		return parser_fault(parser, "the series exceeds the limit of %d labels",
							SERIES_MAX_LABELS);
	if (unlikely(parser->convert))
	{
		name = to_server(parser, name);
		value = to_server(parser, value);
		if (!name.data || !value.data)
			return false;
	}

	/* The key has the whole check, but would repeat it for every field. */
	if (unlikely(name.size + value.size > SERIES_MAX_LABEL_BYTES))
		return parser_fault(parser,
							"the series exceeds the limit of %d KiB of labels",
							SERIES_MAX_LABEL_BYTES / 1024);
	parser->labels[parser->label_count++] = (Label){name, value};
	return true;
}

bool
parser_add_tag(Parser *parser, Slice name, Slice value)
{
	bool renamed = false;
	bool displaced = false;

	for (int i = 0; i < parser->rename_count; i++)
	{
		const Utf8Mapping *mapping = &parser->renames[i];

		if (slice_is(name, mapping->path))
		{
			if (!parser_add_label(parser, mapping->name, value))
				return false;
			renamed = true;
		}
		else if (slice_is(name, mapping->name))
			displaced = true;
	}
	if (renamed)
		return true;

	/* Another tag has taken this one's name.  Prometheus does the same. */
	if (displaced && value.size > 0)
	{
		MemoryContext caller = MemoryContextSwitchTo(parser->scratch);

		name.data = psprintf("exported_%.*s", name.size, name.data);
		name.size = (int) strlen(name.data);
		MemoryContextSwitchTo(caller);
	}
	return parser_add_label(parser, name, value);
}

Slice
parser_join_metric(Parser *parser, Slice prefix, Slice suffix)
{
	StringInfo metric = &parser->metric;

	/* One that is too long stays so, but is not copied for every field. */
	if (unlikely(prefix.size > LONG_METRIC))
	{
		prefix.size = LONG_METRIC;
		while ((prefix.data[prefix.size] & 0xC0) == 0x80)
			prefix.size--; /* to the start of a character */
	}

	resetStringInfo(metric);
	enlargeStringInfo(metric, prefix.size + 1 + suffix.size);
	memcpy(metric->data, prefix.data, prefix.size);
	metric->data[prefix.size] = '_';
	memcpy(metric->data + prefix.size + 1, suffix.data, suffix.size);
	return (Slice){metric->data, prefix.size + 1 + suffix.size};
}

static inline unsigned char
first_byte(Slice text)
{
	return text.size > 0 ? text.data[0] : 0;
}

/*
 * Sort by first bytes, which is nearly always the whole order, and spares
 * series_key_build a qsort.
 */
static void
presort_labels(Label *labels, int count)
{
	for (int i = 1; i < count; i++)
	{
		Label label = labels[i];
		int j = i;

		for (; j > 0 && first_byte(labels[j - 1].name) > first_byte(label.name);
			 j--)
			labels[j] = labels[j - 1];
		labels[j] = label;
	}
}

/* Set the record's key_labels, or its key_problem. */
static pg_noinline void
build_first_key(Parser *parser, Slice metric)
{
	StringInfo key = &parser->key;

	presort_labels(parser->labels, parser->label_count);
	parser->key_problem =
		series_key_build(key, metric, parser->labels, parser->label_count);
	if (!parser->key_problem)
		parser->key_labels =
			slice_between(key->data + metric.size + 1, key->data + key->len);
}

/*
 * Give the key of the metric with the record's labels; or return why not.  The
 * fields of a record share its labels, which are sorted and checked only once.
 */
static inline const char *
build_key(Parser *parser, Slice metric, Slice *key)
{
	StringInfo room = &parser->next_key;
	Slice labels = parser->key_labels;

	if (unlikely(metric.size == 0 || metric.size > SERIES_MAX_METRIC_BYTES))
		return series_key_build(room, metric, NULL, 0);
	if (labels.data == NULL)
	{
		if (!parser->key_problem)
			build_first_key(parser, metric);
		*key = (Slice){parser->key.data, parser->key.len};
		return parser->key_problem;
	}

	key->size = metric.size + 1 + labels.size;
	if (unlikely(key->size >= room->maxlen))
		enlargeStringInfo(room, key->size);
	key->data = memcpy(room->data, metric.data, metric.size);
	room->data[metric.size] = '\0';
	memcpy(room->data + metric.size + 1, labels.data, labels.size);
	return NULL;
}

void
parser_emit(Parser *parser, Slice metric, TimestampTz time, Slice value)
{
	CrSample sample = {.time = time};
	const char *problem = NULL;
	Slice name = metric;
	Slice key = {0};

	if (!number_read_value(parser, value, &sample.value, &problem))
	{
		if (problem)
			parser_fault_in_value(parser, metric, value, problem);
		else
			parser_no_value(parser, metric);
		return;
	}
	if (unlikely(!time_is_in_range(time)))
	{
		parser_fault(parser,
					 "the sample has no time, and the broker's time "
					 "for its message is %s",
					 time == DT_NOBEGIN ? "missing" : "out of range");
		return;
	}
	if (unlikely(parser->convert) &&
		(name = to_server(parser, metric)).data == NULL)
		return;

	problem = build_key(parser, name, &key);
	if (unlikely(name.data != metric.data))
		pfree(unconstify(char *, name.data));
	if (!problem && unlikely(parser->warnings.messages_left > 0))
		warnings_watch_key(&parser->warnings, key);
	if (!problem)
		problem = parser->sink->sample(parser->sink, key, sample);
	if (unlikely(problem))
		parser_fault(parser, "%.*s",
					 pg_mbcliplen(problem, (int) strlen(problem),
								  sizeof(parser->fault) - 1),
					 problem);
}

/* The first counter whose path is not before the metric. */
static int
find_counter(const Parser *parser, Slice metric)
{
	int low = 0;
	int high = parser->counter_count;

	while (low < high)
	{
		int middle = low + (high - low) / 2;

		if (slice_compare(parser->counters[middle].path, metric) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool
counter_matches(const Parser *parser, int index, Slice metric)
{
	return index < parser->counter_count &&
		   slice_is(parser->counters[index].path, metric);
}

bool
parser_wants(const Parser *parser, Slice metric, bool like_counter)
{
	if (parser->counter_count == 0)
		return like_counter;
	return counter_matches(parser, find_counter(parser, metric), metric);
}

void
parser_emit_wanted(Parser *parser, Slice metric, TimestampTz time, Slice value)
{
	if (parser->counter_count == 0)
		parser_emit(parser, metric, time, value);
	else
		for (int i = find_counter(parser, metric);
			 counter_matches(parser, i, metric); i++)
			parser_emit(parser, parser->counters[i].name, time, value);
}
