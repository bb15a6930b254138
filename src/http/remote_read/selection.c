/*
 * selection.c
 *	  The series and samples of one remote read query, as Prometheus needs them.
 *
 * Prometheus merges what it reads with its own series, and takes for granted
 * that both are sorted by their labels, with the metric among them.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "glue/value.h"
#include "http/remote_read/selection.h"
#include "ingest/format/protobuf.h"
#include "ingest/format/remote_write/schema.h"
#include "query/matcher.h"

typedef struct SortedSeries
{
	Series *series;

	/* Names and values in UTF-8, each ended by a NUL, so they sort as bytes. */
	Slice labels;
} SortedSeries;

struct ReadSelection
{
	SortedSeries *series;
	int count;
	Reader *reader;
	CrValueType value_type;

	/* The open series */
	MemoryContext memory;
	CrCursor *cursor;
	const CrSample *next;
	const CrSample *end;
};

static int
compare_names(const void *a, const void *b)
{
	return slice_compare(((const Label *) a)->name, ((const Label *) b)->name);
}

static int
compare_series(const void *a, const void *b)
{
	CHECK_FOR_INTERRUPTS();
	return slice_compare(((const SortedSeries *) a)->labels,
						 ((const SortedSeries *) b)->labels);
}

/* Both work in the current memory context, which the caller resets. */
static Slice
to_utf8(const char *data, int size)
{
	const char *text = pg_server_to_any(data, size, PG_UTF8);

	return (Slice){text, text == data ? size : (int) strlen(text)};
}

static Slice
spell_labels(const Series *series)
{
	int count = 1 + series_label_count(series);
	Label *labels = palloc(count * sizeof(Label));
	Slice metric = series_metric(series);
	StringInfoData text;

	labels[0] =
		(Label){LITERAL(METRIC_LABEL), to_utf8(metric.data, metric.size)};
	for (int i = 1; i < count; i++)
	{
		Label label = series_label_at(series, i - 1);

		labels[i] = (Label){to_utf8(label.name.data, label.name.size),
							to_utf8(label.value.data, label.value.size)};
		if (slice_is(labels[i].name, LITERAL(METRIC_LABEL)))
			labels[i].name = LITERAL("exported_" METRIC_LABEL);
	}
	qsort(labels, count, sizeof(Label), compare_names);

	initStringInfo(&text);
	for (int i = 0; i < count; i++)
	{
		appendBinaryStringInfo(&text, labels[i].name.data, labels[i].name.size);
		appendStringInfoChar(&text, '\0');
		appendBinaryStringInfo(&text, labels[i].value.data,
							   labels[i].value.size);
		appendStringInfoChar(&text, '\0');
	}
	return (Slice){text.data, text.len};
}

/* Sort the selection's series, and the list in the same way. */
static void
sort_series(ReadSelection *selection, List *series)
{
	selection->count = list_length(series);
	selection->series = MemoryContextAllocHuge(
		CurrentMemoryContext, sizeof(SortedSeries) * selection->count);
	for (int i = 0; i < selection->count; i++)
	{
		MemoryContext caller = MemoryContextSwitchTo(selection->memory);
		Slice labels = spell_labels(list_nth(series, i));

		MemoryContextSwitchTo(caller);
		labels.data = memcpy(palloc(labels.size), labels.data, labels.size);
		selection->series[i] = (SortedSeries){list_nth(series, i), labels};
		MemoryContextReset(selection->memory);
		CHECK_FOR_INTERRUPTS();
	}
	qsort(selection->series, selection->count, sizeof(SortedSeries),
		  compare_series);
	for (int i = 0; i < selection->count; i++)
		lfirst(list_nth_cell(series, i)) = selection->series[i].series;
}

/* Clients ask for all time by numbers beyond any timestamp. */
static CrTime
from_milliseconds(int64 time)
{
	time = Max(time, time_to_unix_ms(CR_TIME_MIN));
	time = Min(time, time_to_unix_ms(CR_TIME_MAX));
	return (time - POSTGRES_EPOCH_MS) * 1000;
}

ReadSelection *
read_selection_create(const Stream *stream, Snapshot snapshot,
					  const ReadQuery *wanted)
{
	ReadSelection *selection = palloc0(sizeof(ReadSelection));
	SeriesQuery query = {.stream = stream,
						 .snapshot = snapshot,
						 .since = from_milliseconds(wanted->start),
						 .until = from_milliseconds(wanted->end) + 999};
	List *series;

	matchers_apply(&query, wanted->matchers);
	series = wanted->start <= wanted->end ? series_select(&query) : NIL;
	selection->value_type = value_type_of(stream->value_type);
	selection->memory =
		AllocSetContextCreate(CurrentMemoryContext, "counter_rate remote read",
							  ALLOCSET_DEFAULT_SIZES);
	sort_series(selection, series);
	selection->reader = series_read(&query, series);
	return selection;
}

static void
close_series(ReadSelection *selection)
{
	if (selection->cursor)
		reader_release(selection->reader, selection->cursor);
	selection->cursor = NULL;
	selection->next = selection->end = NULL;
}

void
read_selection_end(ReadSelection *selection)
{
	close_series(selection);
	if (selection->reader)
		reader_end(selection->reader);
}

int
read_selection_count(const ReadSelection *selection)
{
	return selection->count;
}

void
read_selection_put_labels(const ReadSelection *selection, int series,
						  StringInfo out)
{
	Slice labels = selection->series[series].labels;

	for (const char *p = labels.data; p < slice_end(labels);)
	{
		int start = protobuf_begin(out, SERIES_LABELS);
		Slice name = {p, (int) strlen(p)};
		Slice value = {p + name.size + 1, (int) strlen(p + name.size + 1)};

		protobuf_put_bytes(out, LABEL_NAME, name);
		protobuf_put_bytes(out, LABEL_VALUE, value);
		protobuf_end(out, start);
		p = slice_end(value) + 1;
	}
}

void
read_selection_open(ReadSelection *selection, int series)
{
	close_series(selection);
	selection->cursor =
		reader_open(selection->reader, selection->series[series].series);
}

static bool
next_block(ReadSelection *selection)
{
	const CrBlock *block =
		selection->cursor ? cr_cursor_next(selection->cursor) : NULL;

	CHECK_FOR_INTERRUPTS();
	if (block == NULL)
	{
		close_series(selection);
		return false;
	}
	selection->next = cr_cursor_samples(selection->cursor);
	selection->end = selection->next + block->count;
	return true;
}

/* Of one millisecond's samples the last counts, but a reading before a mark. */
int
read_selection_take(ReadSelection *selection, ReadSample *samples, int room)
{
	CrValueType type = selection->value_type;
	int count = 0;

	for (; selection->next != selection->end || next_block(selection);
		 selection->next++)
	{
		CrValue value = selection->next->value;
		ReadSample sample = {
			time_to_unix_ms(selection->next->time),
			type == CR_DOUBLE
				? value.whole
				: protobuf_double_bits(cr_value_number(type, value))};

		if (count > 0 && samples[count - 1].time == sample.time)
		{
			if (sample.bits != CR_STALE_BITS)
				samples[count - 1] = sample;
		}
		else if (count == room)
			break;
		else
			samples[count++] = sample;
	}
	return count;
}
