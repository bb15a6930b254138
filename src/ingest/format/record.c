/*
 * record.c
 *	  From the parts of a line or document to samples, or to a reject.
 */
#include "postgres.h"

#include <math.h>

#include "common/shortest_dec.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"

#include "ingest/format/number.h"
#include "ingest/format/record.h"
#include "ingest/format/sample_time.h"

/* So much UTF-8 is too long for a metric in any encoding. */
#define LONG_METRIC (MAX_MULTIBYTE_CHAR_LEN * (SERIES_MAX_METRIC_BYTES + 1))

/* The argument holds more than ASCII, so the result is a new C string. */
static void
convert_to_server(void *argument)
{
	Slice *text = argument;
	const char *converted = pg_any_to_server(text->data, text->size, PG_UTF8);

	*text = slice_of(converted);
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
	if (parser->label_count >= SERIES_MAX_LABELS)
		return parser_fault(parser, TOO_MANY_LABELS);
	if (unlikely(parser->convert))
	{
		name = to_server(parser, name);
		value = to_server(parser, value);
		if (!name.data || !value.data)
			return false;
	}

	/* The key has the whole check, but would repeat it for every field. */
	if (unlikely(name.size + value.size > SERIES_MAX_LABEL_BYTES))
		return parser_fault(parser, LABELS_TOO_LONG);
	parser->labels[parser->label_count++] = (Label){name, value};
	return true;
}

/* For a label whose name another has taken.  Prometheus does the same. */
static Slice
displaced_name(Parser *parser, Slice name)
{
	MemoryContext caller = MemoryContextSwitchTo(parser->scratch);

	name.data = psprintf("exported_%.*s", name.size, name.data);
	name.size = (int) strlen(name.data);
	MemoryContextSwitchTo(caller);
	return name;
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

	if (displaced && value.size > 0)
		name = displaced_name(parser, name);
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

static void
add_given_labels(Parser *parser)
{
	int own_count = parser->label_count;

	for (int i = 0; i < parser->given_count; i++)
	{
		Label given = parser->given[i];

		for (Label *own = parser->labels; own < parser->labels + own_count;
			 own++)
			if (slice_is(own->name, given.name) &&
				!slice_is(own->value, given.value))
				own->name = displaced_name(parser, own->name);
		parser->labels[parser->label_count++] = given;
	}
}

/* Set the record's key_labels, or its key_problem. */
static pg_noinline void
build_first_key(Parser *parser, Slice metric)
{
	StringInfo key = &parser->key;

	add_given_labels(parser);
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

static pg_attribute_always_inline void
emit_sample(Parser *parser, Slice metric, MetricType type, CrSample sample)
{
	TimestampTz time = sample.time;
	const char *problem;
	Slice name = metric;
	Slice key = {0};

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
	else if (unlikely(parser->start >= time - START_MAX_AGE) &&
			 time_is_in_range(parser->start) && type != METRIC_GAUGE &&
			 sample.value.whole <= cr_counter_limit(parser->value_type))
		parser->sink->start(parser->sink, key, parser->start, time);
}

void
parser_emit_as(Parser *parser, Slice name, MetricType type, TimestampTz time,
			   Slice value)
{
	CrSample sample = {.time = time};
	const char *problem = NULL;

	if (likely(number_read_value(parser, value, type, &sample.value, &problem)))
		emit_sample(parser, name, type, sample);
	else if (problem)
		parser_fault_in_value(parser, name, value, problem);
	else
		parser_no_value(parser, name);
}

void
parser_emit_text(Parser *parser, Slice metric, TimestampTz time, Slice value)
{
	if (parser->name_count == 0)
		parser_emit_as(parser, metric, parser->type, time, value);
	for (int i = 0; i < parser->name_count; i++)
		parser_emit_as(parser, parser->names[i].name, parser->names[i].type,
					   time, value);
}

/* For a value that needs no check. */
static void
emit_value(Parser *parser, Slice metric, CrSample sample)
{
	bool named = parser->name_count > 0;

	for (int i = 0; i < Max(parser->name_count, 1); i++)
		emit_sample(parser, named ? parser->names[i].name : metric,
					named ? parser->names[i].type : parser->type, sample);
}

void
parser_emit_stale(Parser *parser, Slice metric, TimestampTz time)
{
	if (parser->kind == CR_FLOAT)
		emit_value(parser, metric, (CrSample){time, {.whole = CR_STALE_BITS}});
}

/*
 * Binary values that a counter cannot have go by way of their text, so that one
 * piece of code decides on them and words the reject.
 */
static pg_noinline void
emit_unusual_double(Parser *parser, Slice metric, TimestampTz time,
					double value)
{
	char text[DOUBLE_SHORTEST_DECIMAL_LEN];

	/* The shortest digits of a large whole number are another number's. */
	if (parser->kind == CR_WHOLE && FLOAT8_FITS_IN_INT64(value) &&
		value == rint(value))
		parser_emit_signed(parser, metric, time, (int64) value);
	else if (parser->kind == CR_WHOLE && value >= 0x1p63 && value < 0x1p64)
		parser_emit_unsigned(parser, metric, time, (uint64) value);
	else
		parser_emit_text(
			parser, metric, time,
			(Slice){text, double_to_shortest_decimal_bufn(value, text)});
}

void
parser_emit_double(Parser *parser, Slice metric, TimestampTz time, double value)
{
	CrSample sample = {time, {.real = value}};

	if (likely(parser->kind == CR_FLOAT &&
			   cr_value_is_valid(CR_FLOAT, sample.value)))
		emit_value(parser, metric, sample);
	else if (cr_value_is_stale(CR_FLOAT, sample.value))
		parser_emit_stale(parser, metric, time);
	else
		emit_unusual_double(parser, metric, time, value);
}

void
parser_emit_unsigned(Parser *parser, Slice metric, TimestampTz time,
					 uint64 value)
{
	char text[MAXINT8LEN + 1];

	if (parser->kind == CR_FLOAT)
		emit_value(parser, metric, (CrSample){time, {.real = (double) value}});
	else if (value <= cr_counter_limit(parser->value_type))
		emit_value(parser, metric, (CrSample){time, {.whole = value}});
	else
		parser_emit_text(parser, metric, time,
						 (Slice){text, pg_ulltoa_n(value, text)});
}

void
parser_emit_signed(Parser *parser, Slice metric, TimestampTz time, int64 value)
{
	char text[MAXINT8LEN + 1];

	if (value >= 0)
		parser_emit_unsigned(parser, metric, time, (uint64) value);
	else
		parser_emit_text(parser, metric, time,
						 (Slice){text, pg_lltoa(value, text)});
}

/* The view "metrics" could not show text that the database's encoding lacks. */
static Slice
if_convertible(Parser *parser, Slice text)
{
	Slice converted = text;

	for (int i = 0; i < text.size; i++)
		if (IS_HIGHBIT_SET(text.data[i]))
			return parser_try(parser, convert_to_server, &converted)
					   ? text
					   : LITERAL("");
	return text;
}

void
parser_declare(Parser *parser, Slice name, FamilyType type, Slice unit,
			   Slice help)
{
	Families *families = parser_families(parser);
	Family *family = families_enter(families, name);

	if (type != FAMILY_UNKNOWN)
		families_declare(families, family, type);
	if (unlikely(parser->convert))
	{
		unit = if_convertible(parser, unit);
		help = if_convertible(parser, help);
	}
	families_describe(families, family, unit, help);
}
