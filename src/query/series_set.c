/*
 * series_set.c
 *	  The series that a query selects, and a reader of their samples.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "glue/compat.h"
#include "query/series_set.h"

/* For each series that it finds, the index tries all the values asked. */
#define VALUES_PER_LOOKUP 64

Slice
series_metric(const Series *series)
{
	return (Slice){VARDATA_ANY(series->metric),
				   VARSIZE_ANY_EXHDR(series->metric)};
}

bool
series_label(const Series *series, const char *name, Slice *value)
{
	JsonbValue found;

	if (!getKeyJsonValueFromContainer(&series->labels->root, name, strlen(name),
									  &found))
		return false;
	*value = (Slice){found.val.string.val, found.val.string.len};
	return true;
}

bool
series_has_samples(Reader *reader, int64 id)
{
	CrCursor *cursor = series_open_rows(reader, id);
	bool found = cr_cursor_next(cursor) != NULL;

	reader_release(reader, cursor);
	return found;
}

char *
series_name(const Series *series)
{
	return psprintf("%s %s", text_to_cstring(series->metric),
					JsonbToCString(NULL, &series->labels->root, 0));
}

/* Keep the series that have samples in "probe", and that pass "test". */
static List *
narrow(List *all, Reader *probe, SeriesTest test, void *arg)
{
	int kept = 0;
	ListCell *cell;

	foreach (cell, all)
	{
		Series *series = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if ((probe == NULL || series_has_samples(probe, series->id)) &&
			(test == NULL || test(arg, series)))
			lfirst(list_nth_cell(all, kept++)) = series;
	}
	return list_truncate(all, kept);
}

static int
compare_ids(const ListCell *a, const ListCell *b)
{
	int64 x = ((const Series *) lfirst(a))->id;
	int64 y = ((const Series *) lfirst(b))->id;

	return (x > y) - (x < y);
}

/* Those of "series" that are among "others", once each; both are by id. */
static List *
intersect(List *series, List *others)
{
	List *both = NIL;
	int at = 0;
	ListCell *cell;

	foreach (cell, series)
	{
		while (at < list_length(others) &&
			   compare_ids(list_nth_cell(others, at), cell) < 0)
			at++;
		if (at < list_length(others) &&
			compare_ids(list_nth_cell(others, at), cell) == 0 &&
			(both == NIL || compare_ids(list_last_cell(both), cell) != 0))
			both = lappend(both, lfirst(cell));
	}
	return both;
}

/* Add a long list of a label's values, or of metrics, a part at a time. */
static List *
find_in_parts(const SeriesQuery *query, SeriesFilter filter,
			  const LabelMatch *match)
{
	LabelMatch part = {match->name};
	List **values = match->name ? &part.values : &filter.metrics;
	List *found = NIL;
	ListCell *cell;

	if (match->name != NULL)
		filter.labels = lappend(list_copy(filter.labels), &part);
	foreach (cell, match->values)
	{
		*values = lappend(*values, lfirst(cell));
		if (list_length(*values) < VALUES_PER_LOOKUP &&
			cell != list_last_cell(match->values))
			continue;
		CHECK_FOR_INTERRUPTS();
		found = list_concat(
			found, series_find(query->stream, query->snapshot, &filter));
		*values = NIL;
	}
	list_sort(found, compare_ids);
	return found;
}

static List *
find(const SeriesQuery *query)
{
	SeriesFilter filter = query->filter;
	LabelMatch metrics = {NULL, filter.metrics};
	List *long_lists = NIL;
	List *series = NIL;
	ListCell *cell;

	if (filter.ids != NULL)
		return series_find(query->stream, query->snapshot, &filter);
	if (list_length(filter.metrics) > VALUES_PER_LOOKUP)
	{
		long_lists = list_make1(&metrics);
		filter.metrics = NIL;
	}
	filter.labels = NIL;
	foreach (cell, query->filter.labels)
	{
		LabelMatch *match = lfirst(cell);

		if (list_length(match->values) > VALUES_PER_LOOKUP)
			long_lists = lappend(long_lists, match);
		else
			filter.labels = lappend(filter.labels, match);
	}
	if (long_lists == NIL)
		return series_find(query->stream, query->snapshot, &filter);

	foreach (cell, long_lists)
	{
		List *found = find_in_parts(query, filter, lfirst(cell));

		series =
			intersect(found, cell == list_head(long_lists) ? found : series);
	}
	return series;
}

Reader *
series_read(const SeriesQuery *query, List *series)
{
	if (series == NIL)
		return NULL;
	return reader_begin(query->stream, query->snapshot, series, query->since,
						query->until, query->neighbours);
}

List *
series_select(const SeriesQuery *query)
{
	List *series = find(query);

	if (query->test != NULL)
		series = narrow(series, NULL, query->test, query->arg);

	/* The probe's reader is not kept, so that no block counts twice. */
	if (series != NIL && query->omit_empty)
	{
		Reader *probe =
			query->reader ? query->reader : series_read(query, series);

		series = narrow(series, probe, query->late_test, query->arg);
		if (probe != query->reader)
			reader_end(probe);
	}
	return series;
}
