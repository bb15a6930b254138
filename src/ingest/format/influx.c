/*
 * influx.c
 *	  The influx format: InfluxDB's line protocol.
 *
 *	  measurement[,tag=value...] field=value[,field=value...] [time]
 *
 * The time comes last, so a line's fields are walked twice: to check them, and
 * to pass them on.  The steps below return where they stopped, or NULL after a
 * fault.
 */
#include "postgres.h"

#include "ingest/format/influx.h"
#include "ingest/format/invisible.h"
#include "ingest/format/lines.h"
#include "ingest/format/record.h"
#include "ingest/format/sample_time.h"

/* Writers choose a precision, and a broker does not pass that choice on. */
static const EpochUnits time_units = {TIME_UNIT_NS, TIME_UNIT_NS};

typedef struct Point
{
	Parser *parser;
	const char *end;		 /* of the line */
	const char *message_end; /* how far a string may take "end" */
	Slice measurement;
	const char *tags;
	const char *fields;
	Slice time;
} Point;

/*
 * A backslash escapes only what would end the name, and otherwise stands for
 * itself, also before another: Telegraf writes the tag \\nas\backup as it is.
 */
static bool
is_escape(const char *p, const char *end, bool in_measurement)
{
	return *p == '\\' && end - p > 1 &&
		   (p[1] == ',' || p[1] == ' ' || (p[1] == '=' && !in_measurement));
}

/* Find a comma, a space or "stop" that is not escaped. */
static const char *
skip_name(const char *p, const char *end, char stop)
{
	while (p < end && *p != ',' && *p != ' ' && *p != stop)
		p += is_escape(p, end, false) ? 2 : 1;
	return p;
}

static Slice
unescape(Parser *parser, const char *p, const char *end, bool in_measurement)
{
	char *start;
	char *out;

	if (!memchr(p, '\\', end - p))
		return slice_between(p, end);
	start = out = MemoryContextAlloc(parser->scratch, end - p);
	while (p < end)
	{
		p += is_escape(p, end, in_measurement);
		*out++ = *p++;
	}
	return slice_between(start, out);
}

/*
 * Has a tag's value that ends in a backslash swallowed the next tag, as in
 * path=C:\,host=a?  A writer that meant the comma would have escaped the "=".
 */
static bool
swallows_tag(const char *p, const char *end)
{
	bool comma = false;

	for (p = memchr(p, '\\', end - p); p && p < end; p++)
	{
		if (is_escape(p, end, false))
			comma |= *++p == ',';
		else if (*p == '=' && comma)
			return true;
	}
	return false;
}

/* Pass over a name and its "=". */
static const char *
skip_key(const Point *point, const char *p, const char *expected)
{
	const char *stop = skip_name(p, point->end, '=');

	if (stop == p || stop == point->end || *stop != '=')
		return lines_expected(point->parser, expected, p, point->end);
	return stop + 1;
}

static const char *
walk_tags(const Point *point, bool add)
{
	Parser *parser = point->parser;
	const char *p = point->tags;

	while (p < point->end && *p == ',')
	{
		const char *name = p + 1;
		const char *value = skip_key(point, name, "tag=value");

		if (!value)
			return NULL;
		p = skip_name(value, point->end, ',');
		if (!add)
			continue;
		if (swallows_tag(value, p))
		{
			parser_fault_in(
				parser, "tag", slice_between(name, p),
				"has a value that ends in a backslash, or an \"=\" that is not escaped");
			return NULL;
		}
		if (!parser_add_tag(parser, unescape(parser, name, value - 1, false),
							unescape(parser, value, p, false)))
			return NULL;
	}
	return p;
}

/* Pass over a field's value.  A string may hold line feeds. */
static const char *
skip_value(Point *point, const char *p)
{
	if (p == point->end || *p != '"')
	{
		while (p < point->end && *p != ',' && !is_blank(*p))
			p++;
		return p;
	}

	for (p++; p < point->message_end && *p != '"'; p++)
		p += *p == '\\' && point->message_end - p > 1;
	if (p >= point->end)
		point->end = slice_end(
			slice_trim(slice_between(p, find_line_end(p, point->message_end))));
	if (p < point->message_end)
		return p + 1;
	parser_fault(point->parser, "invalid line: a string is not closed");
	return NULL;
}

/* A line seems to lack fields if a tab or the like joins them to a name. */
static void
blame_false_space(const Point *point)
{
	for (const char *p = point->measurement.data + 1; p < point->fields; p++)
		if (invisible_size(p, point->fields))
		{
			parser_forget_fault(point->parser);
			lines_expected(point->parser, "a space", p, point->end);
			return;
		}
}

/* Check the syntax, and find the parts. */
static bool
read_point(Point *point, const char *p)
{
	point->tags = skip_name(p, point->end, ',');
	point->measurement = slice_between(p, point->tags);
	if (point->tags == p)
	{
		lines_expected(point->parser, "a measurement", p, point->end);
		return false;
	}
	p = walk_tags(point, false);
	if (!p)
		return false;

	p = point->fields = skip_blanks(p, point->end);
	for (;;)
	{
		bool first = p == point->fields;

		p = skip_key(point, p, "field=value");
		if (!p && first)
			blame_false_space(point);
		p = p ? skip_value(point, p) : NULL;
		if (!p)
			return false;
		if (p == point->end || is_blank(*p))
			break;
		if (*p != ',')
		{
			lines_expected(point->parser, "\",\" or a space", p, point->end);
			return false;
		}
		p++;
	}
	point->time = slice_between(skip_blanks(p, point->end), point->end);
	return true;
}

static bool
is_word(Slice text, Slice word)
{
	return (text.size == 1 || text.size == word.size) &&
		   pg_strncasecmp(text.data, word.data, text.size) == 0;
}

static bool
is_text_or_boolean(Slice value)
{
	return value.size > 0 && !is_digit(value.data[0]) &&
		   (value.data[0] == '"' || is_word(value, LITERAL("true")) ||
			is_word(value, LITERAL("false")));
}

static Slice
without_suffix(Slice value)
{
	const char *end = slice_end(value);

	if (value.size > 1 && (end[-1] == 'i' || end[-1] == 'u') &&
		is_digit(end[-2]))
		value.size--;
	return value;
}

/* Read what the samples of a point share. */
static bool
begin_samples(const Point *point, TimestampTz *time)
{
	*time = point->parser->message_time;
	return (point->time.size == 0 ||
			time_read_epoch(point->parser, point->time, time_units, time)) &&
		   walk_tags(point, true);
}

static void
emit_point(Point *point)
{
	Parser *parser = point->parser;
	Slice measurement = unescape(parser, point->measurement.data,
								 slice_end(point->measurement), true);
	TimestampTz time;
	bool begun = false;

	for (const char *name = point->fields;;)
	{
		const char *equals = skip_name(name, point->end, '=');
		const char *stop = skip_value(point, equals + 1);
		Slice value = slice_between(equals + 1, stop);
		Slice metric = parser_join_metric(
			parser, measurement, unescape(parser, name, equals, false));

		if (is_text_or_boolean(value)
				? parser_names(parser, metric)
				: parser_wants(parser, metric, METRIC_UNKNOWN))
		{
			if (!begun && !begin_samples(point, &time))
				return;
			begun = true;
			parser_emit_text(parser, metric, time, without_suffix(value));
		}
		if (stop == point->end || *stop != ',')
			return;
		name = stop + 1;
		CHECK_FOR_INTERRUPTS();
	}
}

/*
 * Is a point whose string ran past its line valid to its end?  If not, the
 * string was more likely never closed, and the other lines are points.
 */
static bool
check_long_point(const Point *point, Slice text)
{
	TimestampTz time;

	return parser_check_text(point->parser, text) &&
		   (point->time.size == 0 ||
			time_read_epoch(point->parser, point->time, time_units, &time));
}

static void
read_message(Parser *parser, Slice message)
{
	Lines lines = lines_open(parser, message);
	const char *tried = message.data; /* how far a string ran in vain */
	Slice line;

	while (lines_next(&lines, &line))
	{
		const char *end = slice_end(line);

		/* To search those lines again could take quadratic time. */
		Point point = {.parser = parser,
					   .end = end,
					   .message_end = end < tried ? end : lines.end};

		if (line.data[0] == '#')
			continue;

		bool valid = read_point(&point, line.data);

		if (point.end > end)
		{
			Slice text = slice_between(line.data, point.end);

			if (valid && check_long_point(&point, text))
			{
				line = text;
				lines.next = point.end;
			}
			else
			{
				tried = point.end;
				point.end = point.message_end = end;
				parser_forget_fault(parser);
				valid = read_point(&point, line.data);
			}
		}
		if (valid)
			emit_point(&point);
		parser_end_record(parser, line);
	}
}

const Format influx_format = {"influx", NULL, read_message};
