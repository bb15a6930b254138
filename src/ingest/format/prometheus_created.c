/*
 * prometheus_created.c
 *	  The start times that a Prometheus page gives in its _created lines.
 *
 * The line x_created stands for the counter x or x_total with the same labels,
 * and for x_sum, x_count and each x_bucket.  Faults are left for the reading of
 * the page itself to find.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "glue/calendar.h"
#include "ingest/format/number.h"
#include "ingest/format/prometheus_created.h"
#include "ingest/format/prometheus_syntax.h"
#include "ingest/format/record.h"
#include "ingest/format/sample_time.h"

#define CREATED LITERAL("_created")

typedef struct CreatedTime
{
	uint64 series; /* a hash of its family and labels */
	TimestampTz time;
} CreatedTime;

/* The hashes of labels are added up, as their order does not matter. */
typedef struct SeriesText
{
	Slice metric;
	uint64 labels;
	uint64 bound; /* the part of that for "le" */
} SeriesText;

static uint64
hash_text(Slice text, uint64 seed)
{
	return hash_bytes_extended((const uint8 *) text.data, text.size, seed);
}

static const char *
read_label(Parser *parser, const char *p, const char *end, void *arg)
{
	SeriesText *series = arg;
	Slice name = LITERAL("");
	Slice value = LITERAL("");
	uint64 hash;

	p = read_name(parser, p, end, "a label", &name);
	if (!p || (p = skip_blanks(p, end)) == end || *p != '=')
	{
		series->metric = name;
		return p;
	}
	p = skip_blanks(p + 1, end);
	p = p < end && *p == '"' ? read_quoted(parser, p, end, &value) : NULL;
	hash = value.size > 0 ? hash_text(value, hash_text(name, 0)) : 0;
	if (series->metric.size == 0 && slice_is(name, LITERAL("__name__")))
		series->metric = value;
	else
		series->labels += hash;
	if (slice_is(name, LITERAL("le")))
		series->bound = hash;
	return p;
}

/* Return where the labels end, or NULL. */
static const char *
read_series(Parser *parser, Slice line, SeriesText *series)
{
	const char *end = slice_end(line);
	const char *p = skip_name(line.data, end);

	*series = (SeriesText){.metric = slice_between(line.data, p)};
	p = skip_blanks(p, end);
	if (p == end || *p != '{')
		return p;
	return read_labels(parser, p, end, read_label, series);
}

static bool
has_suffix(Slice metric, Slice suffix)
{
	return metric.size > suffix.size && memcmp(slice_end(metric) - suffix.size,
											   suffix.data, suffix.size) == 0;
}

/* The value counts seconds, whatever time.unit says of the samples' times. */
static bool
read_created(Parser *parser, Slice line, CreatedTime *created)
{
	SeriesText series;
	const char *p = read_series(parser, line, &series);
	Decimal seconds;
	uint64 usecs;
	bool exact;

	if (!p || !has_suffix(series.metric, CREATED) ||
		!decimal_read(next_word(p, slice_end(line)), &seconds) ||
		seconds.negative || !decimal_scale(&seconds, 6, &usecs, &exact) ||
		usecs >= (uint64) (END_TIME - UNIX_EPOCH))
		return false;
	*created =
		(CreatedTime){hash_text(metric_stem(series.metric), series.labels),
					  (int64) usecs + UNIX_EPOCH};
	return true;
}

static int
compare_series(const void *first, const void *second)
{
	uint64 a = ((const CreatedTime *) first)->series;
	uint64 b = ((const CreatedTime *) second)->series;

	return (a > b) - (a < b);
}

CreatedTimes
created_times_make(void)
{
	return (CreatedTimes){
		.memory = AllocSetContextCreate(CurrentMemoryContext,
										"counter_rate created times",
										ALLOCSET_DEFAULT_SIZES),
		.latest = DT_NOBEGIN};
}

static bool
ends_line(char c)
{
	return c == '\n' || c == '\r';
}

void
created_times_read(CreatedTimes *created, Parser *parser, Slice page)
{
	MemoryContext caller = MemoryContextSwitchTo(created->memory);
	const char *end = slice_end(page);
	const char *p = page.data;
	StringInfoData times;

	MemoryContextReset(created->memory);
	initStringInfo(&times);
	MemoryContextSwitchTo(caller);
	created->latest = DT_NOBEGIN;
	while ((p = memmem(p, end - p, CREATED.data, CREATED.size)) != NULL)
	{
		const char *start = p;
		CreatedTime time;

		while (start > page.data && !ends_line(start[-1]))
			start--;
		while (p < end && !ends_line(*p))
			p++;
		if (read_created(parser,
						 slice_between(skip_spaces_and_marks(start, p), p),
						 &time))
		{
			appendBinaryStringInfo(&times, (const char *) &time, sizeof(time));
			created->latest = Max(created->latest, time.time);
		}
		parser_forget_fault(parser);
		CHECK_FOR_INTERRUPTS();
	}
	created->times = (CreatedTime *) times.data;
	created->count = times.len / (int) sizeof(CreatedTime);
	qsort(created->times, created->count, sizeof(CreatedTime), compare_series);
}

static const CreatedTime *
find(const CreatedTimes *created, Slice family, uint64 labels)
{
	CreatedTime key = {hash_text(family, labels)};

	return bsearch(&key, created->times, created->count, sizeof(CreatedTime),
				   compare_series);
}

TimestampTz
created_times_find(const CreatedTimes *created, Parser *parser, Slice line)
{
	SeriesText series;
	const CreatedTime *found;

	if (!read_series(parser, line, &series))
		return DT_NOBEGIN;
	if (has_suffix(series.metric, LITERAL("_bucket")))
		found = find(created, metric_stem(series.metric),
					 series.labels - series.bound);
	else if (has_suffix(series.metric, LITERAL("_total")) ||
			 has_suffix(series.metric, LITERAL("_sum")) ||
			 has_suffix(series.metric, LITERAL("_count")))
		found = find(created, metric_stem(series.metric), series.labels);
	else
		found = NULL;
	if (found == NULL)
		found = find(created, series.metric, series.labels);
	return found ? found->time : DT_NOBEGIN;
}
