/*
 * prometheus.c
 *	  The prometheus format: the text exposition format, and OpenMetrics.
 *
 *	  metric[{label="value",...}] value [time] [# exemplar]
 *	  {"metric","label"="value",...} value [time] [# exemplar]
 *
 * The steps below return where they stopped, or NULL after a fault.
 */
#include "postgres.h"

#include "ingest/format/label_cache.h"
#include "ingest/format/lines.h"
#include "ingest/format/prometheus.h"
#include "ingest/format/prometheus_created.h"
#include "ingest/format/prometheus_syntax.h"
#include "ingest/format/record.h"
#include "ingest/format/sample_time.h"

#define END_MARK "# EOF"

typedef struct PrometheusState
{
	LabelCache *label_cache;
	CreatedTimes created;
} PrometheusState;

typedef struct Page
{
	Parser *parser;
	LabelCache *label_cache;
	const CreatedTimes *created; /* NULL unless zeros are wanted */
	bool open_metrics;
	Slice line;
	bool timed; /* the line gave a time that could be read */

	/* The lines of a scrape share one time, which is read once. */
	Slice time_text;
	TimestampTz time;
} Page;

typedef struct Series
{
	Slice metric;
	bool quantile;
} Series;

/* Read one label, or the metric's name where that stands among them. */
static inline const char *
read_label(Parser *parser, const char *p, const char *end, void *arg)
{
	Series *series = arg;
	bool quoted = p < end && *p == '"';
	Slice name = LITERAL("");
	Slice value = LITERAL("");

	p = read_name(parser, p, end, "a label", &name);
	if (!p)
		return NULL;
	p = skip_blanks(p, end);
	if (p == end || *p != '=')
	{
		if (!quoted || series->metric.size > 0)
			return lines_expected(parser, "\"=\"", p, end);
		series->metric = name;
		return p;
	}

	p = skip_blanks(p + 1, end);
	if (p == end || *p != '"')
		return lines_expected(parser, "a quoted value", p, end);
	p = read_quoted(parser, p, end, &value);
	if (!p)
		return NULL;
	if (series->metric.size == 0 && slice_is(name, LITERAL("__name__")))
		series->metric = value;
	else if (!parser_add_tag(parser, name, value))
		return NULL;
	series->quantile |= is_quantile_label(name);
	return p;
}

/*
 * The text format counts whole milliseconds, and OpenMetrics seconds.  Writers
 * mix the two up, so the magnitude decides between them where it can.
 */
static bool
read_time(Page *page, Slice text)
{
	bool whole = !memchr(text.data, '.', text.size);
	EpochUnits units = {whole && !page->open_metrics ? TIME_UNIT_MS
													 : TIME_UNIT_BY_FORMAT,
						TIME_UNIT_MS};
	TimestampTz time;

	if (!time_read_epoch(page->parser, text, units, &time))
		return false;
	page->time_text = text;
	page->time = time;
	return true;
}

/* Read what follows the labels. */
static void
read_value_and_time(Page *page, const char *p, const char *end, Slice metric)
{
	Parser *parser = page->parser;
	Slice value = next_word(p, end);
	TimestampTz time;

	if (value.size == 0)
	{
		lines_expected(parser, "a value", end, end);
		return;
	}
	p = skip_blanks(slice_end(value), end);
	if (p < end && slice_is(slice_between(p, end), page->time_text))
		page->timed = true;
	else if (p < end && *p != '#')
	{
		Slice text = next_word(p, end);

		p = skip_blanks(slice_end(text), end);
		if (p < end && *p != '#')
		{
			lines_expected(parser, "the end after a value and a time", p, end);
			return;
		}
		if (!read_time(page, text))
			return;
		page->timed = true;
	}
	time = page->timed ? page->time : parser->message_time;
	if (unlikely(page->created) &&
		time <= page->created->latest + START_MAX_AGE)
		parser_set_start(parser,
						 created_times_find(page->created, parser, page->line));
	parser_emit_text(parser, metric, time, value);
}

/* Read a line from its labels on.  Return the labels' text, if it has any. */
static Slice
read_labels_and_value(Page *page, Slice line, const char *p, Series *series,
					  MetricType type)
{
	const char *end = slice_end(line);
	const char *labels = p;
	bool named = series->metric.size > 0;

	if (p < end && *p == '{')
		p = read_labels(page->parser, p, end, read_label, series);
	if (p && series->metric.size == 0)
		p = lines_expected(page->parser, "a metric", line.data, end);
	if (!p)
		return LITERAL("");
	if (!named)
		type = parser_declared_type(page->parser, series->metric);
	if (type == METRIC_UNKNOWN && series->quantile)
		type = METRIC_GAUGE;
	if (parser_wants(page->parser, series->metric, type))
		read_value_and_time(page, p, end, series->metric);
	return slice_between(labels, p);
}

/*
 * From the brace at "p" to the line's last.  That is more than the labels if an
 * exemplar follows, but then it is not in the cache either.
 */
static inline Slice
guess_labels(const char *p, const char *end)
{
	while (end > p && end[-1] != '}')
		end--;
	return slice_between(p, end);
}

/* Such a stream keeps what it names, whatever a page declares. */
static inline bool
goes_by_names(const Parser *parser)
{
	return !parser->rules.all_counters && parser->rules.pattern_count == 0;
}

static void
read_sample(Page *page, Slice line)
{
	Parser *parser = page->parser;
	const char *end = slice_end(line);
	const char *p = skip_name(line.data, end);
	Slice metric = slice_between(line.data, p);
	bool named = metric.size > 0;
	MetricType type = named && !goes_by_names(parser)
						  ? parser_declared_type(parser, metric)
						  : METRIC_UNKNOWN;
	LabelCacheSlot *slot = NULL;
	Slice labels = {0};

	if (named && !parser_wants(parser, metric, type))
		return;
	p = skip_blanks(p, end);
	if (named && p < end && *p == '{' &&
		(labels = guess_labels(p, end)).size > 0)
	{
		slot = label_cache_slot(page->label_cache, labels);
		parser->key_labels = label_cache_get(slot, labels);
		if (parser->key_labels.data)
		{
			read_value_and_time(page, slice_end(labels), end, metric);
			return;
		}
	}

	Series series = {.metric = metric};

	/* What a label "quantile" means depends on the metric. */
	if (read_labels_and_value(page, line, p, &series, type).size ==
			labels.size &&
		slot && parser->key_labels.data && !series.quantile)
		label_cache_put(slot, labels, parser->key_labels);
}

/* Read " name text", which follows a comment's keyword. */
static bool
read_subject(Parser *parser, const char *p, const char *end, Slice *name,
			 Slice *text)
{
	if (p == end || !is_blank(*p))
		return false;
	p = read_name(parser, skip_blanks(p, end), end, "a metric", name);
	if (!p || p == end || !is_blank(*p))
		return false;
	*text = slice_between(skip_blanks(p, end), end);
	return true;
}

static bool
read_type(Parser *parser, const char *p, const char *end)
{
	Families *families = parser_families(parser);
	Slice name = {0};
	Slice text;
	FamilyType type;

	if (!read_subject(parser, p, end, &name, &text) ||
		!family_type_read(text, &type))
		return false;
	families_declare(families, families_enter(families, name), type);
	return true;
}

static void
read_description(Parser *parser, const char *p, const char *end, bool is_help)
{
	Slice name = {0};
	Slice text;

	if (!read_subject(parser, p, end, &name, &text))
		return;
	if (memchr(text.data, '\\', text.size))
		text = unescape(parser, text);
	parser_declare(parser, name, FAMILY_UNKNOWN, is_help ? LITERAL("") : text,
				   is_help ? text : LITERAL(""));
}

/*
 * A TYPE that cannot be read would let a gauge pass for a counter.  So it is a
 * reject, unless it may be prose, or the stream goes by names alone.
 */
static void
read_comment(Parser *parser, Slice line)
{
	const char *end = slice_end(line);
	const char *first = skip_blanks(line.data + 1, end);
	const char *p = first;

	while (p < end && invisible_size(p, end))
		p = skip_blanks(p + invisible_size(p, end), end);
	if (end - p <= 4)
		return;
	if (memcmp(p, "HELP", 4) == 0 || memcmp(p, "UNIT", 4) == 0)
		read_description(parser, p + 4, end, *p == 'H');
	else if ((memcmp(p, "TYPE", 4) == 0 || pg_strncasecmp(p, "TYPE", 4) == 0) &&
			 (p > first || !read_type(parser, p + 4, end)) &&
			 memcmp(p, "TYPE", 4) == 0 &&
			 (is_blank(p[4]) || IS_HIGHBIT_SET(p[4])) && !goes_by_names(parser))
	{
		parser_fault_in(parser, "comment", line,
						"does not declare a metric and a known type");
		return;
	}
	parser_forget_fault(parser);
}

static bool
has_end_mark(Slice message)
{
	Slice text = slice_trim(message);
	int start = text.size - (int) strlen(END_MARK);

	return start > 0 && is_space(text.data[start - 1]) &&
		   memcmp(text.data + start, END_MARK, strlen(END_MARK)) == 0;
}

/* A rejected line keeps the mark, which gives its time a unit. */
static Slice
with_end_mark(Parser *parser, Slice line)
{
	Slice mark = LITERAL("\n" END_MARK);
	char *text = MemoryContextAlloc(parser->scratch, line.size + mark.size);

	memcpy(text, line.data, line.size);
	memcpy(text + line.size, mark.data, mark.size);
	return (Slice){text, line.size + mark.size};
}

static void
read_message(Parser *parser, Slice message)
{
	PrometheusState *state = parser->state;
	Page page = {.parser = parser,
				 .label_cache = state->label_cache,
				 .open_metrics = has_end_mark(message),
				 .time_text = LITERAL("")};
	Lines lines = lines_open(parser, message);
	Slice line;

	label_cache_begin_message(state->label_cache, parser->given_changes);
	if (parser->zero_at_start)
	{
		created_times_read(&state->created, parser, message);
		page.created = state->created.count > 0 ? &state->created : NULL;
	}
	while (lines_next(&lines, &line))
	{
		page.timed = false;
		page.line = line;
		if (line.data[0] == '#')
			read_comment(parser, line);
		else
			read_sample(&page, line);
		if (page.open_metrics && page.timed && parser_has_fault(parser))
			line = with_end_mark(parser, line);
		parser_end_record(parser, line);
	}
}

static void *
prepare(const Stream *stream)
{
	PrometheusState *state = palloc0(sizeof(PrometheusState));

	state->label_cache = label_cache_create();
	state->created = created_times_make();
	return state;
}

const Format prometheus_format = {"prometheus", prepare, read_message};
